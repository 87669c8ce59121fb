"""Training beside scikit-learn, PyTorch and JAX: fixed shapes, and a sweep of random ones."""

import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from eigenmlp.engine import default_threads
from peers import trainers
from timing import Race, duration, race, table_head, table_row
from workload import Workload

SHAPES = [
    Workload(2_000, (8, 16, 16, 3), 32, 50),
    Workload(20_000, (20, 64, 32, 2), 200, 10),
    Workload(1_797, (64, 100, 10), 200, 100),
    Workload(50_000, (54, 128, 128, 7), 256, 3),
    Workload(20_000, (784, 256, 128, 10), 128, 2),
]
LIBRARIES = ("scikit-learn", "PyTorch", "JAX")
unlike_losses: list[str] = []  # a line for each row that failed


@cache
def core_peak() -> float:
    """One core's float32 FLOP/s."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("peak.c"), Path(folder, "peak")
        flags = ["-O2", "-march=native", "-ffp-contract=fast"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program])) * 1e9


def of_peak(flops: float, outcome: Race) -> str:
    """Our best run's share of what all cores can do in float32."""
    return f"{flops / min(outcome.seconds['eigenmlp']) / core_peak() / default_threads():.0%}"


def best_of(outcome: Race, library: str) -> str:
    return min((name for name in outcome.seconds if name.startswith(library)), key=outcome.median)


def compare(title: str, workloads: list[Workload], rounds: int) -> dict[Workload, Race]:
    columns = ("Rows", "Layers", "Batch", "Epochs", "dtype", *LIBRARIES, "eigenmlp")
    table_head(title, *columns, "Over the fastest", "Best runs", "Of peak")
    races = {}
    for work in workloads:
        outcome = race(trainers(work), rounds)
        losses = {name: work.loss(weights) for name, weights in outcome.results.items()}
        # Only rounding differs between the libraries.
        if not np.max([*losses.values()]) <= 1.1 * np.min([*losses.values()]) + 0.02:
            unlike_losses.append(f"{work} | {losses}")
            table_row(work, work.dtype, "failed")
            continue
        races[work] = outcome
        table_row(
            work,
            work.dtype,
            *(
                duration(outcome.median(best_of(outcome, name)))
                for name in (*LIBRARIES, "eigenmlp")
            ),
            f"**{outcome.speedup():.1f}x**",
            f"{outcome.best_speedup():.1f}x",
            of_peak(work.flops * np.dtype(work.dtype).itemsize / 4, outcome),
        )
        del work.__dict__["data"]
    return races


def float32(rounds: int) -> dict[Workload, Race]:
    return compare("Training in float32", SHAPES, rounds)


def float64(rounds: int) -> None:
    compare("Training in float64", [replace(work, dtype="float64") for work in SHAPES[:4]], rounds)


def random_workload(seed: int) -> Workload:
    """Widths from 1 to 2,048 and batches from 1 to 4,096, even in the logarithm."""
    random = np.random.default_rng(seed)

    def size(low: int, high: int) -> int:
        return round(float(np.exp(random.uniform(np.log(low), np.log(high)))))

    hidden = [size(1, 2048) for _ in range(random.integers(1, 5))]
    layers, batch = (size(1, 2048), *hidden, size(2, 100)), size(1, 4096)
    one_step = Workload(batch, layers, batch, 1)
    # Enough steps for some tens of milliseconds, counting the update as 30 rows' work.
    steps = int(np.clip(3e9 / (one_step.flops * (1 + 30 / batch) + 1e3 * batch), 4, 600))
    rows = max(min(steps * batch // 2, 200_000), 2 * batch, layers[-1])
    epochs = max(1, round(steps * batch / rows))
    return Workload(
        rows, layers, batch, epochs, random.choice(["float32", "float64"], p=[0.7, 0.3])
    )


def sweep(rounds: int, seeds: range) -> None:
    races = compare("Random shapes", [random_workload(seed) for seed in seeds], rounds)
    ratios = np.array([outcome.speedup() for outcome in races.values()])
    print(f"\nOver the fastest peer: lowest {ratios.min():.2f}x, median {np.median(ratios):.1f}x")


def draw_chart(races: dict[Workload, Race], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.4), layout="constrained")
    names = (*LIBRARIES, "eigenmlp")
    for axes, (work, outcome) in zip(
        figure.subplots(1, len(races), sharey=True), races.items(), strict=True
    ):
        times = [outcome.median(best_of(outcome, name)) * 1e3 for name in names]
        bars = axes.barh(names, times, color=["#b0b7bf"] * len(LIBRARIES) + ["#1668b8"])
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=9)
        layers = "-".join(map(str, work.layers))
        axes.set_title(f"{layers}\n{outcome.speedup():.1f}x the fastest peer", fontsize=10)
        axes.set(xlim=(0, 1.35 * max(times)), xticks=[], ylim=(len(names) - 0.5, -0.5))
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    cores = default_threads()
    figure.supxlabel(f"Milliseconds to train: float32, Adam, {cores} cores", fontsize=10)
    figure.savefig(path, dpi=130)

"""eigenmlp against itself: narrower instruction sets, a shared machine, and growing data."""

import multiprocessing
import os
import signal
import statistics
import threading
import time
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import eigenmlp as em
from eigenmlp._core import cpu_isas
from timing import duration, race, settle, table_head, table_row
from workload import Workload

MEDIUM = Workload(50_000, (54, 128, 128, 7), 256, 3)
SMALL = Workload(20_000, (20, 64, 32, 2), 200, 40)


def fit_seconds(work: Workload, data: Any = None, **changes: Any) -> float:
    model, data = em.MLPClassifier(**work.parameters | changes), data or work.data
    begun = time.perf_counter()
    model.fit(*data)
    return time.perf_counter() - begun


def _child(work: Workload, rounds: int, setup: dict[str, Any], barrier: Any, results: Any) -> None:
    warnings.simplefilter("ignore")
    os.environ["EIGENMLP_ISA"] = setup.get("isa", "")
    if setup.get("one_core"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    fit_seconds(work, max_iter=1)
    for _ in range(rounds):
        for n_jobs in (None, 1):
            barrier.wait()
            results.put((n_jobs, fit_seconds(work, n_jobs=n_jobs)))


def _spin(stop: Any) -> None:
    while not stop.is_set():
        sum(range(100_000))


def in_processes(work: Workload, rounds: int, count: int = 1, **setup: Any) -> tuple[float, float]:
    """Median seconds of fits that start together: with default threads, and with one each."""
    context = multiprocessing.get_context("spawn")
    barrier, results, stop = context.Barrier(count), context.Queue(), context.Event()
    arguments = work, rounds, setup, barrier, results
    children = [context.Process(target=_child, args=arguments) for _ in range(count)]
    children += [context.Process(target=_spin, args=(stop,)) for _ in range(setup.get("busy", 0))]
    for child in children:
        child.start()
    try:
        times = [results.get(timeout=300) for _ in range(2 * rounds * count)]
    finally:
        stop.set()
    for child in children:
        child.join()
    default, single = (statistics.median(s for n, s in times if n == jobs) for jobs in (None, 1))
    return default, single


def instruction_sets(rounds: int) -> None:
    table_head(f"Instruction sets, on {MEDIUM}".replace(" |", ","), "Set", "Time", "Of the widest")
    times = {isa: in_processes(MEDIUM, rounds, isa=isa)[0] for isa in cpu_isas()}
    for isa, seconds in times.items():
        table_row(isa, duration(seconds), f"{times[cpu_isas()[-1]] / seconds:.0%}")


def sharing(rounds: int) -> None:
    table_head("A shared machine", "Situation", "Layers", "Default threads", "One thread", "Ratio")
    situations: dict[str, dict[str, Any]] = {
        "Two fits at once": {"count": 2},
        "Beside a busy process": {"busy": 1},
        "Limited to one core": {"one_core": True},
    }
    for name, setup in situations.items():
        for work in (SMALL, MEDIUM):
            default, single = in_processes(work, rounds, **setup)
            layers = "-".join(map(str, work.layers))
            table_row(name, layers, duration(default), duration(single), f"{default / single:.2f}")


def interruption(rounds: int) -> None:
    table_head("Ctrl-C inside one long epoch of 4-1024-1024-2", "Batch", "Longest wait")
    work = Workload(400_000, (4, 1024, 1024, 2), 1, 1, "float64")
    data, sent = work.data, []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        signal.raise_signal(signal.SIGINT)

    for batch in (1, 200, work.rows):
        waits = []
        for _ in range(rounds):
            threading.Timer(0.3, interrupt).start()
            try:
                fit_seconds(work, data, batch_size=batch)
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - sent[-1])
        table_row(f"{batch:,}", duration(max(waits)))


def hashed_text(rounds: int) -> None:
    """20,000 made-up texts of 100 words, from 50,000 that follow Zipf's law."""
    random, n_texts, length, n_words = np.random.default_rng(0), 20_000, 100, 50_000
    odds = 1 / np.arange(1, n_words + 1)
    words = random.choice(n_words, (n_texts, length), p=odds / odds.sum())
    scores = random.normal(size=n_words)[words].sum(axis=1)
    y, hashes = scores > np.median(scores), random.integers(2**30, size=n_words)[words.ravel()]
    amounts, rows = np.full(words.size, 0.1, np.float32), np.arange(n_texts).repeat(length)
    tables = {
        f"2^{bits} columns": sparse.csr_array(
            (amounts, (rows, hashes % 2**bits)), (n_texts, 2**bits)
        )
        for bits in (14, 18)
    }
    table_head("Hashed text, 100 hidden units", "`sparse_updates`", "Epochs", *tables, "Ratio")
    for sparse_updates, epochs in (False, 5), (True, 5), (True, 20):
        model = em.MLPClassifier(
            max_iter=epochs, n_iter_no_change=epochs, sparse_updates=sparse_updates, random_state=0
        )
        narrow, wide = (partial(model.fit, X, y) for X in tables.values())
        outcome = race({"eigenmlp": narrow, "wide": wide}, rounds if sparse_updates else 1)
        times = map(duration, map(outcome.median, outcome.seconds))
        table_row(sparse_updates, epochs, *times, f"{outcome.speedup():.1f}")


def growth(rounds: int) -> None:
    table_head(
        "Growth with the rows", "Rows", "Time", "Per row and epoch", "Memory beyond the data"
    )
    for rows in (20_000, 200_000, 2_000_000):
        work = replace(SMALL, rows=rows, epochs=5)
        data = work.data
        settle()
        seconds = statistics.median(fit_seconds(work, data) for _ in range(rounds))
        tracemalloc.start()
        fit_seconds(work)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        per_row = f"{seconds / rows / work.epochs * 1e9:.0f} ns"
        table_row(f"{rows:,}", duration(seconds), per_row, f"{peak / 1e6:.1f} MB")

    # Moments of inputs that have gone to zero decay into subnormal numbers, unless flushed.
    X, y = SMALL.data
    model = em.MLPClassifier(**SMALL.parameters | {"max_iter": 1}, warm_start=True).fit(X, y)
    X = X * (np.arange(X.shape[1]) < 5).astype(X.dtype)
    stamps: list[float] = []
    settle()
    model.set_params(max_iter=60, callback=lambda _: stamps.append(time.perf_counter())).fit(X, y)
    early, *_, late = np.array_split(np.diff(stamps), 12)
    print(
        f"\nLate over early step time, on zeroed inputs: {np.median(late) / np.median(early):.2f}"
    )

"""Side-by-side timing: contenders take turns, and ratios come from within each round."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass


def settle() -> None:
    """Wait for idle BLAS and OpenMP workers to stop spinning, without letting this core doze."""
    deadline = time.perf_counter() + 0.15
    while time.perf_counter() < deadline:
        pass


@dataclass
class Race:
    seconds: dict[str, list[float]]  # by contender, one for each round
    results: dict[str, object]  # what each returned last

    def median(self, name: str) -> float:
        return statistics.median(self.seconds[name])

    def fastest_peer(self, ours: str = "eigenmlp") -> str:
        return min((name for name in self.seconds if name != ours), key=self.median)

    def speedup(self, peer: str | None = None, ours: str = "eigenmlp") -> float:
        pairs = zip(self.seconds[peer or self.fastest_peer(ours)], self.seconds[ours], strict=True)
        return statistics.median(theirs / mine for theirs, mine in pairs)

    def best_speedup(self) -> float:
        """Of the fastest runs, which a busy host has slowed the least."""
        peers = (min(times) for name, times in self.seconds.items() if name != "eigenmlp")
        return min(peers) / min(self.seconds["eigenmlp"])


def race(contenders: Mapping[str, Callable[[], object]], rounds: int, calls: int = 1) -> Race:
    """Seconds for one call of each. A first call, which warms up and compiles, is left out.

    A contender over three times as slow as the best other peer runs once only: it cannot win.
    """
    outcome = Race({name: [] for name in contenders}, {})
    for round_number in range(rounds):
        for name, run in contenders.items():
            times = outcome.seconds[name]
            if times and name != "eigenmlp":
                best = outcome.median(outcome.fastest_peer())
                if times[0] > 3 * best:
                    times.append(times[0])
                    continue
            settle()
            if round_number == 0:
                getattr(run, "warm_up", run)()
            begun = time.perf_counter()
            for _ in range(calls):
                outcome.results[name] = run()
            times.append((time.perf_counter() - begun) / calls)
    return outcome


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


def table_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table_head(title: str, *names: str) -> None:
    print(f"\n## {title}\n")
    table_row(*names)
    print("|---" * len(names) + "|")

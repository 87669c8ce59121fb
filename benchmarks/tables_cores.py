"""How much of a default fit is independent tasks, and from their times an estimate for more cores.

    python benchmarks/tables_cores.py [--rows 20000 1000000] [--cores 16]

The table is that of tables_scale.py, in memory. The fit runs on one thread. For the estimate, each
stage's tasks go in order to the core that is free first. It leaves out what cores lose to each
other, in memory traffic and to Python's lock.
"""

import argparse
import heapq
import time
from unittest.mock import patch

import numpy as np

import eigenmlp as em
from eigenmlp.tabular import tasks
from tables_scale import make_block


def timed_fit(X, y):
    """The seconds in all, those of each task by stage, and the number of networks."""
    stages, n_networks = [], 0
    plain_map, plain_train = tasks.Tasks.map, tasks.Tasks.train

    def timed(function, item):
        start = time.perf_counter()
        result = function(item)
        stages[-1].append(time.perf_counter() - start)
        return result

    def map_stage(self, function, items):
        stages.append([])
        return plain_map(self, lambda item: timed(function, item), items)

    def train_stage(self, jobs):
        nonlocal n_networks
        n_networks += len(jobs)
        return map_stage(self, lambda job: plain_train(self, [job])[0], jobs)

    model = em.TabularClassifier(n_jobs=1, random_state=0)
    with patch.multiple(tasks.Tasks, map=map_stage, train=train_stage):
        start = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - start, stages, n_networks


def span(durations, n_cores):
    free_at = [0.0] * n_cores
    for seconds in durations:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 20_000, 200_000, 1_000_000])
    parser.add_argument("--cores", type=int, default=16)
    args = parser.parse_args()
    for number, n_rows in enumerate([100, *args.rows]):  # The first takes the imports.
        X = make_block(n_rows, np.random.default_rng(0)).to_pandas(date_as_object=False)
        y = X.pop("label")
        total, stages, n_networks = timed_fit(X, y)
        outside = total - sum(map(sum, stages))
        estimate = outside + sum(span(stage, args.cores) for stage in stages)
        if number:
            print(
                f"{n_rows:9,} rows: {n_networks} networks, {total:.1f} s on one thread, "
                f"{outside / total:.0%} outside the tasks; "
                f"estimated {total / estimate:.1f} times as fast on {args.cores} cores",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""`NN.train` beside a C++ loop that runs two forward passes an epoch, as the original's does."""

import statistics
import tempfile
import time
from pathlib import Path

from eigenmlp.original.experiment import Experiment
from original_builds import build, run
from timing import duration

ROUNDS = 51

if __name__ == "__main__":
    post, seconds = Experiment(), {"NN.train": [], "two forward passes": []}
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder, "program"))
        for _ in range(ROUNDS):
            nn, _ = post.start("msvc")
            begun = time.perf_counter()
            nn.train(post.epochs)
            seconds["NN.train"].append(time.perf_counter() - begun)
            seconds["two forward passes"].append(run(program, "msvc", post)[1])
    for name, times in seconds.items():
        print(f"{name}: {duration(statistics.median(times))}")

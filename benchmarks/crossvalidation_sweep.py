"""Cross-validates right and wrong programs and engines over seeded experiments.

usage: python benchmarks/crossvalidation_sweep.py [FIRST_SEED [COUNT]]
It needs x86-64 with FMA, `c++`, and Eigen 3.4 in /usr/include/eigen3. Exits with 1 if a right run
fails. A wrong run that passes is listed: a fault can be too small to show, or have no effect.
"""

import os
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import patch

from eigenmlp._core import cpu_isas
from eigenmlp.engine import dispatch
from eigenmlp.original.crossvalidation import TOLERANCE, check_output
from eigenmlp.original.engine_check import check_engine
from original_builds import ROOT, build, run
from timing import table_head, table_row

sys.path.append(str(ROOT / "tests"))
from original.lookalikes import FAULTS, descend, draw_experiment

FMA, EIGEN_34 = ["-mfma", "-ffp-contract=fast"], ["-isystem", "/usr/include/eigen3"]
RIGHT = {"same flags": [], "FMA": FMA, "Eigen 3.4": EIGEN_34, "FMA, Eigen 3.4": FMA + EIGEN_34}
_FACTOR = "dZ2_dA1 = W2_T.transpose();"
WRONG = {
    "slope": {"1.0f : alph": "1.0f : 1.1f * alph"},
    "earlier W2_T": {_FACTOR: "dZ2_dA1 = (W2_T + alph * dW2).transpose();"},
    "later W2_T": {
        _FACTOR: "dZ2_dA1 = (W2_T - alph / N * dJ_dA2.cwiseProduct(dA2_dZ2) * dZ2_dW2).transpose();"
    },
    "bias": {"W1_T * input;": "W1_T * input + B1;", "W2_T * A1;": "W2_T * A1 + B2;"},
}


def build_all(folder):
    recipes = {f"right program: {name}": {"flags": flags} for name, flags in RIGHT.items()}
    recipes |= {f"wrong program: {name}": {"edits": edits} for name, edits in WRONG.items()}
    return {name: build(folder / str(i), **how) for i, (name, how) in enumerate(recipes.items())}


def comparisons(programs, libc, experiment):
    for name, program in programs.items():
        yield name, check_output(run(program, libc, experiment)[0], name, experiment)
    check = partial(check_engine, experiment.problem(libc), experiment.epochs, TOLERANCE)
    for isa in cpu_isas():
        with patch.dict(os.environ, EIGENMLP_ISA=isa):
            dispatch.isa.cache_clear()
            dispatch.compiled.cache_clear()
            yield f"right engine: {isa}", check()
    for fault in FAULTS:
        with patch("eigenmlp.engine.descend", partial(descend, fault=fault)):
            yield f"wrong engine: {fault}", check()


def sweep(programs, seeds):
    passed, unjudged = Counter(), Counter()
    for seed in seeds:
        libc, experiment = draw_experiment(seed, max_epochs=20_000)
        for name, comparison in comparisons(programs, libc, experiment):
            passed[name] += comparison.ok
            unjudged[name] += comparison.ok and not comparison.complete
            if comparison.ok != name.startswith("right"):
                print(name, comparison.problems or "passed", libc, experiment, flush=True)
    table_head(f"{len(seeds)} experiments", "Run", "Passed", "Of those, judged only in part")
    for name in passed:
        table_row(name, passed[name], unjudged[name])
    return all(passed[name] == len(seeds) for name in passed if name.startswith("right"))


def main(first_seed=0, count=60):
    with tempfile.TemporaryDirectory() as name:
        return sweep(build_all(Path(name)), range(first_seed, first_seed + count))


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)

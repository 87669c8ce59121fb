"""Guesses which option was forgotten when a run differs from its first epoch."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenmlp.original.experiment import Experiment
from eigenmlp.original.printout import Run

_EPOCHS_TRIED = 3
_TRIED: dict[str, list[Any]] = {
    "hidden": [*range(1, 65), 100, 128],
    "alph": [n / 100 for n in range(101)] + [n / 1000 for n in range(1, 10)],
}
# Beyond this many values in the data, the search would be slow.
_LARGEST_SEARCHED = 100_000


def forgotten_options(run: Run, experiment: Experiment, libc: str) -> str:
    """The labels have already vouched for the data, so the suspects are `hidden` and `alph`."""
    if experiment.n_samples * experiment.n_features <= _LARGEST_SEARCHED:
        first = run.losses[:_EPOCHS_TRIED]
        for name, values in _TRIED.items():
            for value in values:
                if value == getattr(experiment, name):
                    continue
                losses = replace(experiment, **{name: value}).problem(libc).trace(len(first)).losses
                if np.allclose(losses, first, rtol=1e-4, atol=0):
                    return f"the first losses are those of --{name} {value}; was it forgotten?"
    return (
        "the runs differ from the start. If the program's constants were changed, give them: "
        f"this check used --hidden {experiment.hidden} and --alph {experiment.alph:g}"
    )

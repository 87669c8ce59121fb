"""The options that `demo` and `crossvalidate` share: the constants of the post's experiment."""

import argparse
from typing import Any

# Setting -> its flags, type and meaning. The defaults are those of `Experiment`.
_OPTIONS: dict[str, tuple[list[str], type, str]] = {
    "n_samples": (["--samples", "--n-samples"], int, "training samples (100)"),
    "n_features": (["--features", "--n-features"], int, "inputs (10)"),
    "hidden": (["--hidden"], int, "hidden units (5)"),
    "epochs": (["--epochs"], int, "full-batch steps (2000)"),
    "alph": (["--alph"], float, "the learning rate, and the slope below zero (0.1)"),
    "seed": (["--seed"], int, "the seed of rand() (1)"),
}


def add_experiment_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the experiment (the post's values in brackets)")
    for name, (flags, kind, meaning) in _OPTIONS.items():
        metavar = "N" if kind is int else "X"
        group.add_argument(*flags, dest=name, type=kind, metavar=metavar, help=meaning)


def experiment_settings(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}

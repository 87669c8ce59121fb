"""The scores that `train` prints, each with what it means."""

from typing import Any

import numpy as np

from eigenmlp.cli import scores
from eigenmlp.cli.decisions import Cut
from eigenmlp.cli.terminal import printable
from eigenmlp.tabular.holdout import Result

# By the kind of test: its name, and what its rows stand for.
_TESTS = {
    "rows": ("Held-out score", "more rows like those of this table, here drawn at random"),
    "groups": ("Score on new {}", "values of {} that the model has not seen"),
    "latest": ("Score on the latest {}", "later values of {}: that fit saw only earlier ones"),
    "file": ("Score on {}", "rows like those of {}"),
}


def describe(results: list[Result], classes: list[Any] | None, cut: Cut | None) -> str:
    paragraphs = []
    for result in results:
        name, meaning = (text.format(repr(result.name)) for text in _TESTS[result.of])
        guess, ours, trivial = _scores(result, classes, cut)
        labels = f"{name}, {len(result.truth):,} rows:", f"Baseline, always {guess}:"
        width = max(map(len, labels))
        paragraphs.append(
            f"{labels[0]:{width}} {scores.headline(ours)}\n"
            f"{labels[1]:{width}} {scores.headline(trivial)}\n"
            f"Expect this for {meaning}."
        )
    return "\n\n".join(paragraphs)


def answers(result: Result, classes: list[Any] | None) -> tuple[Any, Any]:
    """The true and the predicted labels or amounts."""
    if classes is None:
        return result.truth, result.outputs
    return [classes[i] for i in result.truth], [classes[i] for i in result.outputs.argmax(axis=1)]


def _scores(result: Result, classes: list[Any] | None, cut: Cut | None) -> tuple[str, Any, Any]:
    """What a model that learned nothing would guess; our scores; and its scores."""
    _, _, truth, outputs, training_truth = result
    if classes is None:
        mean = np.full(len(truth), training_truth.mean())
        ours, trivial = (scores.regression_scores(truth, p) for p in (outputs, mean))
        return "the mean", ours, trivial
    shares = np.bincount(training_truth, minlength=outputs.shape[1]) / len(training_truth)
    return (
        printable(str(classes[shares.argmax()])),
        scores.classification_scores(truth, outputs, classes, cut),
        scores.classification_scores(truth, np.broadcast_to(shares, outputs.shape), classes, cut),
    )

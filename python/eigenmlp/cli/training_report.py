"""What `train` reports: the scores, each with what it means, and the columns that matter."""

from typing import Any

import numpy as np

from eigenmlp.cli import scores
from eigenmlp.cli.decisions import Cut
from eigenmlp.cli.terminal import printable
from eigenmlp.plot.figures import amount, short
from eigenmlp.tabular.explanation import rank_columns
from eigenmlp.tabular.holdout import Result
from eigenmlp.tabular.model import TabularModel

_MAX_LISTED = 10

# By the kind of test: its name, and what its rows stand for.
_TESTS = {
    "rows": ("Held-out score", "more rows like those of this table, here drawn at random"),
    "groups": ("Score on new {}", "values of {} that the model has not seen"),
    "latest": ("Score on the latest {}", "later values of {}: that fit saw only earlier ones"),
    "file": ("Score on {}", "rows like those of {}"),
}
_ROWS = {
    "rows": "{} rows that it had not seen",
    "groups": "{} rows with new values of “{}”",
    "latest": "the latest {} rows by “{}”",
    "file": "the {} rows of {}",
}


def describe(
    results: list[Result], classes: list[Any] | None, cut: Cut | None, level: float | None
) -> str:
    """`level` is the quantile that a regression aims at, unless that is the mean."""
    paragraphs = []
    for result in results:
        name, meaning = (text.format(repr(result.name)) for text in _TESTS[result.of])
        guess, ours, trivial = _scores(result, classes, cut, level)
        labels = f"{name}, {len(result.truth):,} rows:", f"Baseline, always {guess}:"
        width = max(map(len, labels))
        paragraphs.append(
            f"{labels[0]:{width}} {scores.headline(ours)}\n"
            f"{labels[1]:{width}} {scores.headline(trivial)}\n"
            f"Expect this for {meaning}.{_share_below(result, level)}"
        )
    return "\n\n".join(paragraphs)


def in_plain_words(
    results: list[Result], classes: list[Any] | None, cut: Cut | None, level: float | None
) -> list[str]:
    """Two sentences for each test, for a reader who knows no statistics."""
    lines = []
    for result in results:
        guess, ours, trivial = _scores(result, classes, cut, level)
        rows = _ROWS[result.of].format(f"{len(result.truth):,}", short(result.name, 40))
        if classes is None:
            found = f"it was off by {amount(ours['mae'])} on average"
            guess = "the average" if level is None else guess
            bare = f"{guess} would be off by {amount(trivial['mae'])}"
        else:
            found = f"it was right for {ours['accuracy']:.1%}"
            bare = f"“{short(guess)}” would be right for {trivial['accuracy']:.1%}"
        lines.append(
            f"Tested on {rows}, {found}. Always guessing {bare}.{_share_below(result, level)}"
        )
    return lines


def list_importances(model: TabularModel) -> str:
    ranked = rank_columns(model)[:_MAX_LISTED]
    if not (shown := [(printable(name), share) for _, name, share in ranked if share]):
        return "No column clearly helps on rows that the networks did not train on."
    width = max(len(name) for name, _ in shown)
    lines = [f"  {name:{width}}  {share:6.1%}" for name, share in shown]
    return "\n".join(
        ["Most important columns, on rows that the networks did not train on:", *lines]
    )


def _share_below(result: Result, level: float | None) -> str:
    if level is None:
        return ""
    share = np.mean(result.truth <= result.outputs)
    return f" {share:.1%} were at or below their prediction; the aim is {100 * level:g}%."


def _scores(
    result: Result, classes: list[Any] | None, cut: Cut | None, level: float | None
) -> tuple[str, Any, Any]:
    """What a model that learned nothing would guess; our scores; and its scores."""
    _, _, truth, outputs, training_truth = result
    if classes is None:
        best = training_truth.mean() if level is None else np.quantile(training_truth, level)
        name = {None: "the mean", 0.5: "the median"}.get(level, f"the {level} quantile")
        same = np.full(len(truth), best)
        ours, trivial = (scores.regression_scores(truth, p) for p in (outputs, same))
        return name, ours, trivial
    shares = np.bincount(training_truth, minlength=outputs.shape[1]) / len(training_truth)
    return (
        printable(str(classes[shares.argmax()])),
        scores.classification_scores(truth, outputs, classes, cut),
        scores.classification_scores(truth, np.broadcast_to(shares, outputs.shape), classes, cut),
    )

"""The text of a cross-validation."""

from collections.abc import Sequence

from eigenmlp.original.comparison import Comparison
from eigenmlp.original.problem import STRETCH
from eigenmlp.original.program import STANDALONE_NAME


def summarize(comparisons: Sequence[Comparison], tolerance: float) -> str:
    programs = [c for c in comparisons if c.subject == "NN"]
    # The engine is compared with NN, so its result is the same for every source.
    engines = {c.libc: c for c in comparisons if c.subject == "engine"}
    lines = [f"{'Largest difference in':<22}{'loss (relative)':>16}{'prediction':>12}  accuracy"]
    heading = None
    for c in [*sorted(programs, key=lambda c: c.source), *engines.values()]:
        if heading != _heading(c):
            lines.append(heading := _heading(c))
        lines.append(
            f"  {c.libc + ' random numbers':<20}{c.max_loss_difference:>16.1e}"
            f"{c.max_prediction_difference:>12.1e}{c.accuracy:>10g}  "
            + ("ok" if c.ok else "MISMATCH")
        )
        lines += [f"    {note}" for note in _notes(c)]
    if not engines:
        lines.append("the engine is not in this build, and so was not compared")
    if not all(c.ok for c in comparisons):
        verdict = "FAIL: the runs differ by more than rounding explains"
    elif all(c.complete for c in comparisons):
        verdict = "PASS: everything agrees"
    else:
        verdict = "PASS: everything that could be judged agrees"
    return "\n".join([*lines, f"{verdict}, at a tolerance of {tolerance:g}"])


def _heading(c: Comparison) -> str:
    if c.subject == "engine":
        return f"the engine against NN, restarted from NN's weights every {STRETCH} epochs"
    if c.source == STANDALONE_NAME:
        return f"{c.source}, built from NN's own code: a check of the installation only"
    return f"{c.source} against NN"


def _notes(c: Comparison) -> list[str]:
    notes = []
    if c.subject == "NN":
        notes.append(f"losses exact to all six digits: {_share(c.exact_epochs, c)}")
    if not c.ok:
        return notes + c.problems + ([c.hint] if c.hint else [])
    if c.subject == "engine" or c.exact_epochs < c.epochs:
        notes.append(f"losses within the tolerance: {_share(c.close_epochs, c)}")
    if c.close_epochs < c.judged_epochs:
        notes.append(f"losses within the drift that rounding causes: {c.judged_epochs:,}")
    unjudged = [f"{c.epochs - c.judged_epochs:,} losses"] if c.judged_epochs < c.epochs else []
    unjudged += [] if c.predictions_judged else ["the predictions"]
    if unjudged:
        reason = "training diverges" if c.diverged else "rounding could explain any value"
        notes.append(f"not judged, as {reason}: {' and '.join(unjudged)}")
    if c.subject == "NN" and abs(c.source_accuracy - c.accuracy) > 1e-6:
        notes.append(f"its own accuracy is {c.source_accuracy:g}")
    return notes


def _share(count: int, c: Comparison) -> str:
    if count == c.epochs:
        return f"all {count:,}"
    return f"the first {count:,} of {c.epochs:,}" if count else "not the first"

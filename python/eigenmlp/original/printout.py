"""Reads what the original program prints."""

import codecs
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenmlp.original.problem import Trace

# MSVC follows "nan" with a word in brackets.
_NUMBER = r"([-+]?(?:(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:e[-+]?\d{1,3})?|inf|nan))(?:\(ind\))?"
_LOSS = re.compile(_NUMBER, re.ASCII)
_HEADING = re.compile(r"Predicted Value\s+True Value")
_SAMPLE = re.compile(rf"{_NUMBER}\s+for\s+{_NUMBER}\s+is\s+(True|False)", re.ASCII)
# The label is Chinese, in whichever encoding the compiler and the console chose.
_ACCURACY = re.compile(rf"[^\d.+-]{{1,80}}{_NUMBER}", re.ASCII)
# A console may add a prompt for a key, and a few lines about how the program ended.
_MAX_CLOSING_LINES = 5


@dataclass(frozen=True, eq=False)
class Run(Trace):
    """A printed run: besides the losses and predictions, a label and a verdict per sample."""

    labels: NDArray[np.float64]
    verdicts: NDArray[np.bool_]
    accuracy: float


def byte_limit(epochs: int, n_samples: int) -> int:
    """More than any true output of this size takes, even in UTF-16."""
    return 2**20 + 40 * epochs + 120 * n_samples


def parse_run(output: bytes, source: str) -> Run:
    """Read the original's output. A ValueError names `source` and the first line that is wrong."""
    # Windows PowerShell redirects to UTF-16. Only ASCII matters in any other encoding.
    is_utf16 = output.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = output.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    position = 0

    def take(pattern: re.Pattern[str], expected: str, repeat: bool = False) -> list[re.Match[str]]:
        nonlocal position
        matches: list[re.Match[str]] = []
        while position < len(lines) and (repeat or not matches):
            if not (match := pattern.fullmatch(lines[position][1])):
                break
            matches.append(match)
            position += 1
        if not matches:
            raise unexpected(expected)
        return matches

    def unexpected(expected: str) -> ValueError:
        if position < len(lines):
            number, line = lines[position]
            found = f"line {number} is {line[:60]!r}"
        else:
            found = f"it ends after line {lines[-1][0]}" if lines else "it is empty"
        return ValueError(
            f"{source} is not the original's output: expected {expected}, but {found}"
        )

    losses = take(_LOSS, "a loss", repeat=True)
    take(_HEADING, "a loss or the heading 'Predicted Value'")
    samples = take(_SAMPLE, "a sample's prediction", repeat=True)
    (accuracy,) = take(_ACCURACY, "a sample's prediction or the accuracy")
    for index, (_, line) in enumerate(lines[position:]):
        if index == _MAX_CLOSING_LINES or _LOSS.fullmatch(line) or _SAMPLE.fullmatch(line):
            position += index
            raise unexpected("the end")
    return Run(
        losses=np.array([float(loss[1]) for loss in losses]),
        predictions=np.array([float(sample[1]) for sample in samples]),
        labels=np.array([float(sample[2]) for sample in samples]),
        verdicts=np.array([sample[3] == "True" for sample in samples]),
        accuracy=float(accuracy[1]),
    )

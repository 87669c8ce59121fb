"""`eigenmlp predict`: a model and a table in, CSV out."""

import argparse
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import (
    add_table_arguments,
    load_model,
    reading_options,
    say,
    say_all,
    show,
)

_BLOCK_OUTPUTS = 2**20  # Numbers held at a time.
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def register(subparsers: Subparsers) -> None:
    summary = "write a prediction for each row of a table, as CSV"
    parser = subparsers.add_parser("predict", help=summary, description=summary)
    parser.add_argument("model", help="a model file from `eigenmlp train`")
    add_table_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    from eigenmlp.tables.reading import read_blocks

    model = load_model(args.model)
    classes = [str(label) for label in getattr(model.target, "classes", [])]
    labels = pa.array(map(_csv_cell, classes), pa.string())
    header = ",".join(["prediction", *(_csv_cell(f"probability_{c}") for c in classes)]) + "\n"
    step = _BLOCK_OUTPUTS // (len(classes) + 1)

    def blocks() -> Iterator[Any]:
        for block in read_blocks(args.table, **reading_options(args)):
            for start in range(0, len(block), step):
                yield block.iloc[start : start + step]
        if n_skipped := block.attrs.get("skipped_lines"):
            say(
                "Lines that are empty, or only repeat or underline the header, get no prediction "
                f"({n_skipped:,} in all). To predict for an empty row, write NA in its cells."
            )

    remarks: list[str] = []
    for _, outputs in model.predict_blocks(blocks, remarks):
        columns: list[Any] = [outputs]
        if classes:  # The networks compute in float32, so more digits would be noise.
            columns = [labels.take(outputs.argmax(axis=1)), *outputs.T.astype(np.float32)]
        lines = pc.binary_join_element_wise(*(pa.array(c).cast(pa.string()) for c in columns), ",")
        # The header waits for the first rows, so that a table that is refused prints nothing.
        show(header + "\n".join(lines.to_pylist()))
        header = ""
    say_all(remarks)
    return 0


def _csv_cell(text: str) -> str:
    """A cell that a spreadsheet shows as text, whichever separator it splits on."""
    if text.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) and not _NUMBER.fullmatch(
        text
    ):
        text = "'" + text
    if any(character in text for character in ',;\t"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text

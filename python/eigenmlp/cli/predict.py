"""`eigenmlp predict`: a model and a table in, CSV out."""

import argparse
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.cli.decisions import Cut, add_cut_arguments, decide, read_cut
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import add_table_arguments, load_model, reading_options
from eigenmlp.cli.terminal import say_all, show
from eigenmlp.remarks import Remarks

if TYPE_CHECKING:
    import pandas as pd

    from eigenmlp.tables.reading import TableFile
    from eigenmlp.tabular.model import TabularModel

_BLOCK_OUTPUTS = 2**20  # Numbers held at a time.
_HELD_CHARACTERS = 2**22  # More output than this waits on the disk.


def register(subparsers: Subparsers) -> None:
    summary = "write a prediction for each row of a table, as CSV"
    parser = subparsers.add_parser("predict", help=summary, description=summary)
    parser.add_argument("model", help="a model file from `eigenmlp train`")
    add_table_arguments(parser)
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy a column, such as an id, before the predictions; may be repeated",
    )
    add_cut_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.tables.reading import open_table

    model = load_model(args.model)
    remarks: Remarks = []
    cut = read_cut(args, model, remarks)
    # Nothing is printed until the last row is read, so an error never leaves half an answer.
    with tempfile.SpooledTemporaryFile(_HELD_CHARACTERS, "w+", -1, "utf-8", "") as output:
        on_header: Remarks = []
        with open_table(args.table, on_header, **reading_options(args)) as table:
            say_all(on_header)  # At once: they would explain why a column is not found.
            for text in _csv(model, table, args.keep, cut, remarks):
                output.write(text)
        say_all(remarks)
        output.seek(0)
        while text := output.read(_HELD_CHARACTERS):
            show(text, end="")
    return 0


def _csv(
    model: "TabularModel", table: "TableFile", keep: list[str], cut: Cut | None, remarks: Remarks
) -> Iterator[str]:
    """The header, and then the lines of each block of rows."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from eigenmlp.cli.csv_cells import column_cells, text_cells
    from eigenmlp.tables.cells import find_columns

    classes = [str(label) for label in getattr(model.target, "classes", [])]
    labels = text_cells(classes)
    step = _BLOCK_OUTPUTS // (len(classes) + 1)

    def open_blocks() -> Iterator["pd.DataFrame"]:
        for block in table.blocks():
            for start in range(0, len(block), step):
                yield block.iloc[start : start + step]

    kept = None
    for frame, outputs in model.predict_blocks(open_blocks, remarks):
        if kept is None:
            kept = list(dict.fromkeys(find_columns(keep, list(frame.columns))))
            names = _header([frame.columns[i] for i in kept], classes, remarks)
            yield ",".join(text_cells(names).to_pylist()) + "\n"
        answers: list[Any] = [outputs]
        if classes:  # The networks compute in float32, so more digits would be noise.
            answers = [labels.take(decide(outputs, cut)), *outputs.T.astype(np.float32)]
        columns = [column_cells(frame.iloc[:, i]) for i in kept]
        columns += [pa.array(answer).cast(pa.string()) for answer in answers]
        yield "\n".join(pc.binary_join_element_wise(*columns, ",").to_pylist()) + "\n"
    if n_skipped := frame.attrs.get("skipped_lines"):
        remarks.append(
            "Lines that are empty, or only repeat or underline the header, get no prediction "
            f"({n_skipped:,} in all). To predict for an empty row, write NA in its cells."
        )


def _header(kept: list[str], classes: list[str], remarks: Remarks) -> list[str]:
    """The answers always have their usual names, so a kept column gives way to them."""
    answers = ["prediction", *(f"probability_{label}" for label in classes)]
    names = list(kept)
    for i, name in enumerate(kept):
        if name in answers:
            while names[i] in (*kept, *answers, *names[:i]):
                names[i] = f"input_{names[i]}"
            remarks.append(f"The table's column {name!r} is kept as {names[i]!r}.")
    return names + answers

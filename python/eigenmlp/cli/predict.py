"""`eigenmlp predict`: a model and a table in, CSV out."""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from eigenmlp.cli.decisions import add_cut_arguments, read_cut
from eigenmlp.cli.outputs import check_output
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import add_table_arguments, load_model, reading_options
from eigenmlp.cli.terminal import say_all, show
from eigenmlp.remarks import Remarks

if TYPE_CHECKING:
    import pandas as pd

    from eigenmlp.cli.answers import Answers, Named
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
    parser.add_argument(
        "--explain",
        type=int,
        metavar="N",
        help="add the N columns that move each prediction the most, and by how much",
    )
    parser.add_argument(
        "--interval",
        type=float,
        metavar="SHARE",
        help="add the ends of a range that holds this share of the true amounts, such as 0.9",
    )
    parser.add_argument("--output", metavar="FILE", help="write here, and not to standard output")
    add_cut_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.cli.answers import Answers
    from eigenmlp.storage.atomic import replace_file
    from eigenmlp.tables.reading import open_table

    if args.output is not None:
        check_output("--output", args.output, {args.model: "the model", args.table: "the table"})
    model = load_model(args.model)
    remarks: Remarks = []
    answers = Answers(model, read_cut(args, model, remarks), args.interval, args.explain, remarks)
    # Nothing is printed until the last row is read, so an error never leaves half an answer.
    with tempfile.SpooledTemporaryFile(_HELD_CHARACTERS, "w+", -1, "utf-8", "") as output:
        on_header: Remarks = []
        with open_table(args.table, on_header, **reading_options(args)) as table:
            say_all(on_header)  # At once: they would explain why a column is not found.
            for text in _csv(model, table, args.keep, answers, remarks):
                output.write(text)
        say_all(remarks)
        output.seek(0)
        texts = iter(lambda: output.read(_HELD_CHARACTERS), "")
        if args.output is None:
            for text in texts:
                show(text, end="")
        else:
            replace_file(args.output, map(str.encode, texts))
    return 0


def _csv(
    model: "TabularModel", table: "TableFile", keep: list[str], answers: "Answers", remarks: Remarks
) -> Iterator[str]:
    """The header, and then the lines of each block of rows."""
    import pyarrow.compute as pc

    from eigenmlp.cli.csv_cells import column_cells, text_cells
    from eigenmlp.engine.threads import default_threads
    from eigenmlp.tables.cells import find_columns
    from eigenmlp.workers import map_on_threads

    step = _BLOCK_OUTPUTS // answers.numbers_per_row + 1

    def open_blocks() -> Iterator["pd.DataFrame"]:
        for block in table.blocks():
            for start in range(0, len(block), step):
                yield block.iloc[start : start + step]

    def lines(frame: "pd.DataFrame", found: "list[Named]") -> tuple[str, int]:
        """Also says how many lines of the file were skipped up to here."""
        columns = [column_cells(frame.iloc[:, i]) for i in kept] + [cells for _, cells in found]
        rows = pc.binary_join_element_wise(*columns, ",").to_pylist()
        return "\n".join(rows) + "\n", frame.attrs.get("skipped_lines", 0)

    blocks = model.read_blocks(open_blocks, remarks)
    frame, values = next(blocks)
    found = answers.of(values, remarks, None)
    kept = list(dict.fromkeys(find_columns(keep, list(frame.columns))))
    names = _header([frame.columns[i] for i in kept], [name for name, _ in found], remarks)
    yield ",".join(text_cells(names).to_pylist()) + "\n"
    text, n_skipped = lines(frame, found)
    yield text
    if second := next(blocks, None):  # Counting the cores would slow a small table.
        # This thread reads on, while each of the others answers for a block.
        n_threads = default_threads()
        for text, n_skipped in map_on_threads(  # noqa: B007
            lambda block: lines(block[0], answers.of(block[1], remarks, 1)),
            chain([second], blocks),
            n_threads,
            n_threads,
        ):
            yield text
    if n_skipped:
        remarks.append(
            "Lines that are empty, or only repeat or underline the header, get no prediction "
            f"({n_skipped:,} in all). To predict for an empty row, write NA in its cells."
        )


def _header(kept: list[str], answers: list[str], remarks: Remarks) -> list[str]:
    """The answers always have their usual names, so a kept column gives way to them."""
    names = list(kept)
    for i, name in enumerate(kept):
        if name in answers:
            while names[i] in (*kept, *answers, *names[:i]):
                names[i] = f"input_{names[i]}"
            remarks.append(f"The table's column {name!r} is kept as {names[i]!r}.")
    return names + answers

"""Time and peak memory of `eigenmlp train` and `predict` on a growing CSV file of 50 columns.

    python benchmarks/tables_scale.py [--rows 100000 1000000]

The table is made up: 38 numbers (some with gaps), 10 categories (one of 5,000 values), a date and
a label. Peak memory is the largest resident size of the command's process, as Linux reports it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

BLOCK_ROWS = 20_000  # A child's peak starts at its parent's size, so the parent stays small.
LINE = "  {:28} {:6.2f} s {:6,.0f} MB"


def make_block(n_rows, rng):
    x = rng.normal(size=(38, n_rows))
    codes = [rng.integers(n, size=n_rows) for n in (2, 3, 4, 5, 6, 8, 10, 12, 20, 5000)]
    days = rng.integers(19_000, 20_000, n_rows, dtype=np.int32)
    score = x[0] * x[1] + np.sin(2 * x[2]) + x[3:10].mean(axis=0) + np.cos(codes[-1])
    score += (days % 7 < 2) - (codes[1] == 0) * 1.0 + rng.normal(0, 0.5, n_rows)
    columns = {
        f"x{i}": pa.array(x[i].round(4), mask=rng.random(n_rows) < 0.05 * (i > 32))
        for i in range(len(x))
    }
    columns |= {f"c{i}": np.char.add("v", c.astype(str)) for i, c in enumerate(codes)}
    columns |= {"day": pa.array(days, pa.date32()), "label": np.where(score > 0, "yes", "no")}
    return pa.table(columns)


def write_table(path, n_rows):
    rng = np.random.default_rng(0)
    with pyarrow.csv.CSVWriter(path, make_block(1, rng).schema) as out:
        for start in range(0, n_rows, BLOCK_ROWS):
            out.write(make_block(min(BLOCK_ROWS, n_rows - start), rng))


def measure(output, *arguments):
    """Run Python with its results going to a file. Returns seconds and peak megabytes."""
    start = time.perf_counter()
    with output.open("wb") as results, tempfile.TemporaryFile() as messages:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=results, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read().decode())
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(table):
    ours, theirs, head, output = map(table.with_name, ("ours", "theirs", "head.csv", "output"))
    eigenmlp, peer = ("-m", "eigenmlp"), Path(__file__).with_name("boosters.py")
    fits = {
        "train, pandas and LightGBM": (peer, "train", theirs, table, "label"),
        "train": (*eigenmlp, "train", table, "--target", "label", "--model", ours),
    }
    for name, command in fits.items():
        print(LINE.format(name, *measure(output, *command)), output.read_text().splitlines()[0])
    with table.open() as lines:
        head.write_text("".join(islice(lines, 6)))
    predictions = {
        "predict, pandas and LightGBM": (peer, "predict", theirs, table, "label"),
        "predict": (*eigenmlp, "predict", ours, table),
        "predict, five rows": (*eigenmlp, "predict", ours, head),
    }
    rounds = [[measure(output, *command) for command in predictions.values()] for _ in range(3)]
    for name, figures in zip(predictions, np.median(rounds, axis=0), strict=True):
        print(LINE.format(name, *figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    for n_rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "table.csv")
            write_table(table, n_rows)
            print(f"{n_rows:,} rows, {table.stat().st_size / 2**20:,.0f} MB of CSV")
            compare(table)


if __name__ == "__main__":
    main()

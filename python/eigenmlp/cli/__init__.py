"""The `eigenmlp` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from eigenmlp.version import __version__

_COMMANDS = ("train", "predict", "evaluate", "demo", "crossvalidate", "info")

# The same status as argparse gives a bad option. 1 is left for a comparison that fails.
_MISTAKE = 2
# A shell reports death by a signal as 128 plus its number.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    try:
        status = _run(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("eigenmlp: interrupted", file=sys.stderr)
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print(f"eigenmlp: error: {_explain(error)}", file=sys.stderr)
        status = _MISTAKE
    _drop_unwritable_output()
    return status


def _run(argv: Sequence[str] | None) -> int:
    parser = argparse.ArgumentParser(
        prog="eigenmlp", description="Fast training of fully connected neural networks on a CPU."
    )
    parser.add_argument("--version", action="version", version=f"eigenmlp {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        import_module(f"eigenmlp.cli.{command}").register(subparsers)
    try:
        args = parser.parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    return int(args.run(args))


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"not enough memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _drop_unwritable_output() -> None:
    """Keep Python from failing again, at exit, on a closed pipe or a full disk."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

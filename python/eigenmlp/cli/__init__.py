"""The `eigenmlp` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from eigenmlp.cli.terminal import escaped, is_closed_pipe, safe_streams, say
from eigenmlp.version import __version__

_COMMANDS = ("train", "predict", "evaluate", "export", "demo", "crossvalidate", "info")

# The same status as argparse gives a bad option. 1 is left for a comparison that fails.
_MISTAKE = 2
# A shell reports death by a signal as 128 plus its number.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(escaped(message))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    with safe_streams():
        try:
            if sys.stdout is None:
                raise ValueError("standard output is closed")
            status = _run(argv)
            sys.stdout.flush()
        except KeyboardInterrupt:
            say("eigenmlp: interrupted")
            status = _INTERRUPTED
        except (ValueError, OSError, MemoryError, ImportError) as error:
            status = _PIPE_CLOSED if is_closed_pipe(error) else _MISTAKE
            if status == _MISTAKE:
                say(f"eigenmlp: error: {_explain(error)}")
    return status


def _run(argv: Sequence[str] | None) -> int:
    parser = _Parser(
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

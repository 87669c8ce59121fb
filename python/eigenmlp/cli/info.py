"""`eigenmlp info`: what is installed, and how it will run on this machine."""

import argparse

from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.version import __version__


def register(subparsers: Subparsers) -> None:
    summary = "show the versions, the instruction set in use and the thread count"
    subparsers.add_parser("info", help=summary, description=summary).set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp import _core, engine
    from eigenmlp.engine.dispatch import WITHOUT_ENGINE

    facts = {
        "eigenmlp": __version__,
        "Eigen": _core.EIGEN_VERSION,
        "instruction set": engine.isa() if _core.HAS_ENGINE else "none",
        "this CPU runs": ", ".join(_core.cpu_isas()),
        "threads": engine.default_threads(),
    }
    for name, value in facts.items():
        print(f"{name + ':':<17}{value}")
    if not _core.HAS_ENGINE:
        print(WITHOUT_ENGINE)
    return 0

"""`eigenmlp crossvalidate`: check NN and the engine against the original program."""

import argparse

from eigenmlp.cli.experiment_options import add_experiment_options, experiment_settings
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.terminal import show


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "crossvalidate",
        help="check NN and the engine against the original program",
        description="Compare every loss, prediction and the accuracy of the original program with "
        "NN and the tuned engine. With neither --binary nor --output, use the recorded runs and "
        "the stand-alone program. Exits with 1 on a mismatch and 2 on an error.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--binary", metavar="PATH", help="your build of the original, to run")
    source.add_argument("--output", metavar="FILE", help="what your build printed, to read")
    parser.add_argument("--tolerance", type=float, metavar="X", help="allowed difference (1e-4)")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for the binary (10)")
    add_experiment_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.original import crossvalidate

    limits = {"tolerance": args.tolerance, "timeout": args.timeout}
    limits = {name: value for name, value in limits.items() if value is not None}
    result = crossvalidate(args.binary, args.output, **limits, **experiment_settings(args))
    show(str(result))
    return 0 if result.ok else 1

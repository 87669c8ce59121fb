"""`eigenmlp export`: a model file in, ONNX or C out."""

import argparse
from pathlib import Path

from eigenmlp.cli.outputs import check_output
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.terminal import say

_ENDINGS = (".onnx", ".c", ".h")


def register(subparsers: Subparsers) -> None:
    summary = "write a model as ONNX or as C source, to run without Python"
    parser = subparsers.add_parser("export", help=summary, description=summary)
    parser.add_argument("model", help="a model file")
    parser.add_argument("file", help="where to write: a name that ends in .onnx, .c or .h")
    parser.add_argument("--name", help="what every identifier in C starts with (default: model)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.export import to_c, to_onnx
    from eigenmlp.storage import read_model
    from eigenmlp.storage.atomic import replace_file

    ending = Path(args.file).suffix.lower()
    if ending not in _ENDINGS:
        raise ValueError(f"cannot tell what to write to {args.file}: end it in .onnx, .c or .h")
    if ending == ".onnx" and args.name is not None:
        raise ValueError("--name is for C source, and this is ONNX")
    check_output("the file", args.file, {args.model: "the model"})
    model = read_model(args.model, lambda stored: stored.model)
    if ending == ".onnx":
        content = to_onnx(model).SerializeToString()
    else:
        content = to_c(model, "model" if args.name is None else args.name).encode()
    replace_file(args.file, [content])
    say(f"Wrote {args.file}, {len(content):,} bytes.")
    return 0

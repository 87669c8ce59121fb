"""`eigenmlp demo`: the blog post's experiment."""

import argparse
from typing import TYPE_CHECKING

from eigenmlp.cli.experiment_options import add_experiment_options, experiment_settings
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.terminal import show
from eigenmlp.plot.demo import save_demo_plot
from eigenmlp.plot.figures import check_plot_path

if TYPE_CHECKING:
    from eigenmlp.original import NN, CRand
    from eigenmlp.original.arguments import Floats

_FRESH_SAMPLES = 100_000
_FRESH_BLOCK = 1000
_BAR_WIDTH = 40


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="run the blog post's experiment",
        description="Train the post's network to tell whether a random vector's sum is positive.",
    )
    parser.add_argument(
        "--libc", choices=("msvc", "glibc"), default="msvc", help="whose rand() to use (msvc)"
    )
    parser.add_argument(
        "--format",
        choices=("summary", "original"),
        default="summary",
        help="'original' prints exactly what the original program prints (summary)",
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the loss curve and the predictions")
    add_experiment_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp import _core
    from eigenmlp.original import accuracy_report
    from eigenmlp.original.experiment import Experiment

    if args.plot is not None:
        check_plot_path(args.plot)
    experiment = Experiment(**experiment_settings(args))
    nn, rng = experiment.start(args.libc)
    losses = nn.train(experiment.epochs)
    report = accuracy_report(nn.y_true, nn.ForWard())

    if args.format == "original":
        show(_core.format_run(losses, report.y_pred, report.y_true).decode(), end="")
    else:
        print(
            f"The post's network: {experiment.n_features}-{experiment.hidden}-1, "
            f"alph {experiment.alph:g}, {args.libc} random numbers, seed {experiment.seed}\n"
        )
        print(_loss_chart(losses))
        print(f"\nOn the {report.n_samples:,} training samples\n{report}\n")
        fresh = _fresh_accuracy(nn, rng, experiment.n_features)
        print(f"On {_FRESH_SAMPLES:,} fresh samples\nAccuracy: {fresh:.1%}")
    if args.plot is not None:
        save_demo_plot(args.plot, losses, report)
    return 0


def _loss_chart(losses: "Floats") -> str:
    """A bar for epochs 1, 2, 5, 10, 20, 50 and so on, and for the last."""
    last = len(losses)
    steps = (digit * 10**power for power in range(len(str(last))) for digit in (1, 2, 5))
    shown = {epoch: float(losses[epoch - 1]) for epoch in [*steps, last] if epoch <= last}
    longest = max(shown.values()) or 1
    lines = [f"{'epoch':>8}  loss"]
    for epoch, loss in shown.items():
        lines.append(f"{epoch:>8}  {loss:<12g}{'#' * round(_BAR_WIDTH * loss / longest)}".rstrip())
    return "\n".join(lines)


def _fresh_accuracy(nn: "NN", rng: "CRand", n_features: int) -> float:
    """Scores the stream's next samples, a block at a time so that wide inputs fit in memory."""
    from eigenmlp.original import accuracy_report, make_dataset

    n_correct = 0
    for _ in range(_FRESH_SAMPLES // _FRESH_BLOCK):
        X, y = make_dataset(_FRESH_BLOCK, n_features, rng)
        n_correct += accuracy_report(y, nn.predict(X)).n_correct
    return n_correct / _FRESH_SAMPLES

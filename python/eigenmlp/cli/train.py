"""`eigenmlp train`: a table in, a model file out."""

import argparse

from eigenmlp.cli.decisions import usual_cut
from eigenmlp.cli.outputs import check_outputs
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import add_table_arguments
from eigenmlp.cli.terminal import say, show
from eigenmlp.plot.figures import check_plot_path
from eigenmlp.tabular.losses import TABULAR_LOSSES

_COLUMN_OPTIONS = {
    "--ignore": "leave out",
    "--categorical": "read as categories",
    "--numeric": "read as numbers or dates, even if it seems only to count the rows",
}


def register(subparsers: Subparsers) -> None:
    summary = "train a model to predict one column of a table from the others"
    parser = subparsers.add_parser("train", help=summary, description=summary)
    add_table_arguments(parser)
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument("--model", required=True, metavar="FILE", help="where to save the model")
    parser.add_argument(
        "--task",
        choices=["classification", "regression"],
        help="default: classification for text, two values or up to 10 whole numbers",
    )
    parser.add_argument(
        "--loss", choices=TABULAR_LOSSES, help="for amounts; absolute_error aims at the median"
    )
    parser.add_argument(
        "--quantile",
        type=float,
        metavar="SHARE",
        help="predict the amount that this share of the targets stay below, such as 0.9",
    )
    for option, effect in _COLUMN_OPTIONS.items():
        parser.add_argument(
            option, action="append", default=[], metavar="COLUMN", help=f"{effect}; may be repeated"
        )
    parser.add_argument(
        "--preset",
        choices=["fast", "default", "best"],
        default="default",
        help="how much time to spend on accuracy",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--plot", metavar="FILE", help="draw a page on how good the model is, and what it goes by"
    )
    scoring = parser.add_argument_group("what to score the model on")
    scoring.add_argument(
        "--group", metavar="COLUMN", help="new values of this column, such as new customers"
    )
    scoring.add_argument("--time", metavar="COLUMN", help="the latest rows, by this column")
    scoring.add_argument("--test", metavar="FILE", help="another table, which holds the target")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}, got {args.seed}")
    check_outputs(args.model, args.plot, list(filter(None, [args.table, args.test])))
    if args.plot:
        check_plot_path(args.plot)

    from eigenmlp.cli import training_report
    from eigenmlp.cli.training_data import read_test, read_training
    from eigenmlp.storage import Stored, write_model
    from eigenmlp.tabular import holdout
    from eigenmlp.tabular.fitting import Options

    examples, group_name, timeline, parameters = read_training(args)
    other = None if args.test is None else read_test(args, examples)
    tests = [] if other else holdout.plan_tests(examples, group_name, timeline, args.seed)
    if timeline is not None:
        examples = holdout.in_blocks_of_time(examples, timeline)
    model, n_learned, results = holdout.fit_and_test(
        examples, tests, Options(args.seed, args.preset, progress_bar=True)
    )
    labels = getattr(model.target, "classes", None)
    classes = None if labels is None else labels.tolist()
    if other:
        values, truth, classes = other
        results = [holdout.Result("file", args.test, truth, model.outputs(values), examples.y)]

    write_model(args.model, Stored(model.estimator_name, parameters, model))
    say(f"Saved {args.model}, trained on {n_learned:,} of {len(examples.goal.values):,} rows.")
    cut = usual_cut(model.target)
    level = getattr(model.target, "level", None)
    show(training_report.describe(results, classes, cut, level))
    show(f"\n{training_report.list_importances(model)}")
    if args.plot:
        from eigenmlp.plot.page import save_page

        summary = training_report.in_plain_words(results, classes, cut, level)
        positive = None if cut is None else cut.positive
        save_page(args.plot, model, examples, results[0], classes, positive, summary)
    return 0

"""Time eigenmlp beside its peers, and print the tables of docs/speed.md.

Needs the `benchmark` dependency group. Run nothing else meanwhile.
"""

import argparse
import warnings
from pathlib import Path

SECTIONS = (
    "float32",
    "float64",
    "calls",
    "settings",
    "isa",
    "sharing",
    "ctrl-c",
    "growth",
    "sweep",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--rounds", type=int, default=5, help="side-by-side runs of each row")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 130), help="the sweep's range")
    parser.add_argument("--chart", type=Path, help="draw the float32 table into this file")
    args = parser.parse_args()

    from sklearn.exceptions import ConvergenceWarning

    import conditions
    import features
    import training
    from eigenmlp.engine import default_threads, isa

    warnings.simplefilter("ignore", ConvergenceWarning)
    peak = training.core_peak() / 1e9
    print(f"{isa()}, {default_threads()} threads; a core's float32 peak is {peak:.0f} GFLOP/s")
    sections = {
        "float32": training.float32,
        "float64": training.float64,
        "calls": features.calls,
        "settings": features.settings,
        "isa": conditions.instruction_sets,
        "sharing": conditions.sharing,
        "ctrl-c": conditions.interruption,
        "growth": conditions.growth,
        "sweep": lambda rounds: training.sweep(rounds, range(*args.seeds)),
    }
    for name in args.only:
        result = sections[name](args.rounds)
        if name == "float32" and args.chart:
            training.draw_chart(result, args.chart)


if __name__ == "__main__":
    main()

"""Time eigenmlp beside its peers, and print the tables of docs/speed.md.

Needs the `benchmark` dependency group. Run nothing else meanwhile.
"""

import argparse
import os
import sys
import warnings
from pathlib import Path

SECTIONS = (
    "float32",
    "float64",
    "predictions",
    "calls",
    "settings",
    "sparse",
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

    # Where a machine sets these, they can hold NumPy to a slower kernel. It has not loaded yet.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)

    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_info

    import conditions
    import features
    import prediction
    import training
    from eigenmlp.engine import default_threads, isa

    warnings.simplefilter("ignore", ConvergenceWarning)
    peak = training.core_peak() / 1e9
    print(f"{isa()}, {default_threads()} threads; a core's float32 peak is {peak:.0f} GFLOP/s")
    kernels = {
        f"{p['internal_api']} {p.get('architecture')}"
        for p in threadpool_info()
        if p["user_api"] == "blas"
    }
    print("BLAS:", ", ".join(sorted(kernels)))
    sections = {
        "float32": training.float32,
        "float64": training.float64,
        "predictions": prediction.compare,
        "calls": features.calls,
        "settings": features.settings,
        "sparse": conditions.hashed_text,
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
    if training.unlike_losses:
        sys.exit(
            "\n".join(
                ["These rows failed, since their losses are unlike:", *training.unlike_losses]
            )
        )


if __name__ == "__main__":
    main()

"""What `standardize` and `jacobian` cost beside `predict`, for docs/surrogates.md."""

import warnings
from functools import partial

import numpy as np

import eigenmlp as em
from timing import duration, race, table_head, table_row

NETWORKS = [(5, 64, 64), (20, 100), (600, 20), (784, 256, 128)]


def main() -> None:
    warnings.simplefilter("ignore")
    table_head("Over predict", "Layers", "Rows", "`predict`", "Standardized", "`jacobian`")
    for features, *hidden in NETWORKS:
        X = np.random.default_rng(0).normal(size=(10_000, features)).astype(np.float32)
        plain, standard = (
            em.MLPRegressor(hidden_layer_sizes=hidden, standardize=flag, max_iter=1).fit(X, X[:, 0])
            for flag in (False, True)
        )
        calls = {"eigenmlp": plain.predict, "scaled": standard.predict, "slopes": plain.jacobian}
        for rows, repeats in ((1, 2000), (10_000, 5)):
            timed = race({name: partial(f, X[:rows]) for name, f in calls.items()}, 5, repeats)
            layers = "-".join(map(str, [features, *hidden, 1]))
            ratios = (f"{timed.speedup(name):.2f}x" for name in ("scaled", "slopes"))
            table_row(layers, f"{rows:,}", duration(timed.median("eigenmlp")), *ratios)


if __name__ == "__main__":
    main()

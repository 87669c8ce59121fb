"""Explanations, intervals, exports and single records of the tabular estimators, beside boosters.

    python benchmarks/tables_uses.py [--folder FOLDER] [--only NAME ...]

The tables are those of tables.py. The boosters are timed on tables that are prepared already.
"""

import argparse
import sys
import tempfile
import warnings
from functools import partial
from math import comb
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone

from eigenmlp.estimators import tabular_base
from tables import contender, from_folder, from_rdatasets, geometric_mean
from timing import race

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from table_runtimes import CTable, OnnxTable

ROUNDS, COVERAGE = 3, 0.9
EXPLAINED_ROWS = 1000
EXACT_COLUMNS, EXACT_ROWS, BACKGROUND_ROWS = 8, 30, 300


def outputs(model, problem, X):
    return model.predict_proba(X) if problem.classify else model.predict(X)


def added_time(model, problem):
    """Fits the model. A fit that only predicts is the measure."""

    def bare():
        with patch.object(
            tabular_base, "Options", partial(tabular_base.Options, only_predicts=True)
        ):
            clone(model).fit(problem.X, problem.y)

    full = partial(model.fit, problem.X, problem.y)
    return {"fit / bare fit": 1 / race({"eigenmlp": full, "bare": bare}, ROUNDS).speedup()}


def explanations(model, problem):
    X = problem.X_test.sample(EXPLAINED_ROWS, replace=True, random_state=0)
    peer = contender("lightgbm", problem).fit(problem.X, problem.y)
    theirs = partial(peer.model.predict, peer.prepare(X), pred_contrib=True)
    outcome = race({"eigenmlp": partial(model.explain, X), "lightgbm": theirs}, ROUNDS)
    wanted = outputs(model, problem, X)
    if problem.classify:
        wanted = wanted[:, 1] if wanted.shape[1] == 2 else wanted.max(axis=1)
    gap = np.abs(outcome.results["eigenmlp"].sum(axis=1) - wanted).max() / wanted.std()
    return {"explain / lightgbm": 1 / outcome.speedup(), "gap in sums": gap}


def exact_shapley(model, problem):
    """Each subset of a row's columns is tried with the others from random training rows."""
    n = problem.X.shape[1]
    if n != EXACT_COLUMNS or problem.classify:
        return {}
    subsets = np.arange(2**n)
    has = (subsets[:, None] >> np.arange(n) & 1).astype(bool)
    background = problem.X.sample(BACKGROUND_ROWS, random_state=0)
    mixed = background.iloc[np.tile(np.arange(len(background)), 2**n)].reset_index(drop=True)
    shares = np.array([1 / (n * comb(n - 1, min(k, n - 1))) for k in has.sum(axis=1)])
    rows, exact = problem.X_test[:EXACT_ROWS], []
    for _, row in rows.iterrows():
        taken = has.repeat(len(background), axis=0)
        table = pd.DataFrame({c: mixed[c].mask(taken[:, i], row[c]) for i, c in enumerate(mixed)})
        worth = model.predict(table).reshape(2**n, -1).mean(axis=1)
        exact.append([shares @ (worth[subsets | 1 << i] - worth) for i in range(n)])
    found = model.explain(rows).to_numpy()[:, :n]
    return {"correlation with exact": np.corrcoef(found.ravel(), np.ravel(exact))[0, 1]}


def noise(model, problem):
    X = problem.X.assign(noise=np.random.default_rng(0).normal(size=len(problem.X)))
    *others, own = clone(model).fit(X, problem.y).feature_importances_
    return {"importance of noise": own, "columns below noise": sum(np.array(others) < own)}


def intervals(model, catboost, problem):
    """CatBoost's one width is the least that covers the test rows, which no user could know."""
    if problem.classify:
        return {}
    X, y = problem.X_test, problem.y_test.to_numpy()
    low, high = model.predict_interval(X, COVERAGE).T
    is_inside = (low <= y) & (y <= high)
    quarters = np.array_split(is_inside[model.predict(X).argsort(kind="stable")], 4)
    fixed = 2 * np.quantile(np.abs(y - catboost.predict(X)), COVERAGE)
    return {
        "coverage": is_inside.mean(),
        "worst quarter": min(map(np.mean, quarters)),
        "width / catboost": (high - low).mean() / fixed,
    }


def one_record(model, catboost, problem):
    X = problem.X_test[:200]
    records, lists = X.to_dict("records"), catboost.prepare(X).astype(object).to_numpy().tolist()
    contenders = {
        "eigenmlp": lambda: list(map(model.predict, records)),
        "catboost": lambda: list(map(catboost.model.predict, lists)),
    }
    return {"record / catboost": 1 / race(contenders, ROUNDS).speedup()}


def exports(model, problem):
    """The largest gap from Python's probabilities, or from its amounts over their spread."""

    def gap(exported, original):
        wanted = outputs(original, problem, problem.X_test)
        found = outputs(exported, problem, problem.X_test)
        return np.abs(found - wanted).max() / (1 if problem.classify else wanted.std())

    with tempfile.TemporaryDirectory() as folder:
        in_c = gap(CTable(model, Path(folder), flags=["-O1"]), model)
    if text := [column.name for column in model.columns_ if column.wording]:
        model = clone(model).set_params(categorical_features=text).fit(problem.X, problem.y)
    return {"gap in C": in_c, "gap in ONNX": gap(OnnxTable(model), model)}


def measure(problem):
    model = contender("default", problem)
    catboost = contender("catboost", problem).fit(problem.X, problem.y)
    found = added_time(model, problem)
    for part in (explanations, exact_shapley, noise, exports):
        found |= part(model, problem)
    return found | intervals(model, catboost, problem) | one_record(model, catboost, problem)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    found = {}
    problems = from_folder(args.only, args.folder) if args.folder else from_rdatasets(args.only, 1)
    for problem in problems:
        figures = found[problem.name] = measure(problem)
        print(problem.name, "; ".join(f"{k} {v:.3g}" for k, v in figures.items()), flush=True)
    summary = pd.DataFrame(found).T.agg(["min", geometric_mean, "mean", "max"]).T
    print(summary.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()

"""Searches and ensembles on a Dask cluster of real processes, on loopback."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

import eigenmlp as em

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_search_runs_on_the_workers_and_finds_the_same(client):
    X, y = load_wine(return_X_y=True)
    X = scale(X)
    search = GridSearchCV(
        em.MLPClassifier(max_iter=20, random_state=0),
        {"hidden_layer_sizes": [(8,), (16, 8)], "alpha": [1e-4, 10]},
        scoring={"loss": "neg_log_loss", "process": lambda model, X, y: os.getpid()},
        refit="loss",
        cv=3,
        error_score="raise",
    )
    local = search.fit(X, y).cv_results_
    with joblib.parallel_config(backend="dask"):
        remote = search.set_params(n_jobs=-1).fit(X, y).cv_results_
    np.testing.assert_array_equal(remote["mean_test_loss"], local["mean_test_loss"])
    processes = {pid for fold in range(3) for pid in remote[f"split{fold}_test_process"]}
    assert processes <= set(client.run(os.getpid).values()) - {os.getpid()}


@pytest.mark.parametrize("kind", ["TabularClassifier", "TabularRegressor"])
def test_an_ensemble_trains_on_the_workers_and_is_the_same(client, kind, tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X["cellar"] = pd.Series(np.resize(["north", "south", None], len(X)))
    local, remote = (getattr(em, kind)(n_estimators=4, max_iter=5, random_state=0) for _ in "ab")
    with get_task_stream(client) as tasks, joblib.parallel_config(backend="dask"):
        remote.fit(X, y)
    assert tasks.data
    assert {task["status"] for task in tasks.data} == {"OK"}
    # The files hold every weight, so equal files are equal models.
    em.save(local.fit(X, y), tmp_path / "local")
    em.save(remote, tmp_path / "remote")
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()

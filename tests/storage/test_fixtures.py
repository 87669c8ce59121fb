"""Files that earlier code wrote must open for ever, so those in fixtures/ are never rewritten.

To add one, give it an entry in CASES and run this file as a script. That writes NAME.safetensors,
and NAME.json with the model's answers, for each entry that has no file yet.
"""

import hashlib
import json
import platform
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em

FOLDER = Path(__file__).parent / "fixtures"
# Made by arithmetic alone, since a random generator's stream may change.
X = (np.arange(24)[:, None] * [7, 11, 5] % 23 - 11) / 8
NAMED = pd.DataFrame(X, columns=["length", "größe", 'a "b"'])
SPECIES = np.array(["ant", "bee", "猫"])[X.argmax(axis=1)]
SHORT = {"max_iter": 3, "batch_size": 8, "learning_rate_init": 0.05}

# name: (an unfitted model, X, y)
CASES = {
    "v1-classifier": (
        em.MLPClassifier(
            (4, 3),
            "tanh",
            class_weight={"bee": 2.0},
            dropout=0.1,
            early_stopping=True,
            validation_fraction=0.25,
            n_iter_no_change=np.inf,
            random_state=0,
            warm_start=True,
            **SHORT,
        ),
        NAMED,
        SPECIES,
    ),
    "v1-past-its-best": (
        em.MLPRegressor(early_stopping=True, hidden_layer_sizes=4, random_state=3, **SHORT),
        X,
        np.sin(9 * X[:, 0]),
    ),
    "v2-standardized": (
        em.MLPRegressor(
            hidden_layer_sizes=4,
            standardize=True,
            early_stopping=True,
            warm_start=True,
            random_state=3,
            **SHORT,
        ),
        NAMED * [1e6, 1, 1e-3] + 300,
        np.c_[1e5 * np.sin(9 * X[:, 0]), X[:, 1] + 50],
    ),
    "v2-classifier": (
        em.MLPClassifier((4, 3), "silu", solver="sgd", random_state=0, **SHORT),
        X.astype(np.float32),
        SPECIES,
    ),
    "v3-classifier": (em.MLPClassifier((3,), random_state=1, **SHORT), NAMED, SPECIES),
    "v1-regressor": (
        em.MLPRegressor(
            "poisson",
            np.array([4]),
            solver="sgd",
            alpha=np.float32(0.25),
            random_state=np.random.RandomState(0),
            **SHORT,
        ),
        X.astype(np.float32),
        np.abs(X[:, :2]),
    ),
}


def answers(model, X, y):
    """What the model predicts and, if it can resume, what it predicts after that."""
    numbers = getattr(model, "predict_proba", model.predict)
    found = {"numbers": numbers(X).tolist()}
    if hasattr(model, "classes_"):
        found["labels"] = model.predict(X).tolist()
    if hasattr(model, "warm_start"):
        model.set_params(warm_start=True).fit(X, y)
        found["after a warm start"] = numbers(X).tolist()
        model.set_params(early_stopping=False).partial_fit(X, y)
        found["after partial_fit"] = numbers(X).tolist()
    return found


@pytest.mark.parametrize("name", CASES)
def test_an_old_file_predicts_and_resumes(name):
    unfitted, X, y = CASES[name]
    model = em.load(FOLDER / f"{name}.safetensors")
    assert type(model) is type(unfitted)
    found, expected = answers(model, X, y), json.loads((FOLDER / f"{name}.json").read_text())
    assert found.pop("labels", None) == expected.pop("labels", None)
    for stage, numbers in expected.items():
        np.testing.assert_allclose(found[stage], numbers, rtol=1e-4, atol=1e-6, err_msg=stage)


# What release 0.1.0 reached from each file on x86-64's baseline instruction set, as SHA-256.
RESUMED_BITS = {
    "v1-classifier": "6776ea75c5f2406b",
    "v1-past-its-best": "221a72eeff4fb789",
    "v1-regressor": "6251e52385e3c022",
}


def resumed_bits(name):
    _, X, y = CASES[name]
    model = em.load(FOLDER / f"{name}.safetensors")
    answers(model, X, y)
    return hashlib.sha256(b"".join(a.tobytes() for a in model.coefs_ + model.intercepts_))


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="other processors round differently, and so does another C library's pow",
)
@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("isa", ["baseline"], indirect=True)
@pytest.mark.parametrize("name", RESUMED_BITS)
def test_format_1_resumes_to_the_same_bits(name):
    assert resumed_bits(name).hexdigest()[:16] == RESUMED_BITS[name]


@pytest.mark.parametrize("name", CASES)
def test_an_old_file_is_whole_in_the_current_format(name, stored, assert_same):
    model = em.load(FOLDER / f"{name}.safetensors")
    assert_same(stored(model), model)
    assert repr(model.get_params() | {"random_state": 0}) == repr(
        CASES[name][0].get_params() | {"random_state": 0}
    )


def test_every_file_is_a_case():
    assert {path.stem for path in FOLDER.glob("*.safetensors")} == set(CASES)


if __name__ == "__main__":
    for name, (model, features, target) in CASES.items():
        if not (path := FOLDER / f"{name}.safetensors").exists():
            em.save(model.fit(features, target), path)
            path.with_suffix(".json").write_text(
                json.dumps(answers(model, features, target)) + "\n"
            )

import dataclasses
import hashlib
import json
import warnings
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

import eigenmlp as em


@pytest.fixture(autouse=True)
def _short_fits_are_meant():
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def stored(path):
    def round_trip(model):
        em.save(model, path)
        return em.load(path)

    return round_trip


@pytest.fixture(scope="session")
def rows():
    X = np.random.default_rng(0).normal(size=(60, 4))
    return X, np.array(["ant", "bee", "cat"])[X[:, :3].argmax(axis=1)]


@pytest.fixture(scope="session")
def table(rows):
    X, _ = rows
    frame = pd.DataFrame(X, columns=list("abcd")).assign(
        town=np.resize(["Oslo", "Łódź", None, "Nice"], len(X)),
        day=pd.date_range("2024-01-01", periods=len(X), freq="5D"),
        member=X[:, 3] > 0,
    )
    frame.loc[3, "a"] = np.nan
    return frame


@pytest.fixture(scope="session")
def assert_same():
    def uncached(record):
        cached = {k for k, v in vars(type(record)).items() if isinstance(v, cached_property)}
        return {name: value for name, value in sorted(vars(record).items()) if name not in cached}

    def compare(a, b):
        """Equal in type and value, all the way down."""
        assert type(a) is type(b)
        if isinstance(a, BaseEstimator) or dataclasses.is_dataclass(a):
            compare(uncached(a), uncached(b))
        elif isinstance(a, np.random.RandomState):
            compare(a.get_state(legacy=False), b.get_state(legacy=False))
        elif isinstance(a, dict):
            compare(list(a.items()), list(b.items()))
        elif isinstance(a, list | tuple):
            for pair in zip(a, b, strict=True):
                compare(*pair)
        elif isinstance(a, np.ndarray) and a.dtype == object:
            compare((a.shape, a.tolist()), (b.shape, b.tolist()))
        elif isinstance(a, np.ndarray):
            np.testing.assert_array_equal(a, b, strict=True)
        else:
            assert repr(a) == repr(b)

    return compare


@pytest.fixture(scope="session")
def forge():
    def rewrite(content, edit):
        """The file after edit(header), with its checksum as in docs/reference/model-files.md."""
        start = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:start])
        metadata = header["__metadata__"]
        metadata["model"], metadata["sha256"] = json.loads(metadata["model"]), "0" * 64
        edit(header)
        metadata["model"] = json.dumps(metadata["model"])
        text = json.dumps(header).encode()
        blank = len(text).to_bytes(8, "little") + text + content[start:]
        return blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode(), 1)

    return rewrite

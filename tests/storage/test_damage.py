"""A file that is not what `save` wrote gives a clear error, quickly."""

import contextlib
import json
import pickle
import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import eigenmlp as em
from eigenmlp.storage import container


@pytest.fixture
def content(path, rows):
    X, y = rows
    model = em.MLPClassifier((3,), max_iter=2, warm_start=True)
    model.set_params(random_state=np.random.RandomState(0))
    em.save(model.fit(pd.DataFrame(X, columns=list("abcd")), y), path)
    return path.read_bytes()


@pytest.fixture
def refused(path):
    def check(content, words=None):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=words) as caught:
            em.load(path)
        assert str(caught.value).startswith(str(path))

    return check


def test_a_change_to_any_byte(content, path):
    rng = random.Random(0)
    with path.open("r+b", buffering=0) as file:
        for at, byte in enumerate(content):
            file.seek(at)
            file.write(bytes([byte ^ (1 << rng.randrange(8))]))
            with pytest.raises(ValueError, match=r"model\.safetensors (is|has) "):
                em.load(path)
            file.seek(at)
            file.write(bytes([byte]))
    assert em.load(path).n_features_in_ == 4


def test_truncation(content, refused):
    for size in [*range(20), *range(20, len(content), 97), len(content) - 1]:
        refused(content[:size], "truncated")


def test_seeded_splices(content, refused):
    rng = random.Random(1)
    for _ in range(300):
        at, size = rng.randrange(len(content)), rng.choice([1, 8, 512])
        piece = rng.choice([b"", bytes(size), rng.randbytes(size), content[:size]])
        damaged = content[:at] + piece + content[at + rng.choice([0, size]) :]
        if damaged != content:
            refused(damaged)
    refused(content + b"\n", "damaged")


def test_other_files(refused, path):
    refused(pickle.dumps(em.MLPClassifier()), "not an eigenmlp model")
    refused(b"age,income\n31,5200\n", "not an eigenmlp model")
    refused(safetensors.numpy.save({"weight": np.ones(3)}), "not an eigenmlp model")
    for header in (b'{"a":' * 100_000, b'{"__metadata__":1}', b'{"a":{"data_offsets":[0,1e999]}}'):
        refused(len(header).to_bytes(8, "little") + header, "header cannot be read")
    with pytest.raises(FileNotFoundError):
        em.load(path.with_name("absent"))


def test_a_newer_format_says_so_before_all_else(content, refused):
    newer = content.replace(b'"format_version":"3"', b'"format_version":"4"')
    refused(newer + b"more", "newer format version 4.*upgrade")


def setting(place, value):
    """An edit of the model's description; the value ... removes the entry."""

    def edit(header):
        node = header["__metadata__"]["model"]
        *parents, last = place
        for key in parents:
            node = node[key]
        if value is ...:
            del node[last]
        else:
            node[last] = value

    return edit


PARAMETERS, MODEL = "fields parameters values", "fields model fields"
STATE = f"{MODEL} state fields"


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        ("class", "subprocess.Popen", "class 'subprocess.Popen' is unknown"),
        ("fields estimator", "subprocess.Popen", "class 'subprocess.Popen' is unknown"),
        ("fields estimator", "MLPRegressor", "has no 'class_weight'"),
        ("fields estimator", "TabularClassifier", "has no 'activation'"),
        (f"{STATE} optimizer class", "read_table", "class 'read_table' is unknown"),
        (f"{PARAMETERS} alpha", -1, "'alpha' parameter"),
        (f"{PARAMETERS} callback", "print", "'callback' parameter"),
        (f"{PARAMETERS} sparkle", 1, "no 'sparkle'; the file may need a newer"),
        (f"{MODEL} sparkle", 1, "no 'sparkle'; the file may need a newer"),
        (f"{STATE} network fields link", "exp", "outputs do not fit"),
        (f"{STATE} network fields slope", "1", "slope is not what a fit leaves"),
        (f"{MODEL} classes", ..., "do not fit a regression"),
        (f"{STATE} history fields losses", ..., "nothing uses the tensor 'history.losses.values'"),
        (f"{MODEL} classes dtype", "U400000000", "limit of 268,435,456 bytes"),
        (f"{MODEL} classes dtype", "V8", "not a dtype"),
        (f"{STATE} optimizer fields steps", -1, "optimizer"),
        (f"{STATE} row_history fields n_rows", 59, "row history"),
    ],
)
def test_nonsense_under_a_right_checksum(content, forge, refused, place, value, words):
    refused(forge(content, setting(place.split(), value)), words)


@pytest.mark.parametrize(
    ("tensor", "value", "words"),
    [
        ("coefs_.0", np.float64("nan"), "NaN or infinity"),
        ("intercepts_.1", np.float64("inf"), "NaN or infinity"),
        ("stream", np.uint32(625), "random stream"),
        ("row_history.rows", np.uint32(60), "row history"),
    ],
)
def test_wrong_numbers_under_a_right_checksum(content, forge, refused, tensor, value, words):
    start = 8 + int.from_bytes(content[:8], "little")
    end = start + json.loads(content[8:start])[tensor]["data_offsets"][1]
    changed = content[: end - value.nbytes] + value.tobytes() + content[end:]
    refused(forge(changed, lambda header: None), words)


def test_a_random_position_out_of_range(content, forge, refused):
    place = [*PARAMETERS.split(), "random_state", "state", "pairs", 1, 1, "pairs", 1, 1]
    refused(forge(content, setting(place, 10**6)), "position in random_state")


def test_a_parameter_added_since_takes_its_default(content, forge, path):
    path.write_bytes(forge(content, setting([*PARAMETERS.split(), "negative_slope"], ...)))
    assert em.load(path).negative_slope == em.MLPClassifier().negative_slope


def places(node, trail=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*trail, key)
            yield from places(child, (*trail, key))


ODD_VALUES = [..., None, True, -1, 0, 1, 10**30, 0.5, "", "coefs_.0", [], [[1]], {}, {"type": 1}]


def seeded_edits(content, count):
    start = 8 + int.from_bytes(content[:8], "little")
    every = list(places(json.loads(json.loads(content[8:start])["__metadata__"]["model"])))
    rng = random.Random(2)
    return [setting(rng.choice(every), rng.choice(ODD_VALUES)) for _ in range(count)]


def test_seeded_edits_give_a_working_network_or_an_error(content, forge, path, rows):
    X, y = pd.DataFrame(rows[0], columns=list("abcd")), rows[1]
    path.write_bytes(content)
    expected, opened = em.load(path).predict_proba(X), 0
    for edit in seeded_edits(content, 800):
        path.write_bytes(forge(content, edit))
        try:
            model = em.load(path)
        except ValueError:
            continue
        opened += 1
        # An edit may leave other names, classes or settings, which these rows do not suit.
        with warnings.catch_warnings(action="ignore"):
            assert (model.predict_proba(X.to_numpy()) == expected).all()
            with contextlib.suppress(ValueError):
                model.set_params(max_iter=1, verbose=False).fit(X, y)
    assert 30 < opened < 300


def test_seeded_edits_of_a_tabular_model_open_or_give_an_error(forge, path, rows, table):
    model = em.TabularClassifier(
        n_estimators=1, hidden_layer_sizes=(2,), max_iter=1, random_state=0
    )
    em.save(model.fit(table, rows[1]), path)
    content, messages = path.read_bytes(), []
    for edit in seeded_edits(content, 300):
        path.write_bytes(forge(content, edit))
        try:
            assert type(em.load(path)) is em.TabularClassifier
        except ValueError as error:
            messages.append(str(error))
    assert len(messages) > 150
    assert all("does not hold a valid model" in message for message in messages)


def test_saving_has_the_limits_of_loading(content, path, monkeypatch):
    model = em.load(path)
    for limit in ("MAX_HEADER_BYTES", "MAX_FILE_BYTES"):
        with monkeypatch.context() as patch:
            patch.setattr(container, limit, 1000)
            with pytest.raises(ValueError, match=r"too large.*limit is 1,000"):
                em.save(model, path)
    assert path.read_bytes() == content


CAPPED_LOAD = """
import resource, sys
from eigenmlp import load
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**28,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        load(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory and sparse files")
def test_huge_claims_under_a_memory_cap(content, forge, tmp_path):
    end = len(content) - 8 - int.from_bytes(content[:8], "little")

    def claim(size, offsets):
        entry = {"dtype": "U8", "shape": [size], "data_offsets": [end, end + offsets]}
        return forge(content, lambda header: header.update(huge=entry))

    cases = [  # the content, the size of a hole after it, and the error
        (claim(2**40, 2**40), 0, "is truncated"),
        (claim(2**40, 0), 0, "is damaged"),
        (claim(2**34, 2**34), 2**34, "the limit is 8,589,934,592"),
        (claim(2**32, 2**32), 2**32, "too large for the memory"),
        ((2**62).to_bytes(8, "little") + content[8:], 0, "no safetensors header"),
    ]
    paths = [tmp_path / str(number) for number in range(len(cases))]
    for path, (start, hole, _) in zip(paths, cases, strict=True):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(len(start) + hole)
    # A sound file, for which there is room once but not twice.
    model = em.MLPRegressor(hidden_layer_sizes=(1,), max_iter=1).fit(np.eye(2), [0, 1])
    model.coefs_[0] = np.zeros((20_000_000, 1))
    paths.append(tmp_path / "real")
    em.save(model, paths[-1])
    done = subprocess.run(
        [sys.executable, "-c", CAPPED_LOAD, *paths], capture_output=True, text=True
    )
    for path in paths:
        path.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    for line, words in zip(
        done.stdout.splitlines(), [c[2] for c in cases] + ["too large for the memory"], strict=True
    ):
        assert words in line

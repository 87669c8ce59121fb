import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenmlp as em

X, Y = em.make_dataset(7, 4, rng=3)


def network(X=X, y=Y, **options):
    return em.NN(X, y, **{"rng": 2, **options})


def twin_step(X, y, W1_T, W2_T, alph):
    """Every matrix of one step, in float64."""
    N = X.shape[1]
    Z1 = W1_T.astype(float) @ X
    dA1_Z1 = np.where(Z1 >= 0, 1, alph)
    A1 = Z1 * dA1_Z1
    Z2 = W2_T @ A1
    dA2_dZ2 = np.where(Z2 >= 0, 1, alph)
    A2 = Z2 * dA2_dZ2
    dJ_dA2 = 2 * (A2 - y)
    dB2 = dJ_dA2 * dA2_dZ2 / N
    dB1 = dA1_Z1 * (W2_T.T @ dB2)
    dW1, dW2 = dB1 @ X.T, dB2 @ A1.T
    forward = {"Z1": Z1, "A1": A1, "Z2": Z2, "A2": A2}
    backward = {"dJ_dA2": dJ_dA2, "dA2_dZ2": dA2_dZ2, "dA1_Z1": dA1_Z1}
    backward |= {"dZ2_dW2": A1.T, "dZ2_dA1": W2_T.T, "dZ1_W1": X.T}
    backward |= {"dW1": dW1, "dW2": dW2, "dB1": dB1, "dB2": dB2}
    backward |= {"W1_T": W1_T - alph * dW1, "W2_T": W2_T - alph * dW2}
    backward |= {"B1": -alph * dB1, "B2": -alph * dB2}
    return forward, backward


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max() + 1e-7)


sizes = st.sampled_from([1, 2, 5, 17, 128, 129, 260])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(sizes, sizes, sizes, sizes)
def test_a_step_follows_the_formulas(inputs, hidden, outputs, N):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(inputs, N)), random.normal(size=(outputs, N))
    nn = network(X, y, hidden=hidden, alph=0.01)
    forward, backward = twin_step(X, y, nn.W1_T, nn.W2_T, 0.01)
    for name, expected in forward.items():
        assert_close(getattr(nn, name), expected)
    assert_close(nn.predict(X), forward["A2"])
    loss = nn.BackWard()
    for name, expected in backward.items():
        assert_close(getattr(nn, name), expected)
    assert loss == pytest.approx(((nn.predict(X) - y) ** 2).sum() / N, rel=1e-4)


def test_gradients_agree_with_finite_differences():
    stepped = network()
    stepped.BackWard()
    for name, gradient in (("W1_T", stepped.dW1), ("W2_T", stepped.dW2)):
        for index in np.ndindex(gradient.shape):
            losses = []
            for step in (1e-3, -1e-3):
                nn = network()
                weights = getattr(nn, name).copy()
                weights[index] += step
                setattr(nn, name, weights)
                losses.append(((nn.ForWard() - Y) ** 2).mean())
            assert (losses[0] - losses[1]) / 2e-3 == pytest.approx(gradient[index], abs=3e-4)


def test_stepping_by_hand_equals_train():
    nn = network()
    assert [nn.BackWard() for _ in range(20)] == network().train(20).tolist()


def test_biases_have_no_effect_and_alph_has():
    nn = network()
    before = nn.ForWard()
    nn.B1, nn.B2 = nn.B1 + 5, nn.B2 + 5
    np.testing.assert_array_equal(nn.ForWard(), before)
    nn.alph = 0.3
    np.testing.assert_array_equal(nn.ForWard(), network(alph=0.3).ForWard())


@pytest.mark.parametrize("name", ["W1_T", "W2_T", "alph"])
def test_a_step_starts_from_what_was_assigned(name):
    nn = network()
    setattr(nn, name, getattr(nn, name) / 2)
    _, expected = twin_step(X, Y, nn.W1_T, nn.W2_T, nn.alph)
    nn.BackWard()
    assert_close(nn.dW1, expected["dW1"])


def test_a_pickle_of_version_1_resumes():
    nn = network()
    nn.train(5)
    state = nn.__getstate__() | {"version": 1}
    for name in ("dZ2_dW2", "dZ2_dA1", "dZ1_W1"):
        del state["matrices"][name]
    loaded = em.NN.__new__(em.NN)
    loaded.__setstate__(state)
    np.testing.assert_array_equal(loaded.train(5), nn.train(5))


def test_arrays_read_are_snapshots():
    nn = network()
    kept = nn.W1_T
    with pytest.raises(ValueError, match="read-only"):
        kept[0, 0] = 1
    with pytest.raises(AttributeError, match="cannot be set"):
        nn.dW1 = kept
    nn.train(5)
    del nn
    np.testing.assert_array_equal(kept, network().W1_T)


def test_a_pickle_resumes_exactly():
    nn = network(alph=0.07)
    nn.train(5)
    loaded = pickle.loads(pickle.dumps(nn))
    for name in ("B1", "dW1", "dZ2_dA1", "A2", "alph"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(nn, name))
    np.testing.assert_array_equal(loaded.train(5), nn.train(5))


@pytest.mark.parametrize(
    "odd",
    [
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1, ::-1],
        np.ascontiguousarray(X),
        np.broadcast_to(X[:, :1], X.shape),
        np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(7, 4).T,
        X > 0,
        *((X * 2).astype(dtype) for dtype in (int, np.float16, ">f4", ">f8", object)),
        X.tolist(),
    ],
)
def test_any_array_gives_the_result_of_a_clean_copy(odd):
    clean = np.array(odd, np.float32, order="F")
    np.testing.assert_array_equal(network(odd).train(3), network(clean).train(3))
    np.testing.assert_array_equal(network().predict(odd), network().predict(clean))


@pytest.mark.parametrize("y", [Y[0], Y.T])
def test_labels_may_be_flat_or_a_column(y):
    np.testing.assert_array_equal(network(y=y).train(3), network().train(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: network(X.T, Y.T), r"\(n_outputs, 4\), got \(7, 1\).*transpose"),
        (lambda: network(X.T, Y[0]), "transpose"),
        (lambda: network(y=Y[:, :5]), r"\(n_outputs, 7\), got \(1, 5\)"),
        (lambda: network(X[0]), r"one sample per column, got shape \(7,\)"),
        (lambda: network(X[:, :0]), "empty"),
        (lambda: network(X * np.nan), r"nan at \(0, 0\)"),
        (lambda: network(np.full((4, 7), 1e300)), r"fit float32, got 1e\+300"),
        (lambda: network(np.ma.masked_less(X, 0)), "masked"),
        (lambda: network(X * 1j), "real numbers"),
        (lambda: network([[1, 2], [3]]), "array of numbers"),
        (lambda: network(np.broadcast_to(0, (10**7, 10**7))), "memory"),
        (lambda: network(hidden=0), "at least 1, got 0"),
        (lambda: network(hidden=10**12), "memory"),
        (lambda: network(alph=np.nan), "alph"),
        (lambda: network().train(-1), "epochs"),
        (lambda: network().train(10**20), "memory"),
        (lambda: network().predict(X.T), r"\(4, n_samples\).*X\.T"),
        (lambda: setattr(network(), "W1_T", np.ones((4, 5))), r"\(5, 4\), got \(4, 5\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("epochs", [1, 1000], ids=["huge", "overflowed"])
def test_divergence_is_reported(epochs):
    with pytest.raises(ValueError, match=r"diverged.*alph below 5"):
        network(alph=5).train(epochs)


def test_a_diverged_network_does_not_predict():
    nn = network(alph=5)
    with pytest.raises(ValueError, match="diverged"):
        [nn.BackWard() for _ in range(1000)]
    with pytest.raises(ValueError, match="diverged"):
        nn.predict(X)


def test_threads_take_turns():
    nn, serial = network(), network()
    serial.train(4000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(nn.train, [1000] * 4))
        for output in pool.map(nn.predict, [X] * 8):
            np.testing.assert_array_equal(output, serial.predict(X))


def interrupted(call, after=0.05):
    # The timer's thread can run only if `call` releases the GIL.
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()


def test_ctrl_c_leaves_a_usable_network():
    nn = network()
    for seconds in (0.05, 0.5, 5):  # On a busy machine the first may come before any step.
        interrupted(lambda: nn.train(10**8), seconds)
        if not np.array_equal(nn.W1_T, network().W1_T):
            break
    assert_close(nn.ForWard(), nn.predict(X))
    assert nn.BackWard() < network().BackWard()


def test_ctrl_c_stops_a_long_prediction():
    nn = network(X[:1], hidden=20_000)
    interrupted(lambda: nn.predict(np.ones((1, 10**7), np.float32)))

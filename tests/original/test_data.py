import copy
import ctypes
import pickle
import platform

import numpy as np
import pytest

import eigenmlp as em


@pytest.mark.parametrize(
    ("libc", "inputs", "trained_weights"),
    [
        ("msvc", [-0.9974975, 0.12717068, -0.6133915], [0.3693471, 0.58804816]),
        ("glibc", [0.68037546, -0.21123415, 0.56619847], [0.22257634, 0.6239588]),
    ],
)
def test_draws_are_the_originals(libc, inputs, trained_weights):
    rng = em.CRand(libc, seed=1)
    X, y = em.make_dataset(100, 10, rng)
    nn = em.NN(X, y, rng=rng)
    assert (X.shape, y.shape, X.dtype, y.dtype) == ((10, 100), (1, 100), np.float32, np.float32)
    np.testing.assert_array_equal(X[:3, 0], np.float32(inputs))
    nn.train(2000)
    np.testing.assert_allclose([nn.W1_T[0, 0], nn.W2_T[0, 0]], trained_weights, rtol=1e-6)
    np.testing.assert_array_equal(y[0], X.sum(axis=0) > 0)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize("seed", [0, 1, 42, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1])
def test_glibc_stream_is_the_systems(seed):
    libc, rng = ctypes.CDLL(None), em.CRand("glibc", seed)
    libc.srand(ctypes.c_uint(seed))
    assert [rng.rand() for _ in range(500)] == [libc.rand() for _ in range(500)]


@pytest.mark.parametrize("libc", ["msvc", "glibc"])
def test_a_copy_continues_the_stream_on_its_own(libc):
    rng = em.CRand(libc, 7)
    em.make_dataset(5, 3, rng)
    streams = [rng, copy.copy(rng), pickle.loads(pickle.dumps(rng))]
    assert len({tuple(stream.rand() for _ in range(50)) for stream in streams}) == 1


def test_rng_may_be_a_seed_or_none():
    expected = em.make_dataset(rng=em.CRand("msvc", 5))[0]
    np.testing.assert_array_equal(em.make_dataset(rng=np.int64(5))[0], expected)
    assert not np.array_equal(em.make_dataset()[0], em.make_dataset()[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: em.CRand("musl"), "'msvc' or 'glibc', got 'musl'"),
        (lambda: em.CRand("msvc", -1), "at least 0, got -1"),
        (lambda: em.CRand("msvc", 2**32), "below 2"),
        (lambda: em.make_dataset(0), "n_samples"),
        (lambda: em.make_dataset(10, 2.5), "n_features"),
        (lambda: em.make_dataset(10**30, 10**30), "memory"),
        (lambda: em.make_dataset(rng=np.random.default_rng(0)), "a CRand, an integer"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.stream import advance_to, shuffle, stream_of


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1])
def test_the_stream_is_numpys(seed):
    random, stream = np.random.RandomState(seed), stream_of(seed)
    for size in (0, 1, 2, 5, 16, 17, 311, 1025, 70_001):
        assert_array_equal(
            shuffle(np.arange(size, dtype=np.uint32), stream), random.permutation(size)
        )
        compiled().fill_uniform(stream, drawn := np.empty(size), 0.3)
        assert_array_equal(drawn, random.uniform(-0.3, 0.3, size))
    advance_to(other := np.random.RandomState(1), stream)
    assert other.rand() == random.rand()


def test_another_bit_generator_seeds_the_stream():
    first, again, other = (stream_of(np.random.RandomState(np.random.PCG64(s))) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()

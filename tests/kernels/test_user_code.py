"""The kernels as a library author calls them, from their own compiled code."""

import numba
import numpy as np
import pytest

import fuzzymammo_kernels as kernels
from tests import reference


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_hanman_window_in_a_prange_with_fastmath(rng, dtype):
    @numba.njit(parallel=True, fastmath=True)
    def strips(image):
        out = np.empty((4, 5))
        for strip in numba.prange(4):
            kernels.hanman_window(image[:, strip::4], 200, out[strip])
        return out

    image = rng.integers(0, 200, (45, 99)).astype(dtype)
    expected = [reference.hanman_window(image[:, at::4].ravel(), 200) for at in range(4)]
    np.testing.assert_allclose(strips(image), expected, rtol=1e-11)


def test_least_pair_from_njit(rng):
    @numba.njit
    def search(samples, query):
        pair = np.empty(2, np.int64)
        return kernels.least_pair(samples, query, 22, pair), pair

    samples, query = rng.random((50, 21))[:, ::2], rng.random(11)
    score, pair = search(samples, query)
    every_pair = reference.pair_scores(samples, query, 22)
    assert score == pytest.approx(every_pair.min(), rel=1e-11)
    assert tuple(pair) == np.unravel_index(every_pair.argmin(), every_pair.shape)

"""The kernels as a library author calls them, from their own compiled code."""

import itertools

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


def test_cooccurrence_from_njit(rng):
    @numba.njit
    def describe(image):
        counts, values = np.ones((9, 9), np.uint32), np.empty(25)
        kernels.glcm_counts(image[:, ::2], -1, 2, False, counts)
        kernels.glcm_values(image[:, ::2], 9, -1, 2, values)
        return counts, values

    image, expected = rng.integers(0, 9, (20, 90), np.uint8), np.zeros((9, 9))
    pairs = reference.pairs_at(image[:, ::2], (-1, 2))
    np.add.at(expected, tuple(np.transpose(pairs)), 1)
    counts, values = describe(image)
    np.testing.assert_array_equal(counts, expected)
    np.testing.assert_allclose(values, list(reference.glcm_features(pairs, 9).values()))


@pytest.mark.parametrize("pseudo", [True, False])
def test_radial_polynomials_hold_to_order_60(pseudo):
    call, out = numba.njit(lambda *given: kernels.radial_polynomials(*given)), np.empty(61)
    for r, m in itertools.product([0.0, 0.0625, 0.5, 0.875, 1.0], [0, 1, 17, 60]):
        call(r, m, pseudo, out)
        exists = [n >= m and (pseudo or (n - m) % 2 == 0) for n in range(61)]
        expected = [reference.radial(n, m, r, pseudo) if exists[n] else 0 for n in range(61)]
        np.testing.assert_allclose(out, expected, rtol=1e-12, atol=1e-12)


def test_cmeans_round_from_njit(rng):
    @numba.njit
    def run(samples, weights, centers, labels):
        for _ in range(3):
            rule = (1.8, 1.0, 0.0, 2.0, 0.85)
            kernels.cmeans_round(samples, weights, centers, np.ones(len(centers)), rule, labels)

    samples, weights, centers = rng.normal(9, 1, (70, 5)), rng.random(70), rng.normal(9, 1, (3, 5))
    before, after = (
        reference.cmeans(samples, centers, rounds, weights, m=1.8, generator="yager")[0]
        for rounds in (2, 3)
    )
    labels = np.empty(70, int)
    run(samples, weights, centers, labels)
    np.testing.assert_allclose(centers, after, rtol=1e-11)
    np.testing.assert_array_equal(labels, reference.cmeans_degrees(samples, before)[0].argmin(1))

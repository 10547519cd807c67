import numba
import numpy as np
import pytest

from fuzzymammo_kernels.runtime import elementary
from fuzzymammo_kernels.runtime.vectors import load, store


def scalar_and_vector(function, x):
    @numba.njit(fastmath=True)  # A caller's flags must not reach the function.
    def both(x, out):
        for at in range(len(x)):
            out[0, at] = function(x[at])
        for at in range(0, len(x), 8):
            store(out[1], at, function(load(x, at, 8)))

    x = np.resize(np.asarray(x, float), -(-len(x) // 8) * 8)
    out = np.empty((2, len(x)))
    both(x, out)
    np.testing.assert_array_equal(out[0], out[1])
    return x, out[0]


TINY = np.geomspace(1e-300, 1, 50_000)
WIDE = np.concatenate([np.linspace(-708, 709, 400_001), np.linspace(-2, 2, 100_001), TINY, -TINY])
POSITIVE = np.concatenate([np.exp(WIDE), np.linspace(0.5, 2, 100_001), 1 + TINY, 1 - TINY / 2])
UNIT = np.linspace(0, 1, 100_001)


@pytest.mark.parametrize(
    ("name", "exact", "x", "bound"),
    [
        ("exp", np.exp, WIDE, 1e-13),
        ("expm1", np.expm1, WIDE, 1e-13),
        ("log", np.log, POSITIVE, 1e-14),
        ("decay", lambda x: np.exp(-x), UNIT, 3e-14),
        ("double_decay", lambda x: np.exp(-np.exp(x)), -UNIT, 1e-13),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_relative_error_is_within_the_stated_bound(name, exact, x, bound):
    x, found = scalar_and_vector(getattr(elementary, name), x)
    np.testing.assert_allclose(found, exact(x), rtol=bound, atol=0)


def test_exp_at_its_limits():
    _, found = scalar_and_vector(elementary.exp, [0, -709, -1e200, -np.inf, 710, np.inf, np.nan])
    np.testing.assert_array_equal(found[:7], [1, 0, 0, 0, np.inf, np.inf, np.nan])

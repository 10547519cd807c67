"""Class scores by trying every pair. No package offers them.

`classes` is (classes, samples, features), scaled. Each sample's q-th powers are taken once.
"""

import math

import numba
import numpy as np


@numba.njit(cache=True, error_model="numpy")
def numba_loop(classes, queries, q):
    out = np.full((len(queries), len(classes)), np.inf)
    for row, label in np.ndindex(out.shape):
        powers = (1 - np.minimum(np.abs(classes[label] - queries[row]), 1)) ** q
        for i in range(len(powers)):
            for k in range(i + 1, len(powers)):
                score = 0.0
                for j in range(powers.shape[1]):
                    both = powers[i, j] + powers[k, j]
                    if both < 1:
                        joint = 1 - (math.sqrt(both) if q == 2 else both ** (1 / q))
                        score += joint * math.exp(-joint * math.exp(-joint))
                out[row, label] = min(out[row, label], score)
    return out


def with_arrays(classes, queries, q, xp=np):
    # Blocks of pairs that stay in a CPU's cache, or that fill a GPU.
    rows, columns = (1, 64) if xp is np else (128, 2048)
    out = xp.full((len(queries), len(classes)), np.inf)
    for row, label in np.ndindex(out.shape):
        powers = (1 - xp.minimum(abs(classes[label] - queries[row]), 1)) ** q
        lows = []
        for i in range(0, len(powers) - 1, rows):
            for k in range(i + 1, len(powers), columns):
                joint = powers[i : i + rows, None] + powers[k : k + columns]
                joint **= 1 / q
                joint -= 1
                xp.minimum(joint, 0, out=joint)  # Now -E.
                terms = xp.exp(joint)
                terms *= joint
                xp.exp(terms, out=terms)
                terms *= joint
                scores = -terms.sum(axis=2)
                if rows > 1:
                    scores[~xp.triu(xp.ones(scores.shape, bool), i + 1 - k)] = np.inf
                lows.append(scores.min())
        out[row, label] = xp.stack(lows).min()
    return out

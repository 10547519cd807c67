"""Support vector machines as plain arrays, one machine for each pair of classes."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from fuzzymammo_kernels.runtime.compile import Array

KERNELS = ("rbf", "linear")
_ENTRIES_AT_ONCE = 2**20


def kernel_blocks(rows: Array, others: Array, kernel: str, gamma: float) -> Iterator[Array]:
    for part in gen_batches(len(rows), max(1, _ENTRIES_AT_ONCE // len(others))):
        yield pairwise_kernels(rows[part], others, kernel, filter_params=True, gamma=gamma)


def unpack(solver: SVC) -> tuple[Array, Array, Array]:
    """Support vectors, (pairs, vectors) weights and intercepts, out of libsvm's layout."""
    classes = len(solver.classes_)
    owners = np.repeat(np.arange(classes), solver.n_support_)
    sign = 1 if classes == 2 else -1  # scikit-learn turns only a two-class machine round.
    packed = sign * solver.dual_coef_
    weights = [
        packed[second - 1] * (owners == first) + packed[first] * (owners == second)
        for first, second in combinations(range(classes), 2)
    ]
    return solver.support_vectors_, np.array(weights), sign * solver.intercept_


def decide(blocks: Iterator[Array], weights: Array, intercepts: Array, classes: int) -> Array:
    """As `SVC.decision_function`, from the rows' `kernel_blocks` with the support vectors."""
    margins = np.concatenate([block @ weights.T for block in blocks]) + intercepts
    if classes == 2:
        return margins[:, 0]
    firsts, seconds = np.eye(classes)[np.array(list(combinations(range(classes), 2))).T]
    summed = margins @ (seconds - firsts)
    wins = (margins > 0) @ seconds + (margins <= 0) @ firsts
    return wins + summed / (3 * (np.abs(summed) + 1))

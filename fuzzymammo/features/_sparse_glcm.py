"""What needs the matrix itself at any number of levels, built on SciPy's sparse arrays."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from fuzzymammo_kernels import glcm
from fuzzymammo_kernels.runtime.compile import Array

_DENSE_LEVELS = 512


def sparse_matrix(
    image: Array, mask: Array | None, offsets: Array, levels: int, symmetric: bool
) -> sparse.csr_array:
    """One image's counts, summed over the offsets."""
    matrix = sparse.csr_array((levels, levels), dtype=np.uint32)
    for offset in offsets:
        first, second = (
            tuple(
                slice(max(0, -sign * step), max(0, side - max(0, sign * step)))
                for step, side in zip(offset, image.shape, strict=True)
            )
            for sign in (1, -1)
        )
        inside = ... if mask is None else mask[first] & mask[second]
        a, b = image[first][inside].ravel(), image[second][inside].ravel()
        matrix += sparse.csr_array((np.ones(len(a), np.uint32), (a, b)), matrix.shape)
    return matrix + matrix.T if symmetric else matrix


def _matrix(image: Array, mask: Array | None, offsets: Array, levels: int) -> Array:
    if levels > _DENSE_LEVELS:
        return sparse_matrix(image, mask, offsets, levels, symmetric=True)
    counts = np.zeros((1, len(offsets), levels, levels), np.uint32)
    flags = None if mask is None else np.ascontiguousarray(mask[None])
    glcm.cpu.matrices(np.ascontiguousarray(image[None]), flags, offsets, True, counts)
    return counts[0].sum(axis=0, dtype=np.uint32)


def maximal_correlation(image: Array, mask: Array | None, offsets: Array, levels: int) -> float:
    """Haralick's fourteenth feature, of the offsets' merged matrix.

    His Q is similar to the square of the symmetric S = P / sqrt(p p'), whose eigenvalue 1 belongs
    to sqrt(p). So the answer is the largest absolute eigenvalue that S has besides.
    """
    matrix = _matrix(image, mask, offsets, levels)
    totals = matrix.sum(axis=0)
    present = np.flatnonzero(totals)
    if len(present) < 2:
        return 1.0 if len(present) else np.nan
    roots = np.sqrt(totals[present], dtype=float)
    scaled = matrix[present][:, present] / roots / roots[:, None]
    leading = roots / np.linalg.norm(roots)
    if len(present) <= _DENSE_LEVELS:
        scaled = scaled.toarray() if sparse.issparse(scaled) else scaled
        values = linalg.eigvalsh(scaled - np.outer(leading, leading), check_finite=False)
    else:
        scaled = scaled.tocsr()
        rest = LinearOperator(
            scaled.shape, lambda v: scaled @ v - leading * (leading @ v), dtype=float
        )
        start = np.random.default_rng(0).standard_normal(len(present))
        values = eigsh(rest, 1, v0=start, ncv=64, tol=1e-8, return_eigenvectors=False)
    return min(1.0, float(abs(values).max()))

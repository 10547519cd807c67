"""Pseudo-Zernike moments as one BLAS product with a stored basis. No package offers them."""

import numpy as np
from scipy.special import eval_jacobi


def precomputed(side, order, xp=np):
    """A function from (N, side, side) images to their moments."""
    axis = (2 * np.arange(side) + 1 - side) / side
    z = (axis - 1j * axis[:, None]).ravel()
    disc = np.flatnonzero(abs(z) <= 1)
    z, rows = z[disc], []
    for n in range(order + 1):
        for m in range(n + 1):
            function = (-1) ** (n - m) * eval_jacobi(n - m, 2 * m + 1, 0, 1 - 2 * abs(z))
            function = function * z.conj() ** m * ((n + 1) / np.pi * (2 / side) ** 2)
            rows += [function.real, function.imag]
    basis, disc = xp.asarray(np.array(rows)), xp.asarray(disc)

    def moments(images):
        pixels = images.reshape(len(images), -1).take(disc, axis=1).astype(np.float64)
        return (pixels @ basis.T).view(np.complex128)

    return moments

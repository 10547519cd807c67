"""Pseudo-Zernike moments as one BLAS product with a stored basis. No package offers them."""

import itertools

import numpy as np
from scipy.special import eval_jacobi


def precomputed(shape, order, xp=np):
    """A function from (N, H, W) images to their moments. `shape` is (H, W), or a square's side."""
    height, width = np.broadcast_to(shape, 2)
    side = min(height, width)
    down, across = ((2 * np.arange(length) + 1 - length) / side for length in (height, width))
    z = (across - 1j * down[:, None]).ravel()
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


def on_blocks(side, order):
    """Magnitudes on the 11 blocks."""
    half, third = side // 2, round(side / 3)
    cuts = [slice(0, third), slice(third, side - third), slice(side - third, side)]
    halves, whole = [slice(0, half), slice(half, side)], slice(0, side)
    blocks = [(whole, whole), *itertools.product(halves, halves)]
    blocks += [(cut, whole) for cut in cuts] + [(whole, cut) for cut in cuts]
    shapes = [(rows.stop - rows.start, columns.stop - columns.start) for rows, columns in blocks]
    plans = {shape: precomputed(shape, order) for shape in set(shapes)}

    def magnitudes(images):
        pairs = zip(shapes, blocks, strict=True)
        return np.stack([abs(plans[shape](images[:, *block])) for shape, block in pairs], axis=1)

    return magnitudes

"""Haralick's 13 features at four angles, in fuzzymammo's order of features and offsets."""

import functools

import numba
import numpy as np

OFFSETS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
DIFFERENCE_VARIANCE = 9  # cp-measure keeps another definition of it.
_VOLUME_OFFSETS = np.array([(0, *offset) for offset in OFFSETS])


def for_cp_measure(images):
    """It takes volumes, and ignores level 0. This is done before the clock starts."""
    return images[:, None] + np.uint16(1)


def cp_measure(volumes):
    from cp_measure.core.numba._texture import haralick_object

    return np.array([haralick_object(volume, _VOLUME_OFFSETS) for volume in volumes])


def mahotas(images):
    from mahotas.features import haralick

    values = np.array([haralick(image, use_x_minus_y_variance=True) for image in images])
    values[..., 5] += 2  # The sum average, of levels from 1.
    return values[:, [0, 3, 2, 1]]


@functools.cache
def _window_loop():
    from cp_measure.core.numba._texture import haralick_object

    @numba.njit
    def loop(volume, reach):
        _, height, width = volume.shape
        out = np.empty((13, height, width), np.float32)
        for row, column in np.ndindex(height, width):
            top, left = max(0, row - reach), max(0, column - reach)
            crop = volume[:, top : row + reach + 1, left : column + reach + 1].copy()
            values = haralick_object(crop, _VOLUME_OFFSETS)
            for which in range(13):
                out[which, row, column] = values[:, which].mean()
        return out

    return loop


def cp_measure_maps(volumes, window):
    return np.array([_window_loop()(volume, window // 2) for volume in volumes])


def _from_matrices(p, xp):
    """Every marginal distribution is one matrix product."""
    levels = p.shape[1]
    i, j = (grid.ravel() for grid in xp.indices((levels, levels)))
    flat, k = p.reshape(len(p), -1), xp.arange(2.0 * levels)
    sums, differences = flat @ ((i + j)[:, None] == k), flat @ (abs(i - j)[:, None] == k[:levels])

    def entropy(shares):
        return -(shares * xp.log2(xp.maximum(shares, 1e-300))).sum(axis=1)

    def spread(shares):
        values = k[: shares.shape[1]]
        return (shares * (values - (shares @ values)[:, None]) ** 2).sum(axis=1)

    single, contrast = p.sum(axis=1), differences @ k[:levels] ** 2
    variance, hx, hxy = spread(single), entropy(single), entropy(flat)
    values = [
        (flat * flat).sum(axis=1), contrast, 1 - contrast / xp.maximum(2 * variance, 1e-300),
        variance, differences @ (1 / (1 + k[:levels] ** 2)), sums @ k + 2, spread(sums),
        entropy(sums), hxy, spread(differences), entropy(differences),
        (hxy - 2 * hx) / xp.maximum(hx, 1e-300),
        xp.sqrt(-xp.expm1(-2 * xp.maximum(2 * hx - hxy, 0))),
    ]  # fmt: skip
    return xp.stack(values, axis=1)


def with_arrays(images, levels, xp):
    """For CuPy: one bincount for each offset and batch. A level of -1 is outside the image."""
    results, at_once = [], max(1, 2**27 // max(levels * levels, images[0].size))
    for start in range(0, len(images), at_once):
        batch, rows = images[start : start + at_once].astype(np.int32), []
        first_cells = (levels * levels * xp.arange(len(batch), dtype=np.int32))[:, None, None]
        for down, across in OFFSETS:
            height, width = batch.shape[1] + down, batch.shape[2] - abs(across)
            a = batch[:, -down:, max(0, -across) :][..., :width]
            b = batch[:, :height, max(0, across) :][..., :width]
            cells = first_cells + a * levels + b
            cells = cells[(a >= 0) & (b >= 0)] if images.dtype.kind == "i" else cells.ravel()
            counts = xp.bincount(cells, minlength=len(batch) * levels**2).reshape(
                -1, levels, levels
            )
            counts = counts + counts.transpose(0, 2, 1)
            rows.append(_from_matrices(counts / counts.sum(axis=(1, 2), keepdims=True), xp))
        results.append(xp.stack(rows, axis=1))
    return xp.concatenate(results)


def maps_with_arrays(images, window, levels, xp):
    maps = []
    for image in images:
        padded = xp.pad(image.astype(np.int16), window // 2, constant_values=-1)
        windows = xp.lib.stride_tricks.sliding_window_view(padded, (window, window))
        values = with_arrays(windows.reshape(-1, window, window), levels, xp)
        maps.append(values.mean(axis=1).T.reshape(13, *image.shape))
    return xp.stack(maps)

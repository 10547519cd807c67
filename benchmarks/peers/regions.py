"""Shape and histogram features, each put together from the libraries that offer its parts."""

import cv2
import numpy as np
from scipy import stats

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _from_counts(counts):
    p = counts / counts.sum(axis=1, keepdims=True)
    mean = p @ np.arange(256.0)
    offsets = np.arange(256.0) - mean[:, None]
    weighted = p * offsets * offsets
    variance, third = weighted.sum(axis=1), (weighted * offsets).sum(axis=1)
    entropy = -(p * np.log2(np.where(p > 0, p, 1))).sum(axis=1)
    fourth, uniformity = (weighted * offsets * offsets).sum(axis=1), (p * p).sum(axis=1)
    smoothness = 1 - 1 / (1 + variance)
    return np.column_stack([mean, variance**0.5, smoothness, third, uniformity, entropy, fourth])


def histogram_with_opencv(images, masks):
    masks = [None] * len(images) if masks is None else masks.view(np.uint8)
    counts = [
        cv2.calcHist([image], [0], mask, [256], [0, 256]).ravel()
        for image, mask in zip(images, masks, strict=True)
    ]
    return _from_counts(np.array(counts, np.float64))


def histogram_with_scipy(images, masks):
    rows = []
    for index, image in enumerate(images):
        pixels = image.ravel() if masks is None else image[masks[index]]
        variance, third, fourth = stats.moment(pixels, [2, 3, 4])
        p = np.bincount(pixels) / len(pixels)
        spread = variance**0.5, 1 - 1 / (1 + variance)
        rows.append([pixels.mean(), *spread, third, p @ p, stats.entropy(p, base=2), fourth])
    return np.array(rows)


def outline_with_regionprops(masks):
    """Only the first four features: area, perimeter, circularity and shape factor."""
    from skimage import measure

    regions = [measure.regionprops(mask.view(np.uint8))[0] for mask in masks]
    return _outline(*np.array([(region.area, region.perimeter_crofton) for region in regions]).T)


def _outline(area, perimeter):
    factor = perimeter**2 / area
    return np.stack([area, perimeter, 1 - 4 * np.pi / factor, factor], axis=-1)


def shape_with_opencv(images, masks):
    """All nine, within the region's bounding box. Any darkest pixel serves for the shift."""
    rows = []
    for image, mask in zip(images, masks.view(np.uint8), strict=True):
        left, top, width, height = cv2.boundingRect(mask)
        box = np.s_[top : top + height, left : left + width]
        region = cv2.copyMakeBorder(mask[box], 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        moments, inner = cv2.moments(region, True), region[1:-1, 1:-1]
        area = moments["m00"]
        before = region[1:-1, :-2], region[:-2, 1:-1], region[:-2, :-2], region[:-2, 2:]
        entries = [np.count_nonzero(inner > neighbour) for neighbour in before]
        perimeter = np.pi / 4 * (sum(entries[:2]) + sum(entries[2:]) / 2**0.5)
        corner = np.array([left - 1, top - 1])
        centre = np.array([moments["m10"], moments["m01"]]) / area + corner
        points = cv2.findNonZero(region - cv2.erode(region, _CROSS)).reshape(-1, 2) + corner
        offsets = points - centre
        lengths = np.hypot(*offsets.T)
        shares = lengths / lengths.max()
        p = np.bincount(np.minimum(shares * 100 + 1e-9, 99).astype(int)) / len(shares)
        radial = shares.mean(), shares.std(), -(p[p > 0] @ np.log2(p[p > 0]))
        shift = np.hypot(*(cv2.minMaxLoc(image[box], mask[box])[2] + corner + 1 - centre)) / area
        far = points + np.rint(offsets * (10 / lengths[:, None])).astype(int)
        x, y = np.clip(far, 0, np.array(image.shape[::-1]) - 1).T
        gradient = image[points[:, 1], points[:, 0]].mean() - image[y, x].mean()
        rows.append([*_outline(area, perimeter), *radial, shift, gradient])
    return np.array(rows)

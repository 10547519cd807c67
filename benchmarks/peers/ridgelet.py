"""The ridgelet transform from OpenCV's rotations and PyWavelets."""

from functools import partial

import cv2
import numpy as np
import pywt


def with_rotations(images, bins, length, angles=180):
    """In uint8, the fastest type. A rotation gives two projections: its columns and its rows."""
    _, height, width = images.shape
    centre, half = ((width - 1) / 2, (height - 1) / 2), angles // 2
    matrices = [cv2.getRotationMatrix2D(centre, -180 * i / angles, 1) for i in range(half)]
    for matrix in matrices:
        matrix[:, 2] += (bins - width) / 2, (bins - height) / 2
    add_up = partial(cv2.reduce, rtype=cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    turned = np.empty((bins, bins), np.uint8)
    projections = np.zeros((len(images), angles, length), np.float32)
    for image, own in zip(images, projections, strict=True):
        for index, matrix in enumerate(matrices):
            cv2.warpAffine(image, matrix, (bins, bins), turned)
            own[index, :bins] = add_up(turned, 0)[0]
            own[index + half, :bins] = add_up(turned, 1)[::-1, 0]
    return np.concatenate(pywt.wavedec(projections, "db4", "periodization", 3), axis=-1)

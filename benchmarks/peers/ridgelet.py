"""The ridgelet transform from OpenCV's rotations and PyWavelets."""

import cv2
import numpy as np
import pywt


def with_rotations(images, bins, length, angles=180):
    """In float32, OpenCV's fastest. A rotation gives two projections: its columns and its rows."""
    _, height, width = images.shape
    centre, half = ((width - 1) / 2, (height - 1) / 2), angles // 2
    matrices = [cv2.getRotationMatrix2D(centre, -180 * i / angles, 1) for i in range(half)]
    for matrix in matrices:
        matrix[:, 2] += (bins - width) / 2, (bins - height) / 2
    turned, ones = np.empty((bins, bins), np.float32), np.ones(bins, np.float32)
    projections = np.zeros((len(images), angles, length), np.float32)
    for image, own in zip(images.astype(np.float32), projections, strict=True):
        for index, matrix in enumerate(matrices):
            cv2.warpAffine(image, matrix, (bins, bins), turned)
            own[index, :bins], own[index + half, :bins] = ones @ turned, (turned @ ones)[::-1]
    return np.concatenate(pywt.wavedec(projections, "db4", "periodization", 3), axis=-1)

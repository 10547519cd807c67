"""Outlines as masks and circles. Points are (N, 2) arrays of (row, column)."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from fuzzymammo_kernels.runtime.compile import Array


def enclosing_circle(points: Array) -> tuple[tuple[float, float], float]:
    """The middle of the points' bounding box, and the distance from there to the farthest."""
    rows, columns = points.T
    row, column = (rows.min() + rows.max()) / 2, (columns.min() + columns.max()) / 2
    farthest = np.sqrt(((rows - row) ** 2 + (columns - column) ** 2).max())
    return (float(row), float(column)), max(float(farthest), 0.5)


def fill(outlines: Iterable[Array], shape: tuple[int, int]) -> Array:
    """The pixels on or inside any of the closed outlines. What leaves the film is cut off."""
    picture = Image.new("L", shape[::-1])
    draw = ImageDraw.Draw(picture)
    for points in outlines:
        corners = np.rint(points[:, ::-1]).astype(int).ravel().tolist()
        draw.line(corners + corners[:2], fill=1)
        if len(points) > 2:
            draw.polygon(corners, fill=1)
    return np.asarray(picture).astype(bool)

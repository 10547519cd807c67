"""Two searches: over all gently turning paths, and over a family of arcs."""

import math

import numpy as np

from ..runtime.compile import Array, serial, unsigned

_LONGEST_STEP = 3
_ARC_POINTS = 24


@serial
def best_path(rewards: Array, stiffness: float) -> Array:
    """A column for each row, with the most reward less `stiffness` times each squared step."""
    rows, columns = rewards.shape
    worth = np.empty((rows, columns + 2 * _LONGEST_STEP), np.float32)
    worth[:] = -np.inf
    for row in range(rows):
        own = worth[row, _LONGEST_STEP:]
        for jump in range(-_LONGEST_STEP, _LONGEST_STEP + 1 if row else -_LONGEST_STEP):
            before, cost = worth[row - 1, _LONGEST_STEP + jump :], np.float32(stiffness * jump**2)
            for column in range(columns):
                own[column] = max(own[column], before[column] - cost)
        for column in range(columns):
            own[column] = rewards[row, column] + (own[column] if row else 0)

    path, at = np.empty(rows, np.int64), int(np.argmax(worth[-1]))
    for row in range(rows - 1, -1, -1):
        path[row], after, best = at - _LONGEST_STEP, at, -np.inf
        for candidate in range(after - _LONGEST_STEP, after + _LONGEST_STEP + 1):
            value = worth[row - 1, candidate] - stiffness * (candidate - after) ** 2
            if value > best:
                at, best = candidate, value
    return path


@serial
def score_arcs(field: Array, arcs: Array, scores: Array) -> None:
    """Integrate a vector field's outward part, less its sideways part, along each arc.

    `field` is (rows, columns, 2), as (x, y). An arc (top, wall, bulge) is the parabola from column
    `top` of the first row to row `wall` of the first column, whose middle lies `bulge` times its
    length farther from the corner than the straight line's.
    """
    rows, columns, _ = field.shape
    for index in range(len(arcs)):
        top, wall, bulge = arcs[index, 0], arcs[index, 1], arcs[index, 2]
        score = 0.0
        for point in range(_ARC_POINTS):
            t = (point + 0.5) / _ARC_POINTS
            lift, turn = 4 * bulge * t * (1 - t), 4 * bulge * (1 - 2 * t)
            x, y = top * (1 - t) + wall * lift, wall * t + top * lift
            along_x, along_y = wall * turn - top, top * turn + wall
            if 0 <= x < columns - 0.5 and 0 <= y < rows - 0.5:
                row, column = unsigned(math.floor(y + 0.5)), unsigned(math.floor(x + 0.5))
                u, v = field[row, column, 0], field[row, column, 1]
                score += u * along_y - v * along_x - abs(u * along_x + v * along_y)
        scores[index] = score / _ARC_POINTS

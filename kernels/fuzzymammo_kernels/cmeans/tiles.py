"""The steps of a c-means round on the CPU, each for one tile of samples."""

import numpy as np

from ..runtime.compile import Array, routine, step, unsigned
from ..runtime.lanewise import Lanes, minimum, multiply_add, select
from ..runtime.vectors import convert, join, load, prefetch, splat, store
from .formulas import (
    PENALTY,
    PULL,
    PULL_DISTANCE,
    SCALE_ABOVE,
    SCALE_BELOW,
    TILE,
    Rule,
    closeness,
    degree_of,
    fuzzy_pull,
    possibilistic_terms,
)

QUARTERS = 4
LANES = TILE // QUARTERS  # A whole tile at once would spill AVX2's registers.
WIDE = 16  # For the weights, whose chains of exp and log would leave fewer lanes waiting.
_CACHED_FEATURES = 32  # So much of a tile stays in the first-level cache while all sums pass by.
_USUAL = Rule(2.0)[:-1]
# Rows of a tile's notes.
WEIGHT, LABEL, SHARE = range(3)
NOTES = 3


@routine
def gather(samples: Array, first: int, origin: Array, unit: float, tile: Array) -> None:
    """Transpose the next samples into `tile`, (quarters, features, lanes).

    The last sample fills any lanes left.
    """
    last, features = len(samples) - 1, len(origin)
    for at in range(0, TILE, 4):
        a, b = samples[min(first + at, last)], samples[min(first + at + 1, last)]
        c, d = samples[min(first + at + 2, last)], samples[min(first + at + 3, last)]
        quarter = tile[at // LANES]
        for feature in range(features):
            low = join(load(a, feature, 1), load(b, feature, 1))
            four = convert(join(low, join(load(c, feature, 1), load(d, feature, 1))), np.float64)
            store(quarter, feature * LANES + at % LANES, (four - origin[unsigned(feature)]) * unit)
    for at in range((first + TILE) * features, (first + 2 * TILE) * features, 8):
        prefetch(samples, at)


@step
def _plus_square(so_far: Lanes, gap: Lanes) -> Lanes:
    return multiply_add(gap, gap, so_far)


@routine
def measure(tile: Array, centers: Array, distances: Array) -> None:
    """Four centres share each load. Past the last centre, it is measured again."""
    last = len(centers) - 1
    for at in range(0, TILE, LANES):
        quarter = tile[at // LANES]
        for first in range(0, len(centers), 4):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a = b = c = d = splat(0.0, LANES)
            for feature in range(len(quarter)):
                values, column = load(quarter, feature * LANES, LANES), unsigned(feature)
                a = _plus_square(a, values - centers[unsigned(first), column])
                b = _plus_square(b, values - centers[unsigned(second), column])
                c = _plus_square(c, values - centers[unsigned(third), column])
                d = _plus_square(d, values - centers[unsigned(fourth), column])
            store(distances, first * TILE + at, a)
            store(distances, second * TILE + at, b)
            store(distances, third * TILE + at, c)
            store(distances, fourth * TILE + at, d)


@routine
def compare(distances: Array, rule: Rule, notes: Array, near: Array) -> None:
    """Fill `near`, whose product with the notes' share is the membership."""
    for at in range(0, TILE, LANES):
        nearest, label = load(distances, at, LANES), splat(0.0, LANES)
        for cluster in range(1, len(distances)):
            distance = load(distances, cluster * TILE + at, LANES)
            label = select(distance < nearest, float(cluster), label)
            nearest = minimum(distance, nearest)
        whole = splat(0.0, LANES)
        for cluster in range(len(distances)):
            own = closeness(load(distances, cluster * TILE + at, LANES), nearest, rule)
            store(near, cluster * TILE + at, own)
            whole += own
        store(notes, LABEL * TILE + at, label)
        store(notes, SHARE * TILE + at, 1.0 / whole)


@step
def _note(notes: Array, row: int, at: int) -> Lanes:
    return load(notes, row * TILE + at, WIDE)


@step
def _add(totals: Array, which: int, terms: Lanes) -> None:
    store(totals, which * WIDE, load(totals, which * WIDE, WIDE) + terms)


@step
def _weigh_cluster(
    distances: Array, near: Array, scale: float, rule: Rule, notes: Array, totals: Array
) -> None:
    """Turn one cluster's `near` into pulls, and add to its `totals`, (TOTALS, lanes)."""
    for at in range(0, TILE, WIDE):
        weight, distance = _note(notes, WEIGHT, at), load(distances, at, WIDE)
        pull = fuzzy_pull(load(near, at, WIDE) * _note(notes, SHARE, at), rule)
        if rule.b > 0.0:
            more, penalty, above, below = possibilistic_terms(distance, scale, rule)
            pull += more
            _add(totals, PENALTY, weight * penalty)
            _add(totals, SCALE_ABOVE, weight * above)
            _add(totals, SCALE_BELOW, weight * below)
        pull *= weight
        _add(totals, PULL, pull)
        _add(totals, PULL_DISTANCE, pull * distance)
        store(near, at, pull)


@routine
def weigh(
    distances: Array, near: Array, scales: Array, rule: Rule, notes: Array, totals: Array
) -> None:
    if rule[:-1] == _USUAL:  # With constants for exponents, the formulas fold to a few products.
        usual = Rule(2.0, 1.0, 0.0, 2.0, 1.0, 0.0, rule.gain)
        for at in range(len(near)):
            _weigh_cluster(distances[at], near[at], scales[at], usual, notes, totals[at])
        return
    for at in range(len(near)):
        _weigh_cluster(distances[at], near[at], scales[at], rule, notes, totals[at])


@routine
def add_pulled(tile: Array, pulls: Array, pulled: Array) -> None:
    """Add each pull times its sample to `pulled`, (clusters, features, lanes)."""
    features = tile.shape[1]
    for start in range(0, features, _CACHED_FEATURES):
        for cluster in range(len(pulls)):
            own, sums = pulls[cluster], pulled[cluster]
            a, b = load(own, 0, LANES), load(own, LANES, LANES)
            c, d = load(own, 2 * LANES, LANES), load(own, 3 * LANES, LANES)
            for feature in range(start, min(features, start + _CACHED_FEATURES)):
                at = feature * LANES
                so_far = multiply_add(a, load(tile[0], at, LANES), load(sums, at, LANES))
                so_far = multiply_add(b, load(tile[1], at, LANES), so_far)
                so_far = multiply_add(c, load(tile[2], at, LANES), so_far)
                store(sums, at, multiply_add(d, load(tile[3], at, LANES), so_far))


@routine
def write_degrees(
    which: int, distances: Array, near: Array, scales: Array, rule: Rule, notes: Array, out: Array
) -> None:
    for cluster in range(len(near)):
        for at in range(0, TILE, LANES):
            place = cluster * TILE + at
            membership = load(near, place, LANES) * load(notes[SHARE], at, LANES)
            distance = load(distances, place, LANES)
            store(near, place, degree_of(which, membership, distance, scales[cluster], rule))
    for lane in range(len(out)):
        for cluster in range(len(near)):
            out[unsigned(lane), unsigned(cluster)] = near[unsigned(cluster), unsigned(lane)]

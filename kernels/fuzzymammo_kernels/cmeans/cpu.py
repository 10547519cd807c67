"""A c-means round on the CPU: distances, degrees and sums, fused over tiles of samples.

Samples are read as ``(x - origin) * unit`` and centres come in those coordinates, so data of any
offset or magnitude keep their digits. Nothing grows with samples times clusters.
"""

import numpy as np

from ..runtime.compile import Array, read_only, routine, serial, step, unsigned
from ..runtime.lanewise import Lanes, minimum, multiply_add, select
from ..runtime.parallel import Parallel
from ..runtime.vectors import convert, join, load, prefetch, splat, store, total
from .formulas import (
    PENALTY,
    PULL,
    PULL_DISTANCE,
    SCALE_ABOVE,
    SCALE_BELOW,
    TILE,
    TOTALS,
    Rule,
    as_rule,
    closeness,
    degree_of,
    fuzzy_pull,
    parts_for,
    possibilistic_terms,
    with_gain,
)

_QUARTERS = 4
_LANES = TILE // _QUARTERS  # A whole tile at once would spill AVX2's registers.
_WIDE = 16  # For the weights, whose chains of exp and log would leave fewer lanes waiting.
_CACHED_FEATURES = 32  # So much of a tile stays in the first-level cache while all sums pass by.
_MOST_PARTS = 256
_USUAL = Rule(2.0)[:-1]
# Rows of a tile's notes.
_WEIGHT, _LABEL, _SHARE = range(3)
_NOTES = 3


@routine
def _gather(samples: Array, first: int, origin: Array, unit: float, tile: Array) -> None:
    """Transpose the next samples into `tile`, (quarters, features, lanes).

    The last sample fills any lanes left.
    """
    last, features = len(samples) - 1, len(origin)
    for at in range(0, TILE, 4):
        a, b = samples[min(first + at, last)], samples[min(first + at + 1, last)]
        c, d = samples[min(first + at + 2, last)], samples[min(first + at + 3, last)]
        quarter = tile[at // _LANES]
        for feature in range(features):
            low = join(load(a, feature, 1), load(b, feature, 1))
            four = convert(join(low, join(load(c, feature, 1), load(d, feature, 1))), np.float64)
            store(
                quarter, feature * _LANES + at % _LANES, (four - origin[unsigned(feature)]) * unit
            )
    for at in range((first + TILE) * features, (first + 2 * TILE) * features, 8):
        prefetch(samples, at)


@step
def _plus_square(so_far: Lanes, gap: Lanes) -> Lanes:
    return multiply_add(gap, gap, so_far)


@routine
def _measure(tile: Array, centers: Array, distances: Array) -> None:
    """Four centres share each load. Past the last centre, it is measured again."""
    last = len(centers) - 1
    for at in range(0, TILE, _LANES):
        quarter = tile[at // _LANES]
        for first in range(0, len(centers), 4):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a = b = c = d = splat(0.0, _LANES)
            for feature in range(len(quarter)):
                values, column = load(quarter, feature * _LANES, _LANES), unsigned(feature)
                a = _plus_square(a, values - centers[unsigned(first), column])
                b = _plus_square(b, values - centers[unsigned(second), column])
                c = _plus_square(c, values - centers[unsigned(third), column])
                d = _plus_square(d, values - centers[unsigned(fourth), column])
            store(distances, first * TILE + at, a)
            store(distances, second * TILE + at, b)
            store(distances, third * TILE + at, c)
            store(distances, fourth * TILE + at, d)


@routine
def _compare(distances: Array, rule: Rule, notes: Array, near: Array) -> None:
    """Fill `near`, whose product with the notes' share is the membership."""
    for at in range(0, TILE, _LANES):
        nearest, label = load(distances, at, _LANES), splat(0.0, _LANES)
        for cluster in range(1, len(distances)):
            distance = load(distances, cluster * TILE + at, _LANES)
            label = select(distance < nearest, float(cluster), label)
            nearest = minimum(distance, nearest)
        whole = splat(0.0, _LANES)
        for cluster in range(len(distances)):
            own = closeness(load(distances, cluster * TILE + at, _LANES), nearest, rule)
            store(near, cluster * TILE + at, own)
            whole += own
        store(notes, _LABEL * TILE + at, label)
        store(notes, _SHARE * TILE + at, 1.0 / whole)


@step
def _note(notes: Array, row: int, at: int) -> Lanes:
    return load(notes, row * TILE + at, _WIDE)


@step
def _add(totals: Array, which: int, terms: Lanes) -> None:
    store(totals, which * _WIDE, load(totals, which * _WIDE, _WIDE) + terms)


@step
def _weigh_cluster(
    distances: Array, near: Array, scale: float, rule: Rule, notes: Array, totals: Array
) -> None:
    """Turn one cluster's `near` into pulls, and add to its `totals`, (TOTALS, lanes)."""
    for at in range(0, TILE, _WIDE):
        weight, distance = _note(notes, _WEIGHT, at), load(distances, at, _WIDE)
        pull = fuzzy_pull(load(near, at, _WIDE) * _note(notes, _SHARE, at), rule)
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
def _weigh(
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
def _add_pulled(tile: Array, pulls: Array, pulled: Array) -> None:
    """Add each pull times its sample to `pulled`, (clusters, features, lanes)."""
    features = tile.shape[1]
    for start in range(0, features, _CACHED_FEATURES):
        for cluster in range(len(pulls)):
            own, sums = pulls[cluster], pulled[cluster]
            a, b = load(own, 0, _LANES), load(own, _LANES, _LANES)
            c, d = load(own, 2 * _LANES, _LANES), load(own, 3 * _LANES, _LANES)
            for feature in range(start, min(features, start + _CACHED_FEATURES)):
                at = feature * _LANES
                so_far = multiply_add(a, load(tile[0], at, _LANES), load(sums, at, _LANES))
                so_far = multiply_add(b, load(tile[1], at, _LANES), so_far)
                so_far = multiply_add(c, load(tile[2], at, _LANES), so_far)
                store(sums, at, multiply_add(d, load(tile[3], at, _LANES), so_far))


@routine
def _write_degrees(
    which: int, distances: Array, near: Array, scales: Array, rule: Rule, notes: Array, out: Array
) -> None:
    for cluster in range(len(near)):
        for at in range(0, TILE, _LANES):
            place = cluster * TILE + at
            membership = load(near, place, _LANES) * load(notes[_SHARE], at, _LANES)
            distance = load(distances, place, _LANES)
            store(near, place, degree_of(which, membership, distance, scales[cluster], rule))
    for lane in range(len(out)):
        for cluster in range(len(near)):
            out[unsigned(lane), unsigned(cluster)] = near[unsigned(cluster), unsigned(lane)]


@Parallel
def _sweep(
    thread: int,
    threads: int,
    samples: Array,
    weights: Array,
    origin: Array,
    unit: float,
    centers: Array,
    scales: Array,
    rule_values: Array,
    sums: Array,
    labels: Array,
    which: int,
    degrees: Array,
) -> None:
    rule, parts, (clusters, features) = as_rule(rule_values), len(sums), centers.shape
    tile, notes = np.empty((_QUARTERS, features, _LANES)), np.empty((_NOTES, TILE))
    distances, near = np.empty((clusters, TILE)), np.empty((clusters, TILE))
    pulled, totals = np.empty((clusters, features, _LANES)), np.empty((clusters, TOTALS, _WIDE))
    tiles = -(-len(samples) // TILE)
    for part in range(parts * thread // threads, parts * (thread + 1) // threads):
        pulled.fill(0.0)
        totals.fill(0.0)
        for first in range(tiles * part // parts * TILE, tiles * (part + 1) // parts * TILE, TILE):
            count = min(TILE, len(samples) - first)
            _gather(samples, first, origin, unit, tile)
            _measure(tile, centers, distances)
            _compare(distances, rule, notes, near)
            if len(labels):
                for lane in range(count):
                    labels[unsigned(first + lane)] = notes[_LABEL, unsigned(lane)]
            if len(degrees):
                rows = degrees[first : first + count]
                _write_degrees(which, distances, near, scales, rule, notes, rows)
                continue
            store(notes, _WEIGHT * TILE, splat(0.0, TILE))
            for lane in range(count):
                weight = weights[unsigned(first + lane)] if len(weights) else 1.0
                notes[_WEIGHT, unsigned(lane)] = weight
            _weigh(distances, near, scales, rule, notes, totals)
            _add_pulled(tile, near, pulled)
        for cluster in range(clusters):
            own = sums[part, cluster]
            for column in range(features):
                own[column] = total(load(pulled[cluster], column * _LANES, _LANES))
            for column in range(TOTALS):
                own[features + column] = total(load(totals[cluster], column * _WIDE, _WIDE))


def sweep(
    samples: Array,
    weights: Array,
    origin: Array,
    unit: float,
    centers: Array,
    scales: Array,
    rule: Array,
    labels: Array,
    which: int,
    degrees: Array,
) -> Array:
    """Each cluster's sums, (clusters, features + TOTALS), or else its `degrees`.

    `samples` is contiguous. Empty `weights` are all 1. `labels` and `degrees` are filled unless
    they are empty.
    """
    clusters, features = centers.shape
    parts = parts_for(len(samples), clusters, features, _MOST_PARTS)
    sums = np.empty((parts, clusters, features + TOTALS))
    inputs = read_only(samples), weights, origin, unit, centers, scales, rule
    seconds = 1.5e-10 * len(samples) * clusters * (features + 8)
    _sweep(*inputs, sums, labels, which, degrees, tasks=parts, seconds=seconds)
    return sums[0] if parts == 1 else sums.sum(axis=0)


@serial
def move_centers(sums: Array, centers: Array) -> float:
    """Move each centre to its weighted mean, and return the longest move.

    A centre that nothing pulls stays, and the result is then infinite.
    """
    clusters, features = centers.shape
    longest = 0.0
    for cluster in range(clusters):
        pull, moved = sums[cluster, features + PULL], 0.0
        if not pull > 1e-280:
            longest = np.inf
            continue
        for feature in range(features):
            mean = sums[cluster, feature] / pull
            moved += (mean - centers[cluster, feature]) ** 2
            centers[cluster, feature] = mean
        longest = max(longest, moved)
    return np.sqrt(longest)


_one_share = _sweep.serial


@serial
def cmeans_round(
    samples: Array,
    weights: Array,
    centers: Array,
    scales: Array,
    rule: tuple[float, float, float, float, float],
    labels: Array,
) -> float:
    """Move `centers` by one round, and return the longest move.

    Parameters
    ----------
    samples : (samples, features) C-contiguous array
    weights : (samples,) float64 array, or an empty one for equal weights
    centers : (clusters, features) C-contiguous float64 array
        A centre that nothing pulls stays where it is, and the result is then infinite.
    scales : (clusters,) float64 array
        Each cluster's gamma, which matters only if b > 0.
    rule : (m, a, b, eta, alpha), all floats
        `alpha` is Yager's exponent; 1 is not intuitionistic. FCM is ``(m, 1., 0., 2., 1.)``.
    labels : (samples,) integer array, or an empty one
        Gets each sample's nearest centre, before the move.
    """
    clusters, features = centers.shape
    origin, sums = np.empty(features), np.empty((1, clusters, features + TOTALS))
    shifted = np.empty((clusters, features))
    for feature in range(features):
        origin[feature] = centers[0, feature]
        for cluster in range(clusters):
            shifted[cluster, feature] = centers[cluster, feature] - origin[feature]
    m, a, b, eta, alpha = rule
    values, unused = np.array(with_gain(Rule(m, a, b, eta, alpha, 0.0, 1.0), clusters)), sums[0, :0]
    _one_share(
        0, 1, samples, weights, origin, 1.0, shifted, scales, values, sums, labels, 0, unused
    )
    longest = move_centers(sums[0], shifted)
    for cluster in range(clusters):
        for feature in range(features):
            centers[cluster, feature] = shifted[cluster, feature] + origin[feature]
    return longest

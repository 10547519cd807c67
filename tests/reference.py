"""The definitions, written as plainly as possible. Nothing here imports the packages under test."""

import itertools
import math
import statistics
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from scipy.special import eval_jacobi


def grey_levels(image, levels, low, high):
    """Exact for integers; floats follow the formula in float64."""
    exact = image.dtype.kind != "f" and low == int(low) and high == int(high)
    number = int if exact else float

    def level(value):
        scaled = (number(value) - number(low)) * levels
        share = Fraction(scaled, int(high) - int(low)) if exact else scaled / (high - low)
        return min(max(math.floor(share), 0), levels - 1)

    return np.array([level(value) for value in image.flat]).reshape(image.shape)


def hanman_window(
    pixels, levels=256, reference="mean", include_empty=False, complement="sugeno", s=0.5
):
    pixels = [int(pixel) for pixel in pixels]
    if not pixels:
        return np.zeros(5)
    counts = Counter(pixels)
    centre = {
        "mean": Fraction(sum(pixels), len(pixels)),
        "max": Fraction(max(pixels)),
        "median": Fraction(statistics.median(pixels)),
    }[reference]
    present = range(levels) if include_empty else sorted(counts)
    g = np.array([level / (levels - 1) for level in present])
    p = np.array([counts[level] / len(pixels) for level in present])
    deviation = np.array([float((level - centre) / (levels - 1)) for level in present])
    t = np.zeros_like(g)
    if len(counts) > 1:
        fuzzifier = np.sum(p * deviation**4) / np.sum(p * deviation**2)
        t = deviation**2 / (2 * fuzzifier)
    mu, not_mu = np.exp(-t), -np.expm1(-t)
    nu = not_mu / (1 + s * mu) if complement == "sugeno" else (-np.expm1(-s * t)) ** (1 / s)
    return np.sum(
        [
            mu * np.exp(-((g * mu) ** p)) + not_mu * np.exp(-((g * not_mu) ** p)),
            mu * np.exp(-((g * mu) ** p)) + nu * np.exp(-(((1 - g) * nu) ** p)),
            mu * np.exp(-p * mu) + nu * np.exp(-p * nu),
            g * (mu**p + nu**p),
            g * p * (mu + nu),
        ],
        axis=1,
    )


def hanman_features(image, window=63, step=None, mask=None, **options):
    step = step or window
    mask = np.ones(image.shape, bool) if mask is None else mask
    tops, lefts = (range(0, side - window + 1, step) for side in image.shape)
    out = np.empty((5, len(tops), len(lefts)))
    for (row, top), (column, left) in itertools.product(enumerate(tops), enumerate(lefts)):
        area = np.s_[top : top + window, left : left + window]
        out[:, row, column] = hanman_window(image[area][mask[area]], **options)
    return out


def scale(train, rows):
    low, span = train.min(axis=0), np.ptp(train, axis=0)
    return np.where(span > 0, (rows - low) / np.where(span > 0, span, 1), 0.0)


def pair_scores(samples, query, q):
    """H for every pair i < k, and infinity elsewhere. A lone sample pairs with itself."""
    closeness = 1 - np.minimum(np.abs(samples - query), 1)
    larger = np.maximum(closeness[:, None], closeness[None])
    smaller = np.minimum(closeness[:, None], closeness[None])
    ratio = smaller / np.where(larger > 0, larger, 1)
    error = np.maximum(0, 1 - larger * (1 + ratio**q) ** (1 / q))
    scores = np.sum(error * np.exp(-np.exp(-error) * error), axis=-1)
    if len(samples) > 1:
        scores[np.tril_indices(len(samples))] = np.inf
    return scores


def class_scores(train, labels, queries, q=22.0):
    samples, queries = scale(train, train), scale(train, queries)
    return np.array(
        [
            [pair_scores(samples[labels == label], query, q).min() for label in np.unique(labels)]
            for query in queries
        ]
    )


def pairs_at(image, offset, mask=None):
    """The levels of every pair, as (first, second)."""
    inside = np.ones(image.shape, bool) if mask is None else mask
    return [
        (int(image[row, column]), int(image[other]))
        for row, column in np.argwhere(inside)
        if 0 <= row + offset[0] < image.shape[0]
        and 0 <= column + offset[1] < image.shape[1]
        and inside[other := (row + offset[0], column + offset[1])]
    ]


def _entropy(shares):
    return -sum(share * math.log2(share) for share in shares)


def glcm_features(pairs, levels):
    """The IBSI definitions by name, term by term, on the non-zero cells of the symmetric matrix."""
    if not pairs:
        return defaultdict(lambda: math.nan)
    cells = Counter((a + 1, b + 1) for pair in pairs for a, b in (pair, pair[::-1]))
    i, j = np.array(list(cells), float).T
    p = np.array(list(cells.values())) / (2 * len(pairs))

    def distribution(values):
        found, where = np.unique(values, return_inverse=True)
        return found, np.bincount(where, p), where

    (_, p_i, row), (_, _, column) = distribution(i), distribution(j)
    d, s = abs(i - j), i + j
    mean = p @ i
    variance = p @ (i - mean) ** 2
    centred = s - s.min()  # Or at 16 bits, the mean's rounding would show in the third moment.
    centred -= p @ centred
    flat = len(cells) == 1
    hxy, hx = _entropy(p), _entropy(p_i)
    hxy1 = -p @ np.log2(p_i[row] * p_i[column])
    hxy2 = _entropy(np.outer(p_i, p_i).ravel()) if len(p_i) < 50 else 2 * hx
    return {
        "joint_maximum": p.max(),
        "joint_average": mean,
        "joint_variance": variance,
        "joint_entropy": hxy,
        "difference_average": p @ d,
        "difference_variance": p @ (d - p @ d) ** 2,
        "difference_entropy": _entropy(distribution(d)[1]),
        "sum_average": p @ s,
        "sum_variance": p @ (s - p @ s) ** 2,
        "sum_entropy": _entropy(distribution(s)[1]),
        "angular_second_moment": p @ p,
        "contrast": p @ d**2,
        "dissimilarity": p @ d,
        "inverse_difference": p @ (1 / (1 + d)),
        "normalised_inverse_difference": p @ (1 / (1 + d / levels)),
        "inverse_difference_moment": p @ (1 / (1 + d**2)),
        "normalised_inverse_difference_moment": p @ (1 / (1 + d**2 / levels**2)),
        "inverse_variance": p[d > 0] @ (1 / d[d > 0] ** 2),
        "correlation": 1 if flat else p @ ((i - mean) * (j - mean)) / variance,
        "autocorrelation": p @ (i * j),
        "cluster_tendency": p @ centred**2,
        "cluster_shade": p @ centred**3,
        "cluster_prominence": p @ centred**4,
        "information_correlation_1": 0 if flat else (hxy - hxy1) / hx,
        "information_correlation_2": math.sqrt(1 - math.exp(-2 * max(0, round(hxy2 - hxy, 13)))),
    }


def maximal_correlation(pairs):
    """The root of the second eigenvalue of Haralick's Q."""
    if not pairs:
        return math.nan
    present, numbers = np.unique(pairs, return_inverse=True)
    p = np.zeros((len(present),) * 2)
    np.add.at(p, tuple(numbers.reshape(-1, 2).T), 1)
    p += p.T
    q = (p / p.sum(axis=1, keepdims=True)) @ (p / p.sum(axis=0)).T
    return 1.0 if len(p) == 1 else math.sqrt(abs(np.sort(np.linalg.eigvals(q).real)[-2]))


def texture_maps(image, window, names, offsets, levels, mask=None):
    mask = np.ones(image.shape, bool) if mask is None else mask
    out = np.full((len(names), *image.shape), np.nan)
    for row, column in np.argwhere(mask):
        area = tuple(slice(max(0, at - window // 2), at + window // 2 + 1) for at in (row, column))
        found = filter(None, (pairs_at(image[area], offset, mask[area]) for offset in offsets))
        if each := [glcm_features(pairs, levels) for pairs in found]:
            out[:, row, column] = [np.mean([values[name] for values in each]) for name in names]
    return out


def radial(n, m, r, pseudo):
    """The factorial sum, in exact arithmetic, where it loses no digits."""
    f, r = math.factorial, Fraction(r)
    if pseudo:
        terms = [
            ((-1) ** s * f(2 * n + 1 - s) // (f(s) * f(n - m - s) * f(n + m + 1 - s)), n - s)
            for s in range(n - m + 1)
        ]
    else:
        half = (n - m) // 2
        terms = [
            ((-1) ** s * f(n - s) // (f(s) * f(half - s) * f(half + m - s)), n - 2 * s)
            for s in range(half + 1)
        ]
    return float(sum(coefficient * r**power for coefficient, power in terms))


def moment_basis(shape, order, pseudo):
    """Each (n, m), and its R exp(i m theta) on the pixels, by SciPy's Jacobi polynomials."""
    (height, width), side = shape, min(shape)
    up, across = height - 1 - 2 * np.arange(height)[:, None], 2 * np.arange(width) + 1 - width
    inside = across**2 + up**2 <= side**2
    r, theta = np.hypot(across, up) / side * inside, np.arctan2(up, across)
    for n in range(order + 1):
        for m in range(n + 1):
            if pseudo or (n - m) % 2 == 0:
                k, alpha, u = (n - m, 2 * m + 1, r) if pseudo else ((n - m) // 2, m, r * r)
                polynomial = (-1) ** k * r**m * eval_jacobi(k, alpha, 0, 1 - 2 * u)
                yield (n, m), inside * polynomial * np.exp(1j * m * theta)


def moments(image, order, pseudo):
    return np.array(
        [
            (n + 1) / np.pi * (2 / min(image.shape)) ** 2 * np.sum(image * function.conj())
            for (n, _), function in moment_basis(image.shape, order, pseudo)
        ]
    )


def cmeans_degrees(samples, centers, gamma=1.0, m=2.0, b=1.0, eta=2.0):
    """Squared distances, memberships and typicalities. No sample may sit on a centre."""
    squares = ((samples[:, None] - centers) ** 2).sum(axis=2)
    ratios = (squares[:, :, None] / squares[:, None, :]) ** (1 / (m - 1))
    return squares, 1 / ratios.sum(axis=2), 1 / (1 + (b * squares / gamma) ** (1 / (eta - 1)))


def lift(x, generator=None, alpha=0.85):
    if generator == "sugeno":
        return 1 - (1 - x) / (1 + alpha * x)
    return x if generator is None else 1 - (1 - x**alpha) ** (1 / alpha)


def cmeans(samples, start, rounds, weights=None, *, m=2.0, a=1.0, b=0.0, eta=2.0, **more):
    """The centres, gamma and the objective."""
    update_scale = more.pop("update_scale", False)
    weights = np.ones(len(samples)) if weights is None else weights
    centers, gamma, w = np.array(start, float), 1.0, weights[:, None]
    if b > 0:
        centers = cmeans(samples, start, rounds, weights, m=m)[0]
        squares, u, _ = cmeans_degrees(samples, centers, m=m)
        gamma = (w * u**m * squares).sum(axis=0) / (w * u**m).sum(axis=0)
    for done in range(rounds + 1):
        squares, u, t = cmeans_degrees(samples, centers, gamma, m, b, eta)
        pull = w * (a * lift(u, **more) ** m + b * lift(t, **more) ** eta)
        if done == rounds:
            break
        centers = pull.T @ samples / pull.sum(axis=0)[:, None]
        if update_scale:
            gamma = (w * lift(t, **more) ** eta * squares).sum(axis=0) / (w * t**eta).sum(axis=0)
    penalty = (gamma * w * (1 - lift(t, **more)) ** eta).sum() if b > 0 else 0
    return centers, gamma, (pull * squares).sum() + penalty


def adaptive_median(image, max_size):
    most = max_size // 2
    padded, out = np.pad(image, most, mode="edge"), image.copy()
    for (y, x), pixel in np.ndenumerate(image):
        for r in range(1, most + 1):
            window = np.sort(padded[y + most - r :, x + most - r :][: 2 * r + 1, : 2 * r + 1], None)
            out[y, x] = median = window[len(window) // 2]
            if window[0] < median < window[-1]:
                out[y, x] = pixel if window[0] < pixel < window[-1] else median
                break
    return out

"""The definitions, written as plainly as possible. Nothing here imports the packages under test."""

import itertools
import math
import statistics
from collections import Counter
from fractions import Fraction

import numpy as np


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

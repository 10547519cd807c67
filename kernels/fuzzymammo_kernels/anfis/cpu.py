"""ANFIS on the CPU, vectorised across samples.

`inputs` is (features + 1, samples), as `as_inputs` makes it. `premises` is (3, rules, features):
the bells' centres, log widths and log slopes.
"""

import math

import numpy as np

from ..runtime.compile import Array, routine, serial
from ..runtime.elementary import exp, log
from ..runtime.lanewise import maximum, multiply_add
from ..runtime.parallel import Parallel
from ..runtime.vectors import convert, load, splat, store, total
from .formulas import LN2, sensitivities, split_exponent, tail

_LANES = 16
_SECONDS_PER_BELL = 1.2e-9


def as_inputs(table: Array) -> Array:
    """A table's transpose above a row of ones, padded with zeros to whole vectors.

    The zeros in the last row keep the padding out of every output and sum.
    """
    count, features = table.shape
    inputs = np.zeros((features + 1, -(-count // _LANES) * _LANES))
    inputs[:-1, :count], inputs[-1, :count] = table.T, 1
    return inputs


@routine
def _fire(inputs: Array, at: int, premises: Array, slopes: Array, strengths: Array) -> None:
    """Normalised strengths, (rules, lanes), of the vector of samples that starts at `at`."""
    rules, features = slopes.shape
    strongest = splat(-np.inf, _LANES)
    for rule in range(rules):
        # Keeping the exponent apart is the log domain, for one logarithm a rule.
        product, exponent = splat(1.0, _LANES), splat(0, _LANES)
        for feature in range(features):
            x = load(inputs, feature * inputs.shape[1] + at, _LANES)
            centre, log_width = premises[0, rule, feature], premises[1, rule, feature]
            t = tail(x - centre, log_width, slopes[rule, feature])
            product, carried = split_exponent(multiply_add(product, t, product))
            exponent += carried
        log_strength = -multiply_add(convert(exponent, np.float64), LN2, log(product))
        store(strengths, rule * _LANES, log_strength)
        strongest = maximum(strongest, log_strength)
    sums = splat(0.0, _LANES)
    for rule in range(rules):
        # The floor keeps products of strengths from going subnormal, which is slow.
        strength = exp(maximum(load(strengths, rule * _LANES, _LANES) - strongest, -230.0))
        store(strengths, rule * _LANES, strength)
        sums += strength
    for rule in range(rules):
        store(strengths, rule * _LANES, load(strengths, rule * _LANES, _LANES) / sums)


@Parallel
def _fire_all(
    thread: int, threads: int, inputs: Array, premises: Array, slopes: Array, strengths: Array
) -> None:
    rules, count = strengths.shape
    own, vectors = np.empty((rules, _LANES)), count // _LANES
    for vector in range(thread * vectors // threads, (thread + 1) * vectors // threads):
        _fire(inputs, vector * _LANES, premises, slopes, own)
        for rule in range(rules):
            store(strengths, rule * count + vector * _LANES, load(own, rule * _LANES, _LANES))


def firing_strengths(inputs: Array, premises: Array) -> Array:
    """(rules, samples), summing to 1 over the rules."""
    count = inputs.shape[1]
    strengths = np.empty((premises.shape[1], count))
    _fire_all(
        inputs, premises, np.exp(premises[2]), strengths,
        tasks=count // _LANES, seconds=premises[0].size * count * _SECONDS_PER_BELL,
    )  # fmt: skip
    return strengths


@Parallel
def _sum_gradients(
    thread: int, threads: int, inputs: Array, premises: Array, pulls: Array, gradient: Array
) -> None:
    _, rules, features = premises.shape
    count = inputs.shape[1]
    for bell in range(thread, rules * features, threads):
        feature, rule = bell // rules, bell % rules
        centre, log_width = premises[0, rule, feature], premises[1, rule, feature]
        slope = math.exp(premises[2, rule, feature])
        by_centre = by_width = by_slope = splat(0.0, _LANES)
        for at in range(0, count, _LANES):
            x = load(inputs, feature * count + at, _LANES)
            pull = load(pulls, rule * count + at, _LANES)
            terms = sensitivities(x - centre, log_width, slope)
            by_centre = multiply_add(pull, terms[0], by_centre)
            by_width = multiply_add(pull, terms[1], by_width)
            by_slope = multiply_add(pull, terms[2], by_slope)
        gradient[0, rule, feature] = 2.0 * slope * total(by_centre)
        gradient[1, rule, feature] = 2.0 * slope * total(by_width)
        gradient[2, rule, feature] = -total(by_slope)


def premise_gradient(inputs: Array, premises: Array, pulls: Array) -> Array:
    """A loss's gradient by `premises`, from `pulls`, its gradient by each raw log strength."""
    gradient = np.empty_like(premises)
    _sum_gradients(
        inputs, premises, pulls, gradient,
        tasks=premises[0].size, seconds=premises[0].size * pulls.shape[1] * _SECONDS_PER_BELL,
    )  # fmt: skip
    return gradient


@Parallel
def _sum_errors(
    thread: int, threads: int, inputs: Array, population: Array, slopes: Array, misses: Array,
    errors: Array,
) -> None:  # fmt: skip
    rules, outputs, count = misses.shape
    strengths = np.empty((rules, _LANES))
    for member in range(thread, len(population), threads):
        squares = splat(0.0, _LANES)
        for at in range(0, count, _LANES):
            _fire(inputs, at, population[member], slopes[member], strengths)
            for output in range(outputs):
                error = splat(0.0, _LANES)
                for rule in range(rules):
                    miss = load(misses, (rule * outputs + output) * count + at, _LANES)
                    error = multiply_add(load(strengths, rule * _LANES, _LANES), miss, error)
                squares = multiply_add(error, error, squares)
        errors[member] = total(squares)


def squared_errors(inputs: Array, population: Array, misses: Array) -> Array:
    """The summed squared error under each set of premises in `population`.

    `misses` is each rule's output less the target, (rules, outputs, samples).
    """
    errors = np.empty(len(population))
    _sum_errors(
        inputs, population, np.exp(population[:, 2]), misses, errors,
        tasks=len(population), seconds=population[:, 0].size * inputs.shape[1] * _SECONDS_PER_BELL,
    )  # fmt: skip
    return errors


@serial
def row_products(rows: Array, top: int, start: int, stop: int) -> Array:
    """``rows[i, start:stop] * rows[j, start:stop]`` for i >= top and j <= i, in whole vectors."""
    count = len(rows)
    products = np.empty(((count - top) * (count + top + 1) // 2, stop - start))
    place = 0
    for i in range(top, count):
        for j in range(i + 1):
            for at in range(start, stop, _LANES):
                first = load(rows, i * rows.shape[1] + at, _LANES)
                store(products, place, first * load(rows, j * rows.shape[1] + at, _LANES))
                place += _LANES
    return products


@serial
def unfold(sums: Array, rules: int, terms: int) -> Array:
    """The matrix of sums of w_r x_i w_s x_j, from those with s <= r and j <= i.

    Only its blocks with s <= r are filled, which is all that a Cholesky factorisation reads.
    """
    matrix = np.zeros((rules * terms, rules * terms))
    for r in range(rules):
        for s in range(r + 1):
            block, place = sums[r * (r + 1) // 2 + s], 0
            for i in range(terms):
                for j in range(i + 1):
                    matrix[r * terms + i, s * terms + j] = block[place]
                    matrix[r * terms + j, s * terms + i] = block[place]
                    place += 1
    return matrix

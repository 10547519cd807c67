"""Rough-set analysis of a decision table, whose cells are small whole numbers.

A table is (attributes, rows). Rows that agree on a set of attributes form a block, and the
positive region is the rows whose block holds one class only.
"""

import operator
from itertools import accumulate

import numpy as np
from scipy.special import xlogy

from fuzzymammo_kernels.runtime.compile import Array

ANY = -1  # In a rule, an attribute that is not tested.


def _class_counts(blocks: Array, labels: Array, classes: int) -> Array:
    """(classes, blocks)"""
    size = blocks.max() + 1
    return np.bincount(labels * size + blocks, minlength=classes * size).reshape(classes, size)


def _undecided(blocks: Array, labels: Array, classes: int) -> Array:
    """Whether each row lies outside the positive region."""
    return (np.count_nonzero(_class_counts(blocks, labels, classes), axis=0) > 1)[blocks]


def _blocks(table: Array) -> Array:
    blocks = np.zeros(table.shape[1], np.intp)
    for values in table:
        blocks = _refined(blocks, values)
    return blocks


def _refined(blocks: Array, values: Array) -> Array:
    return np.unique(blocks * (int(values.max()) + 1) + values, return_inverse=True)[1]


def _doubt(blocks: Array, labels: Array, classes: int) -> tuple[int, float]:
    """The rows outside the positive region, and the entropy of their classes within blocks."""
    counts = _class_counts(blocks, labels, classes)
    sizes = counts.sum(axis=0)
    mixed = counts.max(axis=0) < sizes
    counts, sizes = counts[:, mixed], sizes[mixed]
    return int(sizes.sum()), round(xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum(), 9)


def find_reduct(table: Array, labels: Array, classes: int) -> tuple[Array, float]:
    """Attributes that tell the classes apart as well as all do, and their dependency degree.

    Each step adds the attribute that raises the degree most. Those made needless then go.
    Entropy breaks ties, and must be matched too: where classes overlap in every block the degree
    is 0, which no attributes at all would reach.
    """
    outside, entropy = _doubt(_blocks(table), labels, classes)

    def suffices(doubt: tuple[int, float]) -> bool:
        return doubt[0] == outside and doubt[1] < entropy + 1e-6

    chosen: list[int] = []
    rows, blocks, levels = np.arange(len(labels)), np.zeros_like(labels), int(table.max()) + 1
    doubt = _doubt(blocks, labels, classes)
    while not suffices(doubt):
        left, left_labels = table[:, rows], labels[rows]
        doubt, best = min(
            (_doubt(blocks * levels + left[attribute], left_labels, classes), attribute)
            for attribute in range(len(table))
            if attribute not in chosen
        )
        chosen.append(best)
        blocks = _refined(blocks, left[best])
        undecided = _undecided(blocks, left_labels, classes)  # The others stay decided.
        rows, blocks = rows[undecided], blocks[undecided]
    for attribute in chosen[::-1]:
        others = [other for other in chosen if other != attribute]
        if suffices(_doubt(_blocks(table[others]), labels, classes)):
            chosen = others
    return np.array(chosen, np.intp), 1 - outside / len(labels)


def _as_set(flags: Array) -> int:
    """A set of rows as the bits of one integer, so that ``&`` intersects."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def induce_rules(table: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """Conditions, (rules, attributes), and the rows of each class that meet them.

    Each block gives a rule. It sheds each condition, the last first, without which it still
    covers no row of another class. The rule of a mixed block stays as narrow as the block.
    """
    having = [[_as_set(values == value) for value in range(values.max() + 1)] for values in table]
    members = [_as_set(labels == label) for label in range(classes)]
    everyone, blocks = (1 << len(labels)) - 1, _blocks(table)
    mixed, rules = _undecided(blocks, labels, classes), {}
    for row in np.unique(blocks, return_index=True)[1]:
        conditions = table[:, row].tolist()
        meeting = [sets[value] for sets, value in zip(having, conditions, strict=True)]
        earlier = list(accumulate(meeting, operator.and_, initial=everyone))
        forbidden = everyone ^ (earlier[-1] if mixed[row] else members[labels[row]])
        covered = everyone
        for place in reversed(range(len(conditions))):
            if earlier[place] & covered & forbidden:
                covered &= meeting[place]
            else:
                conditions[place] = ANY
        rules[tuple(conditions)] = [(covered & rows).bit_count() for rows in members]
    ranked = sorted(rules, key=lambda rule: -sum(rules[rule]))
    return np.array(ranked, np.int8), np.array([rules[rule] for rule in ranked])

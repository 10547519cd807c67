"""Rules that ask for an interval of each attribute: how they are shortened, and how they vote."""

import numpy as np

from ..runtime.compile import Array, read_only, routine, step
from ..runtime.parallel import Parallel
from ..runtime.vectors import bit_count
from .cuts import interval_of

ANY = -1  # In a rule, an attribute that is not tested.
_SECONDS_PER_WORD, _SECONDS_PER_CONDITION = 1e-9, 0.1e-9


def _as_sets(values: Array, kinds: int) -> Array:
    """For each value below `kinds`, the rows that have it, as the bits of int64 words."""
    flags = np.zeros((kinds, -(-len(values) // 64) * 64), bool)
    flags[values, np.arange(len(values))] = True
    return np.packbits(flags, axis=1).view(np.int64)


@step
def _intersect(first: Array, second: Array, both: Array) -> None:
    for word in range(len(both)):
        both[word] = first[word] & second[word]


@step
def _strays(first: Array, second: Array, allowed: Array) -> bool:
    """Whether a row of both sets is not `allowed`."""
    found = 0
    for word in range(len(allowed)):
        found |= first[word] & second[word] & ~allowed[word]
    return found != 0


@Parallel
def _shorten(
    thread: int, threads: int, having: Array, members: Array, labels: Array, conditions: Array,
    votes: Array,
) -> None:  # fmt: skip
    kept, _, words = having.shape
    earlier = np.full((kept + 1, words), -1)  # The rows that meet the first so many conditions.
    for rule in range(thread, len(conditions), threads):
        asked, covered, spare = conditions[rule], np.full(words, -1), np.empty(words, np.int64)
        for place in range(kept):
            _intersect(earlier[place], having[place, asked[place]], earlier[place + 1])
        allowed = members[labels[rule]]
        if _strays(earlier[kept], covered, allowed):
            allowed = earlier[kept]
        for place in range(kept - 1, -1, -1):
            if _strays(earlier[place], covered, allowed):
                _intersect(covered, having[place, asked[place]], spare)
                covered, spare = spare, covered
            else:
                asked[place] = ANY
        for label in range(len(members)):
            for word in range(words):
                votes[rule, label] += bit_count(covered[word] & members[label, word])


def from_rows(table: Array, labels: Array, classes: int, rows: Array) -> tuple[Array, Array]:
    """The rule of each of `rows`, (rules, attributes), and the rows of each class that meet it.

    A rule starts as its row of `table`, (attributes, all rows). It sheds each condition, the last
    first, without which it still covers no row of another class. If equal rows differ in class,
    it goes on covering those alone.
    """
    members, kinds = _as_sets(labels, classes), int(table.max(initial=0)) + 1
    having = np.empty((len(table), kinds, members.shape[1]), np.int64)
    for sets, values in zip(having, table, strict=True):
        sets[:] = _as_sets(values, kinds)
    conditions, votes = table[:, rows].T.copy(), np.zeros((len(rows), classes), np.int64)
    _shorten(
        having, members, labels[rows], conditions, votes,
        tasks=len(rows), seconds=conditions.size * members.shape[1] * _SECONDS_PER_WORD,
    )  # fmt: skip
    return conditions, votes


@routine
def _count_misses(values: Array, cuts: Array, asked: Array, misses: Array) -> int:
    """By how many intervals a row misses each rule. Returns the least."""
    for rule in range(len(misses)):
        misses[rule] = 0
    for place in range(len(values)):
        interval, own = np.int8(interval_of(values[place], cuts[place])), asked[place]
        for rule in range(len(misses)):
            gap = np.int8(own[rule] - interval)
            misses[rule] += np.uint8(max(gap, np.int8(-gap)) * (own[rule] != ANY))
    least = misses[0]
    for rule in range(len(misses)):
        least = min(least, misses[rule])
    return least


@Parallel
def _vote(
    thread: int, threads: int, rows: Array, cuts: Array, asked: Array, votes: Array, found: Array
) -> None:
    misses = np.empty(len(votes), np.int32)
    for row in range(thread * len(rows) // threads, (thread + 1) * len(rows) // threads):
        least = _count_misses(rows[row], cuts, asked, misses)
        for rule in range(len(misses)):
            if misses[rule] == least:
                for label in range(votes.shape[1]):
                    found[row, label] += votes[rule, label]


def vote(rows: Array, cuts: Array, conditions: Array, votes: Array) -> Array:
    """For each row, the summed `votes` of the rules that it misses by the fewest intervals."""
    found = np.zeros((len(rows), votes.shape[1]))
    _vote(
        *(read_only(np.ascontiguousarray(table, np.float64)) for table in (rows, cuts)),
        np.array(conditions.T, np.int8, order="C"), np.array(votes, np.float64, order="C"), found,
        tasks=len(rows), seconds=len(rows) * conditions.size * _SECONDS_PER_CONDITION,
    )  # fmt: skip
    return found

"""What is classified: films, or the rows of an extracted table that stand for them."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

from ..batch import Table
from ..datasets import Film
from ..methods import Method
from ._folds import refuse_repeats

# Wraps a stage's steps, given the stage's name and their number.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

_MOST_READERS = 16  # Each holds a whole film.


class Rows(NamedTuple):
    films: list[Film]
    stored: dict[str, Array]  # By id, the features that need no film read.
    unusable: dict[str, str]  # By id, why a film was left out.
    per: str  # What a row is: "film" or "lesion".


def _lesion_rows(films: Sequence[Film], independent_films: bool) -> Iterator[Film]:
    """Each under an id of its own, and still with the others of its film."""
    seen: Counter[str] = Counter()
    for film in films:
        seen[film.id] += 1
        patient = film.patient or (film.id if independent_films else None)
        yield dataclasses.replace(film, id=f"{film.id}#{seen[film.id]}", patient=patient)


def gather(data: Iterable[Film | Table] | Table, method: Method, independent_films: bool) -> Rows:
    films, unusable, units = [], {}, set()
    stored: dict[str, Array] = {}
    for item in [data] if isinstance(data, Table) else data:
        if isinstance(item, Film):
            units.add(("film", None))
            if item.fault:
                unusable[item.id] = item.fault
            else:
                films.append(item)
            continue
        if not isinstance(item, Table):
            raise ValueError("give films from datasets.load, or a table from batch.read_table")
        if item.unfinished:
            raise ValueError(
                f"the table still lacks {len(item.unfinished)} films, such as "
                f"{item.unfinished[0]}: run extract again to finish it"
            )
        per, listed = item.settings["per"], item.films
        units.add((per, item.settings["patch"] if per == "lesion" else None))
        if per == "lesion":
            listed = list(_lesion_rows(listed, independent_films))
        films += listed
        stored |= dict(zip((film.id for film in listed), item.features_for(method), strict=True))
        unusable |= item.failed
    if stored:
        refuse_repeats(films)
    if len(units) > 1:
        raise ValueError("rows per lesion can be pooled only with others of the same patch size")
    return Rows(films, stored, unusable, units.pop()[0] if units else "film")


def describe(
    films: Sequence[Film], stored: dict[str, Array], method: Method, progress: Progress
) -> Array:
    def row(film: Film) -> Array:
        image = film.image()
        return method.describe(method.prepare(image, film.range_of(image)))

    unread = [film for film in films if film.id not in stored]
    # Decoders and kernels both release the GIL.
    pool = ThreadPoolExecutor(min(_MOST_READERS, numba.config.NUMBA_NUM_THREADS))
    try:
        fresh = iter(list(progress(pool.map(row, unread), "Reading films", len(unread))))
    finally:
        pool.shutdown(cancel_futures=True)
    return np.array([stored[film.id] if film.id in stored else next(fresh) for film in films])

"""Reads films, and has a method describe them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from fuzzymammo_kernels.runtime.compile import Array

from ..datasets import Film
from ..methods import Method
from ..methods._threads import in_threads

# Wraps a stage's steps, given the stage's name and their number.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]


def quietly(steps: Iterable[Any], stage: str, total: int) -> Iterable[Any]:
    return steps


def read_rows(films: Sequence[Film], method: Method) -> Iterator[Array]:
    def prepare(film: Film) -> Array:
        image = film.image()
        return method.prepare(image, film.range_of(image))

    if method.batch_size == 1:
        yield from in_threads(lambda film: method.describe(prepare(film)), films)
        return
    prepared = in_threads(prepare, films)
    while batch := list(itertools.islice(prepared, method.batch_size)):
        yield from method.describe_all(batch)

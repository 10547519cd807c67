"""Reads and describes films on several threads. Decoders and kernels both release the GIL."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numba

from fuzzymammo_kernels.runtime.compile import Array

from ..datasets import Film
from ..methods import Method

# Wraps a stage's steps, given the stage's name and their number.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]
_Result = TypeVar("_Result")

_MOST_READERS = 16  # Each holds a whole film.
_MOST_AHEAD = 64  # Results that wait for a slower consumer.


def quietly(steps: Iterable[Any], stage: str, total: int) -> Iterable[Any]:
    return steps


def in_threads(work: Callable[[Film], _Result], films: Sequence[Film]) -> Iterator[_Result]:
    pool = ThreadPoolExecutor(min(_MOST_READERS, numba.config.NUMBA_NUM_THREADS))
    try:
        futures = (pool.submit(work, film) for film in films)
        waiting = deque(itertools.islice(futures, _MOST_AHEAD))
        while waiting:
            waiting.extend(itertools.islice(futures, 1))
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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

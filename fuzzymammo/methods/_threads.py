"""Work on one film at a time, on several threads. Decoders and kernels both release the GIL."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 16  # Each holds a whole film.
_MOST_AHEAD = 64  # Results that wait for a slower consumer.


def in_threads(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`, in the same order."""
    pool = ThreadPoolExecutor(min(_MOST_THREADS, numba.config.NUMBA_NUM_THREADS))
    # KMeans limits BLAS and then restores it, which goes wrong when calls overlap.
    limits = threadpool_limits(user_api="blas")
    try:
        futures = (pool.submit(work, item) for item in items)
        waiting = deque(itertools.islice(futures, _MOST_AHEAD))
        while waiting:
            waiting.extend(itertools.islice(futures, 1))
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        limits.restore_original_limits()

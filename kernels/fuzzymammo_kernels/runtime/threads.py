"""Decides when a call may use Numba's thread pool.

The workqueue layer aborts the process when two Python threads enter it, and GNU OpenMP kills a
forked child that does. Only the main thread of a process that was not forked is safe in both.
"""

import os
import threading
from pathlib import Path

import numba

# Waking the pool costs tens of microseconds, and the parallel build has to be loaded first.
PARALLEL_FROM_SECONDS = 250e-6

_LINUX_FORKED_WITHOUT_EXEC = 0x40


def _forked_before_import() -> bool:
    try:
        status = Path("/proc/self/stat").read_bytes()
    except OSError:  # Not Linux, where alone Numba uses GNU OpenMP.
        return False
    flags = int(status.rpartition(b")")[2].split()[6])
    return bool(flags & _LINUX_FORKED_WITHOUT_EXEC)


_POOL_OWNER = None if _forked_before_import() else os.getpid()


def threads_for(tasks: int, seconds: float) -> int:
    """How many threads to give `tasks` independent tasks that take about `seconds` on one."""
    if (
        seconds < PARALLEL_FROM_SECONDS
        or min(tasks, numba.config.NUMBA_NUM_THREADS) < 2
        or os.getpid() != _POOL_OWNER
        or threading.current_thread() is not threading.main_thread()
    ):
        return 1
    return min(tasks, numba.get_num_threads())

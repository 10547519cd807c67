"""Worker processes on this machine.

The pool is joblib's `ProcessPoolExecutor`. Unlike the standard library's it can set the workers'
environment, and needs neither a fork nor an ``if __name__ == "__main__"`` in the user's script.
"""

import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from joblib.externals import loky  # type: ignore[import-untyped, unused-ignore]

from ._task import Job, Outcome, Task
from ._workers import Workers

ONE_THREAD = dict.fromkeys(
    [
        "NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM",
    ],
    "1",
)  # fmt: skip


def cores() -> int:
    """Those that this process may use, under a Slurm job's or a container's limits."""
    return loky.cpu_count()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()


class Pool(Workers):
    death = (BrokenProcessPool,)

    def __init__(self, processes: int) -> None:
        self._processes, self.in_flight = processes, 3 * processes
        self._pool = self._new_pool()

    def _new_pool(self) -> Any:
        return loky.ProcessPoolExecutor(
            self._processes, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD
        )

    def submit(self, task: Task, jobs: Sequence[Job]) -> Future[list[Outcome]]:
        try:
            return self._pool.submit(task, jobs)
        except BrokenProcessPool:
            self.close()
            self._pool = self._new_pool()
            return self._pool.submit(task, jobs)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

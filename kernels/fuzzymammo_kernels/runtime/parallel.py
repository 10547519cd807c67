"""Runs a kernel's serial build once per thread, from a ``prange`` loop.

The loop calls the serial build by address. Calling it by name would make Numba link and optimise
the whole kernel three more times; this way both builds run the very same machine code.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .compile import Array, build
from .threads import threads_for


@intrinsic
def _call_share(_: Any, address: Any, thread: Any, threads: Any, arguments: Any) -> Any:
    """Call the compiled share at `address`, and return whether it raised."""
    kinds = (types.intp, types.intp, *arguments)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = context.call_conv.get_function_type(types.none, kinds)
        share = builder.inttoptr(values[0], prototype.as_pointer())
        operands = [*values[1:3], *cgutils.unpack_tuple(builder, values[3])]
        status, _ = context.call_conv.call_function(builder, share, types.none, kinds, operands)
        return status.is_error

    return types.boolean(types.intp, types.intp, types.intp, arguments), emit


def _every_share(address: int, arguments: tuple[Any, ...], raised: Array) -> None:
    threads = len(raised)
    for thread in numba.prange(threads):
        raised[thread] = _call_share(address, thread, threads, arguments)


_parallel_build = build(_every_share, parallel=True)


class Parallel:
    """A kernel ``share(thread, threads, *arguments)`` that does one thread's share of a job.

    Calling it runs every share: on Numba's pool where that is safe and pays, and otherwise on
    the calling thread. Each build is compiled when it is first needed. Arguments are arrays and
    numbers, not tuples.
    """

    def __init__(self, share: Callable[..., None]) -> None:
        self.serial = build(share, parallel=False)
        self._addresses: dict[bytes, int] = {}

    def __call__(self, *arguments: Any, tasks: int, seconds: float) -> None:
        """`tasks` is the most threads that could be busy; `seconds` a rough cost on one."""
        threads = threads_for(tasks, seconds)
        if threads == 1:
            self.serial(0, 1, *arguments)
            return
        raised = np.zeros(threads, np.bool_)
        _parallel_build(self._address(arguments), arguments, raised)
        if raised.any():  # An exception cannot leave the pool, and kernels raise no other.
            raise MemoryError(f"no memory for the scratch space of {threads} threads: use fewer")

    def _address(self, arguments: tuple[Any, ...]) -> int:
        key = numba._dispatcher.compute_fingerprint(arguments)  # Far quicker than typeof.
        if key not in self._addresses:
            kinds = (types.intp, types.intp, *numba.typeof(arguments))
            self.serial.compile(kinds)
            compiled = self.serial.overloads[kinds]
            name = compiled.fndesc.llvm_func_name
            self._addresses[key] = compiled.library.get_pointer_to_function(name)
        return self._addresses[key]

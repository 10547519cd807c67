"""The one compile policy.

No kernel uses fastmath. Loops are vectorised by hand (see `vectors`), so LLVM needs no licence to
reorder arithmetic, NaN keeps its meaning, and every build of a kernel returns the same bits.
The flag is set to False, not left out, or a caller's ``fastmath=True`` would leak in.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from numpy.typing import NDArray

from . import lanewise  # noqa: F401 - It teaches Numba the operators of vectors.
from .cache import KernelCache

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
# Casts inside kernels, where the result is an ordinary integer. An unsigned index saves Numba's
# check for negative ones.
signed: Callable[[int], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[int], int] = np.uint64  # type: ignore[assignment]

if numba.config.DISABLE_JIT:
    raise ImportError("fuzzymammo's kernels only run compiled: unset NUMBA_DISABLE_JIT")

_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def formula(function: Function) -> Function:
    """Arithmetic that is inlined into CPU and GPU kernels, and stays callable from Python."""
    return register_jitable(forceinline=True, fastmath=False)(function)


def step(function: Function) -> Function:
    """A piece of a CPU kernel. It cannot allocate, and so pays for no reference counting."""
    return register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)


def routine(function: Function) -> Function:
    """A `step` that is not inlined, so that a hot loop has the registers to itself."""
    return register_jitable(forceinline=False, _nrt=False, **_OPTIONS)(function)


def build(function: Callable[..., Any], *, parallel: bool) -> Any:
    """A cached Numba dispatcher under the policy."""
    options = {"nogil": True, "parallel": parallel, "forceinline": False, "_nrt": True}
    dispatcher = numba.njit(**options, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(dispatcher, FunctionCache)
    return dispatcher


def serial(function: Function) -> Function:
    """A cached kernel that releases the GIL, callable from Python or from any ``@njit`` code."""
    return build(function, parallel=False)


def read_only(array: Array) -> Array:
    """A read-only view, since Numba would compile once for writable input and once for not."""
    view = array.view()
    view.setflags(write=False)
    return view


_NO_MASK = read_only(np.empty((0, 0, 0), np.uint8))


def as_flags(mask: Array | None) -> Array:
    """A 3-D mask as bytes, and None as an empty one, so that one build serves both."""
    return _NO_MASK if mask is None else read_only(mask.view(np.uint8))

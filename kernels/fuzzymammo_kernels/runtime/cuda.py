"""The one import of CUDA: how twins are compiled and launched, and what warps do together."""

import operator
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from llvmlite import ir
from numba import cuda

from .cache import KernelCache
from .compile import formula
from .lanewise import Lanes, define, maximum, minimum

__all__ = ["cuda", "cupy"]

WARP = 32
_WHOLE_WARP = 0xFFFFFFFF
# Numba warns of smaller grids, so every kernel tolerates idle blocks.
_FEWEST_BLOCKS = 128
# Per thread. The compiler would take 128 or more, leaving too few warps to hide the latency of
# memory, and too many registers for a block of 1,024. The larger kernels spill for it.
_REGISTERS = 64
# For kernels that keep scratch for each block: eight blocks to each of an H100's multiprocessors.
MOST_BLOCKS = 8 * 132
SCRATCH_WORDS = 1 << 27


def require_gpu() -> None:
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise ValueError(f"device 'cuda' found no usable GPU: {error}") from error


def gpu_name() -> str:
    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())["name"].decode()


def kernel(function: Callable[..., None], registers: int = _REGISTERS) -> Any:
    """A CUDA kernel, cached on disk like the CPU's."""
    if cuda.config.ENABLE_CUDASIM:
        return cuda.jit(function)
    dispatcher = cuda.jit(function, max_registers=registers)
    dispatcher._cache = KernelCache(dispatcher, cuda.dispatcher.CUDACache)
    return dispatcher


# A piece of a CUDA kernel is inlined just as a formula is.
device_step = formula


def launch(twin: Any, blocks: int, threads: int, *arguments: Any) -> None:
    """Queue a kernel on CuPy's current stream, without waiting for it."""
    stream = cuda.external_stream(cupy.cuda.get_current_stream().ptr)
    twin[max(blocks, _FEWEST_BLOCKS), threads, stream](*map(_as_argument, arguments))


def _as_argument(value: Any) -> Any:
    if not isinstance(value, cupy.ndarray):
        return value
    if value.device.id != cupy.cuda.runtime.getDevice():
        raise ValueError(f"the array is on GPU {value.device.id}: call inside `with array.device:`")
    return cuda.as_cuda_array(value, sync=False)


@device_step
def warp_sum(value: Lanes) -> Lanes:
    """Every lane gets the same bits, as each step adds the same two numbers in both lanes."""
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(_WHOLE_WARP, value, distance)
    return value


@device_step
def warp_min(value: Lanes) -> Lanes:
    for distance in (16, 8, 4, 2, 1):
        value = minimum(value, cuda.shfl_xor_sync(_WHOLE_WARP, value, distance))
    return value


@device_step
def warp_max(value: Lanes) -> Lanes:
    for distance in (16, 8, 4, 2, 1):
        value = maximum(value, cuda.shfl_xor_sync(_WHOLE_WARP, value, distance))
    return value


@device_step
def take(counters: Any, at: int) -> int:
    """Read a counter that atomics have written, and zero it."""
    return cuda.atomic.exch(counters, at, 0)


def flags_of(mask: Any) -> Any:
    """A 3-D mask, and None as an empty one, so that one build serves both."""
    return cupy.empty((1, 0, 0), np.bool_) if mask is None else mask


def add_byte_distances(a: Lanes, b: Lanes, so_far: Lanes) -> Lanes:
    """`so_far` plus the absolute differences of two uint32's four bytes: one instruction."""
    gaps = map(operator.sub, int(a).to_bytes(4), int(b).to_bytes(4))
    return so_far + sum(map(abs, gaps))


def _emit_byte_distances(builder: Any, _: Any, *operands: Any) -> Any:
    word = ir.IntType(32)
    instruction = "vabsdiff4.u32.u32.u32.add $0, $1, $2, $3;"
    return builder.asm(ir.FunctionType(word, [word] * 3), instruction, "=r,r,r,r", operands, False)


define(add_byte_distances, _emit_byte_distances)

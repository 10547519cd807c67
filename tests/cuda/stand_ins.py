"""What lets the twins run without a GPU: a CuPy made of NumPy, and warps for the simulator."""

import sys
import threading
import types

import numpy as np


class HostArray(np.ndarray):
    device = types.SimpleNamespace(id=0)

    def get(self):
        return np.array(self)


def _in_cupy(name):
    if name.startswith("__"):
        raise AttributeError(name)
    function = getattr(np, name)
    return lambda *args, **keywords: np.asarray(function(*args, **keywords)).view(HostArray)


def install_cupy():
    cupy = sys.modules["cupy"] = types.ModuleType("cupy")
    cupy.__getattr__, cupy.ndarray = _in_cupy, HostArray
    cupy.cuda = types.SimpleNamespace(
        runtime=types.SimpleNamespace(getDeviceCount=lambda: 1, getDevice=lambda: 0),
        get_current_stream=lambda: types.SimpleNamespace(ptr=0),
    )


class _Warp:
    def __init__(self):
        self.barrier, self.values = threading.Barrier(32, timeout=60), [None] * 32


def install_warps():
    """The simulator runs a block's threads as Python threads, one block at a time."""
    from numba import cuda
    from numba.cuda.simulator.cudadrv.devicearray import FakeCUDAArray
    from numba.cuda.simulator.kernelapi import FakeCUDAAtomic, FakeCUDAModule

    from fuzzymammo_kernels.runtime import cuda as runtime

    warps = [_Warp() for _ in range(32)]

    def syncwarp():
        warps[threading.current_thread().threadIdx.x // 32].barrier.wait()

    def shfl_xor_sync(_mask, value, distance):
        warp, lane = divmod(threading.current_thread().threadIdx.x, 32)
        warps[warp].values[lane] = value
        syncwarp()
        other = warps[warp].values[lane ^ distance]
        syncwarp()
        return other

    for function in (syncwarp, shfl_xor_sync):
        setattr(FakeCUDAModule, function.__name__, staticmethod(function))
        setattr(cuda, function.__name__, function)
    cuda.atomic = FakeCUDAAtomic()  # For pieces that live in another module than their kernel.
    cuda.external_stream = lambda pointer: 0
    cuda.as_cuda_array = lambda array, sync: FakeCUDAArray(np.asarray(array))
    runtime._FEWEST_BLOCKS = 2

"""Compiles every CUDA kernel without a GPU. This checks types, which the simulator does not."""

import sys
import types
from pathlib import Path

import numba
import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.cuda.stand_ins import install_cupy

install_cupy()
from fuzzymammo_kernels import cmeans, glcm, grey, hanman, maps, moments, pairs  # noqa: E402
from fuzzymammo_kernels.runtime import cuda as runtime  # noqa: E402

CAPABILITY = (9, 0)
compiled = {}


def compile_only(kernel, _blocks, _threads, *arguments):
    plain = [np.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
    signature = tuple(map(numba.typeof, plain))
    compiled[kernel], _ = runtime.cuda.compile_ptx(kernel.py_func, signature, cc=CAPABILITY)


runtime.launch = compile_only
runtime.cuda.dispatcher.get_current_device = lambda: types.SimpleNamespace(
    compute_capability=CAPABILITY
)

table = np.ones((2, 4))
for dtype, levels in ((np.uint8, 256), (np.uint16, 4096)):
    images = np.ones((1, 4, 4), dtype)
    grey.cuda.quantize(images.astype(np.float32), table, levels, False, images)
    settings = (levels, 0, False, 0, 0.5)
    hanman.cuda.hanman_features(images, None, 4, 4, settings, np.ones((1, 5, 1, 1)))
offsets, chosen, labels = np.array([[0, 1]]), np.array([0]), np.ones(images.shape, np.int32)
glcm.cuda.matrices(images, None, offsets, True, np.zeros((1, 1, 2, 2), np.uint32))
for mask, regions in ((None, None), (labels, np.array([[1, 0, 0, 4, 4]]))):
    glcm.cuda.features(images, mask, regions, offsets, 2, chosen, 0, np.ones((1, 1, 1)))
maps.cuda.texture_maps(images, None, 3, offsets, 2, chosen, 0, np.ones((1, 1, 4, 4), np.float32))
with np.errstate(all="ignore"):  # Nothing has filled the arrays that it multiplies.
    moments.cuda.moments(images, None, 1, True, 3)
pairs.cuda.least_pairs(table, np.array([0, 2]), table, 22.0)
row, nearest = table[0], np.ones(2, np.intp)
for samples in (table, table.astype(np.float32)):
    cmeans.cuda.sweep(samples, row, row, 1.0, table, row[:2], np.ones(7), nearest, 0, table)

for module in (family.cuda for family in (cmeans, glcm, grey, hanman, maps, moments, pairs)):
    for name, kernel in vars(module).items():
        if isinstance(kernel, runtime.cuda.dispatcher.CUDADispatcher):
            ptx = compiled[kernel]
            assert "call.uni" not in ptx, f"{name} calls a function that should be inlined"
            print(f"{module.__name__}.{name}: {len(ptx.splitlines())} lines of PTX")
assert "vabsdiff4" in compiled[pairs.cuda._sweep], "the first sieve no longer works on bytes"
if len(sys.argv) > 1:
    for kernel, ptx in compiled.items():
        Path(sys.argv[1], f"{kernel.py_func.__name__}.ptx").write_text(ptx)

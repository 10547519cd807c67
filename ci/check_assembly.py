"""Checks that the CPU kernels' hot loops are vector code, for AVX2, AVX-512 and NEON.

The kernels' LLVM code is taken as it goes to the code generator, and compiled for each processor.
"""

import os
import re
import tempfile

_cache = tempfile.TemporaryDirectory()  # Cached kernels keep no LLVM code.
os.environ["NUMBA_CACHE_DIR"] = _cache.name

import numpy as np  # noqa: E402
from llvmlite import binding  # noqa: E402
from numba.core.codegen import CPUCodeLibrary  # noqa: E402

from fuzzymammo import classify, cluster, features, preprocess  # noqa: E402

TARGETS = {
    "AVX2": ("x86_64-unknown-linux-gnu", "haswell"),
    "AVX-512": ("x86_64-unknown-linux-gnu", "znver4"),
    "NEON": ("aarch64-unknown-linux-gnu", "neoverse-n1"),
}
# For each kernel and loop, an instruction that it must hold on each of the targets.
DOUBLES = (r"vfmadd\d+pd.*ymm", r"vfmadd\d+pd.*zmm", r"fmla.*\.2d")
EXPECTED = {
    "_window_rows": {"formulas": DOUBLES, "counting": (r"vpcmpeqb.*ymm", "vpcmpeqb", r"cmeq.*16b")},
    "collect": {"keys": (r"vpmulld.*ymm", r"vpmulld.*zmm", r"(mla|mul).*\.4s")},
    "_add_features": {"formulas": DOUBLES},
    "_add_block": {"products": DOUBLES},
    "_sweep": {"distances and sums": DOUBLES},
    "_filter": {"extremes": (r"vpminub.*ymm", "vpminub", r"umin.*16b")},
    "_search": {
        "exact score": DOUBLES,
        "float bound": (r"vfmadd\d+ps.*ymm", r"vfmadd\d+ps.*zmm", r"fmla.*\.4s"),
        "byte minima": (r"vpminub.*ymm", "vpminub", r"umin.*16b"),
        "byte sums": ("vpsadbw", "vpsadbw", r"uqadd.*16b"),
    },
}

code_of = {}
generate_code = CPUCodeLibrary._finalize_final_module


def record(library):
    # Numba's own reference counting arrives already lowered for the host.
    code_of[library.name] = str(library._final_module).replace("llvm.x86.atomic", "refcount")
    generate_code(library)


def assembly(code, triple, processor):
    module = binding.parse_assembly(code)
    machine = binding.Target.from_triple(triple).create_target_machine(processor, opt=3)
    module.triple, module.data_layout = triple, str(machine.target_data)
    return machine.emit_assembly(module)


CPUCodeLibrary._finalize_final_module = record
features.hanman_features(np.zeros((63, 63), np.uint8))
for function in (features.glcm_features, features.texture_maps, features.zernike):
    function(np.zeros((9, 9), np.uint8))
classify.HanmanClassifier().fit([[0], [1]], [0, 1]).predict([[0]])
cluster.FCM(2).fit([[0], [1]])
preprocess.adaptive_median(np.zeros((9, 9), np.uint8))
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
for kernel, loops in EXPECTED.items():
    x86 = set(re.findall(r"llvm\.x86[\w.]*", code_of[kernel]))
    assert not x86, f"{kernel} uses {x86}"
    for at, (name, target) in enumerate(TARGETS.items()):
        text = assembly(code_of[kernel], *target)
        assert not re.search(r"\b(exp|expm1|log)f?\b", text), f"{kernel} calls scalar mathematics"
        counts = {loop: len(re.findall(patterns[at], text)) for loop, patterns in loops.items()}
        print(f"{kernel} on {name}, vector instructions: {counts}")
        assert all(counts.values())

"""Writes measurements as the tables of docs/performance.md."""

import platform
import re
import sys
from pathlib import Path

import numba
import numpy as np
from llvmlite import binding

from benchmarks.suite.inputs import SOURCE

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9), ("ps", 1e-12)):
        if seconds >= size or unit == "ps":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    raise AssertionError


def times(ratio):
    return f"{ratio:,.{ratio < 20:d}f}x"


def machine(device="cpu"):
    processor = f"{platform.machine()} {numba.config.CPU_NAME or binding.get_host_cpu_name()}"
    if device == "cuda":
        from fuzzymammo_kernels.runtime.cuda import gpu_name

        processor = f"{gpu_name()}, with {processor}"
    return f"{processor}; Numba {numba.__version__}, NumPy {np.__version__}; input from {SOURCE}."


def publish(lines, name=None):
    """Print `lines` as they come, and put them in the page's table `name`, if one is given."""
    table = [print(line, flush=True) or line for line in lines]
    if name:
        start, end = f"<!-- {name} table -->\n", "\n<!-- end of table -->"
        page, found = re.subn(
            f"(?s){start}.*?{end}", start + "\n".join(table) + end, PAGE.read_text("utf-8")
        )
        if not found:
            sys.exit(f"{PAGE} has no place marked for the table")
        PAGE.write_text(page, "utf-8")

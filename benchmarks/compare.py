"""Times fuzzymammo beside each alternative on one thread, and checks that the results agree.

Run it as ``python -m benchmarks.compare``.
"""

import argparse
import os
import platform
import re
import statistics
import sys
import time
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = "1"

import cv2
import numba
import numpy as np
from llvmlite import binding
from threadpoolctl import threadpool_limits

from benchmarks.jobs import FAMILIES
from benchmarks.suite.inputs import SOURCE
from fuzzymammo_kernels.runtime import devices

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
_SECONDS_PER_CALL = 3
_SECONDS_BEYOND_COMPILING = 60


def _timed(call, device):
    started = time.perf_counter()
    result = call.run()
    if device == "cuda":
        devices.choose(device).cuda.runtime.deviceSynchronize()
    return time.perf_counter() - started, result


def measure(call, device, budget):
    """Median seconds per unit, and the result."""
    first, result = _timed(call, device)
    result = devices.move(result, np)
    # The first run may compile, which no call takes this long to do.
    times = [first if first > _SECONDS_BEYOND_COMPILING else _timed(call, device)[0]]
    while sum(times) < budget:
        times.append(_timed(call, device)[0])
    return statistics.median(times) / call.units, result


def _duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9), ("ps", 1e-12)):
        if seconds >= size or unit == "ps":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    raise AssertionError


def _machine(device):
    processor = f"{platform.machine()} {numba.config.CPU_NAME or binding.get_host_cpu_name()}"
    if device == "cuda":
        from fuzzymammo_kernels.runtime.cuda import gpu_name

        processor = f"{gpu_name()}, with {processor}"
    return f"{processor}; Numba {numba.__version__}, NumPy {np.__version__}; input from {SOURCE}."


def _jobs(device, quick, families):
    shrink = 10 if quick else 1
    for family in map(FAMILIES.get, families):
        if device == "cpu":
            yield from family.on_cpu(shrink)
        elif hasattr(family, "on_gpu"):
            yield from family.on_gpu(shrink, devices.choose(device))


def table(device, quick, families):
    yield "| Job | fuzzymammo | Alternative | Its time | Ratio |"
    yield "|---|--:|---|--:|--:|"
    budget = 0 if quick else _SECONDS_PER_CALL
    for job in _jobs(device, quick, families):
        ours, expected = measure(job.ours, device, budget)
        first_cells = f"{job.name} | {_duration(ours)}/{job.unit}"
        for name, call in job.others.items():
            theirs, result = measure(call, device, budget)
            both = call.shared(result), call.shared(expected[: len(result)])
            np.testing.assert_allclose(*both, call.tolerance, call.tolerance, err_msg=job.name)
            ratio = theirs / ours
            yield f"| {first_cells} | {name} | {_duration(theirs)} | {ratio:,.{ratio < 20:d}f}x |"
            first_cells = "|"
    yield ""
    yield _machine(device)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="small inputs: only check agreement")
    mode.add_argument("--only", nargs="+", choices=FAMILIES, help="time just these families")
    mode.add_argument("--write", action="store_true", help=f"put the table in docs/{PAGE.name}")
    arguments = parser.parse_args()

    lines = []
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for line in table(arguments.device, arguments.quick, arguments.only or FAMILIES):
            print(line, flush=True)
            lines.append(line)
    if arguments.write:
        start, end = f"<!-- {arguments.device} table -->\n", "\n<!-- end of table -->"
        page, found = re.subn(
            f"(?s){start}.*?{end}", start + "\n".join(lines) + end, PAGE.read_text("utf-8")
        )
        if not found:
            sys.exit(f"{PAGE} has no place marked for the table")
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()

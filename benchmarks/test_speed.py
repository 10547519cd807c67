"""The asv workloads under pytest-benchmark: ``pytest benchmarks``."""

import pytest

from benchmarks.suite.workloads import WORKLOADS


@pytest.mark.parametrize("workload", WORKLOADS)
def test_speed(benchmark, workload):
    call = WORKLOADS[workload]()
    call()
    assert benchmark(call) is not None

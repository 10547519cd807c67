"""Every case under pytest-benchmark: ``pytest benchmarks``, with ``-k tiny`` for a quick pass."""

import pytest

from benchmarks.suite.cases import CASES, builders
from benchmarks.suite.cases.case import Size

BUILDERS = dict(builders(CASES, variants=True))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", ["tiny", "usual"])
@pytest.mark.parametrize("name", BUILDERS)
def test_speed(benchmark, name, size):
    call = BUILDERS[name](Size[size.upper()])
    call()
    benchmark(call)

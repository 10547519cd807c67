import functools
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from fuzzymammo_kernels.runtime import devices
from tests.cuda import stand_ins

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
    stand_ins.install_cupy()
    stand_ins.install_warps()


@functools.cache
def _has_gpu():
    try:
        devices.choose("cuda")
    except ValueError:
        return False
    return True


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on the GPU too, where there is one."""
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", ["cpu", "cuda"] if _has_gpu() else ["cpu"])


@pytest.fixture
def cupy():
    if not _has_gpu():
        pytest.skip("needs a GPU, or NUMBA_ENABLE_CUDASIM=1")
    return devices.choose("cuda")


@pytest.fixture
def no_gpu():
    if _has_gpu():
        pytest.skip("needs a machine without a GPU")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FUZZYMAMMO_TEST_DATA"):
        pytest.skip("FUZZYMAMMO_TEST_DATA is not set")
    return Path(os.environ["FUZZYMAMMO_TEST_DATA"]).resolve()

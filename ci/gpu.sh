#!/usr/bin/env bash
# On a machine with an NVIDIA GPU, in an environment with a cuda extra and the dev group:
# checks every twin, under compute-sanitizer too if it is there, and then times them.
set -euo pipefail
cd "$(dirname "$0")/.."
python -m fuzzymammo warm --device cuda
python -m pytest --quiet -k cuda tests
if command -v compute-sanitizer >/dev/null; then
  # API errors are left to the exceptions of CuPy and Numba, whose start-up probes the driver.
  for tool in memcheck racecheck synccheck; do
    # Without CuPy's pool, each array is an allocation of its own, whose ends can be checked.
    compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 python -c \
      "import cupy, pytest; cupy.cuda.set_allocator(None); exit(pytest.main(['-q', 'tests/cuda']))"
  done
fi
python -m benchmarks.compare --device cuda "$@"

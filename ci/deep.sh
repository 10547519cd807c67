#!/usr/bin/env bash
# The tests that need PyTorch. They download 250 MB of pretrained weights from Hugging Face.
# It uses the active environment if that has timm, and otherwise makes .venv-deep (several GB).
set -euo pipefail
cd "$(dirname "$0")/.."
export FUZZYMAMMO_TEST_DEEP=1
if python -c "import importlib.util; exit(not importlib.util.find_spec('timm'))" 2>/dev/null; then
  exec python -m pytest tests/deep "$@"
fi
unset VIRTUAL_ENV
UV_PROJECT_ENVIRONMENT=.venv-deep exec uv run --locked --extra deep pytest tests/deep "$@"

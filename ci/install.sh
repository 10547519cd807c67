# Sourced: installs the locked development environment.
source ci/uv.sh
uv sync --quiet --locked --group cuda-check --group peers

# Runs each benchmark once, so that none can rot, and builds the dashboard. No time is judged.
uv run python ci/check_assembly.py
uv run python -m benchmarks.compare --quick
uv run pytest --quiet benchmarks --benchmark-disable -k tiny
uv run asv machine --yes >/dev/null
# asv starts a process for each case, and pytest has just run them all: a few will do.
uv run asv run --python=same --quick --show-stderr --set-commit-hash "$(git rev-parse HEAD)" \
  --bench 'time_glcm_features.*masked' --bench track_glcm_features --bench '^start'
uv run asv publish
test -s .asv/html/index.json

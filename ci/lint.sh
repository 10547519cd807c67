uv run ruff check .
uv run ruff format --check .
uv run mypy
uv run lint-imports | tail -n 8

# The README's test command.
uv run pytest --numprocesses auto --maxprocesses 4

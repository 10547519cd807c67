# The README's test command.
uv run pytest

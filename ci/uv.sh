# Sourced: gets uv if it is missing.
if ! command -v uv >/dev/null; then
  python3 -m venv .venv-uv
  .venv-uv/bin/pip install --quiet uv
  mkdir -p .venv-uv/only-uv
  ln -sf ../bin/uv .venv-uv/only-uv/uv
  export PATH="$PWD/.venv-uv/only-uv:$PATH"
fi
unset VIRTUAL_ENV

# The demo must run outside the checkout, installed from a wheel and from a git URL.
project=$PWD
python=$(uv python find)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
uv build --quiet --out-dir "$scratch/dist"
cd "$scratch"
for source in dist/*.whl "git+file://$project@$(git -C "$project" rev-parse HEAD)"; do
  rm -rf venv fuzzymammo-demo
  uv venv --quiet --python "$python" venv
  uv pip install --quiet --python venv "$source"
  venv/bin/fuzzymammo demo | tail -n 2
  test -s fuzzymammo-demo/report.html
done

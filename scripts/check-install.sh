#!/usr/bin/env bash
# Installs a wheel of the working tree, then the last commit by its git URL, each into a new
# environment, and runs the demo away from the checkout.
set -euo pipefail
python=${PYTHON:-python3}
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

check() {
    echo "== $1"
    "$python" -m venv env
    env/bin/python -m pip install --quiet --no-compile "$1"
    env/bin/shotseek demo --dir demo
    rm -rf env demo
}

"$python" -m venv builder
builder/bin/python -m pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
check dist/shotseek-*.whl
check "git+file://$checkout"
echo "Both installs ran the demo."

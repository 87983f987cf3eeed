#!/usr/bin/env bash
# Swaps faiss-gpu, in the image's version, for faiss-cpu in .venv or in the environment given.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=${1:-$checkout/.venv}

if [[ ! -x $venv/bin/python ]]; then
    echo "$venv is not a Python environment: run make setup first." >&2
    exit 1
fi
if [[ -d $venv/conda ]]; then
    echo "$venv has a torch for CPUs only: remove it, and run make setup-gpu again." >&2
    exit 1
fi
pip=("$venv/bin/python" -m pip)
faiss=$(grep '^faiss-gpu==' "$checkout/docker/requirements.txt")

wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT
# First, so that a failed download leaves the environment as it was.
"${pip[@]}" download --dest "$wheels" "$faiss"
# Both own the module `faiss`, so removing either one breaks the other.
"${pip[@]}" uninstall --yes faiss-cpu faiss-gpu
"${pip[@]}" install --no-index --find-links "$wheels" --no-warn-conflicts "$faiss"
"$venv/bin/python" -c '
import faiss
print(f"faiss-gpu {faiss.__version__} is installed. GPUs seen: {faiss.get_num_gpus()}.")'

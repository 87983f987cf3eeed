#!/usr/bin/env bash
# Installs this clone into .venv, which is made if need be. The Makefile calls it.
#
#     install.sh auto|conda|pip REQUIREMENT
#
# The first word says where a new .venv gets torch. On Linux pip's torch brings 5 GB of CUDA, so
# `auto` takes conda-forge's CPU build where there is no GPU to use it.
set -euo pipefail
cd "$(dirname "$0")/.."
torch=$1 requirement=$2 python=${PYTHON:-python3}
base=.venv/conda

fail() {
    echo "$1" >&2
    exit 1
}

find_conda() {
    # `conda init` and its like put a shell function, not the program, on PATH, and set these.
    for name in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        command -v "$name" && return
    done
    return 1
}

choose_torch() {
    if [[ $(uname -s) != Linux ]] || nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null; then
        echo pip
    elif find_conda >/dev/null; then
        echo conda
    else
        echo "There is no NVIDIA GPU here, but pip's torch brings 5 GB of CUDA all the same." >&2
        echo "To do without: press Ctrl-C, remove .venv, install micromamba, and run this again." >&2
        echo pip
    fi
}

make_with_pip() {
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "shotseek needs Python 3.11 or later: name one, as in make PYTHON=python3.11"
    "$python" -m venv .venv
}

# An ordinary virtual environment, activated as any other, which also sees conda's packages.
make_with_conda() {
    conda=$(find_conda) || fail "TORCH=conda needs micromamba, mamba or conda on PATH."
    rm -rf "$base"
    # The build on OpenBLAS: that on MKL is 0.7 GB larger, and the networks run on oneDNN in both.
    "$conda" create --yes --quiet --prefix "$PWD/$base" --override-channels --channel conda-forge \
        python=3.11 'pytorch>=2.11,<3' 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*'
    "$base/bin/python" -m venv .venv
    # Only now: had it seen conda's pip, it would have no `pip` command of its own.
    echo "$PWD/$base/lib/python3.11/site-packages" >.venv/lib/python3.11/site-packages/conda.pth
}

[[ $torch =~ ^(auto|conda|pip)$ ]] || fail "TORCH is auto, conda or pip, not '$torch'."
if [[ ! -x .venv/bin/pip ]]; then
    [[ $torch != auto ]] || torch=$(choose_torch)
    "make_with_$torch"
elif [[ -n ${TORCH:-} && $TORCH != auto ]]; then
    if [[ -d $base ]]; then has=conda; else has=pip; fi
    [[ $TORCH == "$has" ]] || fail ".venv has its torch from $has: remove .venv to change that."
fi
.venv/bin/python -m pip install --no-compile --editable "$requirement"
# On all cores, which pip does not use. A few files of some packages are not meant to compile.
.venv/bin/python -m compileall -qq -j 0 -x '/(tests?|transformers/models|rllib)/' .venv/lib || true
echo "shotseek is installed. To use it in this terminal: . .venv/bin/activate"

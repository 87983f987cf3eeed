"""Which torch `make` chooses. The programs that would download are stand-ins that keep a log."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# As python, it makes an environment of copies of itself. As conda, it makes a python.
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >>log
case "$*" in
"-m venv .venv")
    mkdir -p .venv/bin .venv/lib/python3.11/site-packages
    cp "$0" .venv/bin/python; cp "$0" .venv/bin/shotseek
    [ -e .venv/lib/python3.11/site-packages/conda.pth ] || cp "$0" .venv/bin/pip ;;
create*) mkdir -p .venv/conda/bin; cp "$0" .venv/conda/bin/python ;;
esac
"""


@pytest.fixture
def make(tmp_path):
    if not shutil.which("make"):
        pytest.skip("needs the program make")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("make", "bash", "dirname", "grep", "rm", "mkdir", "cp", "touch"):
        (programs / name).symlink_to(shutil.which(name))

    def call(*words, system="Linux", has=()):
        scripts = dict.fromkeys(["python3", *has], STAND_IN) | {
            "uname": f"#!/bin/sh\necho {system}"
        }
        if "nvidia-smi" in has:
            scripts["nvidia-smi"] = "#!/bin/sh\necho GPU 0: NVIDIA"
        for name, text in scripts.items():
            (programs / name).write_text(text)
            (programs / name).chmod(0o755)
        (log := tmp_path / "log").write_text("")
        options = {"cwd": tmp_path, "env": {"PATH": str(programs)}, "text": True}
        result = subprocess.run(["make", *words], capture_output=True, **options)
        return result, log.read_text()

    return call


@pytest.mark.parametrize(
    ("system", "has", "by_conda", "warns"),
    [
        ("Linux", ["micromamba"], True, False),
        ("Linux", ["conda"], True, False),
        ("Linux", ["micromamba", "nvidia-smi"], False, False),
        ("Linux", [], False, True),
        ("Darwin", ["conda"], False, False),
    ],
)
def test_the_demo_takes_cuda_only_where_it_must(make, system, has, by_conda, warns):
    result, log = make("demo", system=system, has=has)
    assert result.returncode == 0, result.stderr
    assert (" create " in log, "5 GB of CUDA" in result.stderr) == (by_conda, warns)
    assert "--editable .\n" in log
    assert log.endswith("shotseek demo\n")


def test_development_starts_from_pip(make):
    _, log = make("setup", has=["micromamba"])
    assert (" create " in log, "--editable .[dev]" in log) == (False, True)
    assert make("demo")[1] == "shotseek demo\n"


def test_development_adds_to_the_demos_environment_and_keeps_its_torch(make):
    make("demo", has=["micromamba"])
    _, log = make("setup")
    assert ("-m venv" in log, "--editable .[dev]" in log) == (False, True)
    result, log = make("demo", "TORCH=pip")
    assert (result.returncode, log) == (2, "")
    assert "remove .venv" in result.stderr

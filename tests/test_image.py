"""What can be told of the image without building it. `make image-test` does the rest."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def requirements_in(name):
    lines = (ROOT / "docker" / name).read_text().splitlines()
    return [text for line in lines if (text := line.partition("#")[0].strip())]


def test_the_lock_file_satisfies_the_project():
    pins = dict(line.split("==") for line in requirements_in("requirements.txt"))
    extras = PYPROJECT["project"]["optional-dependencies"]
    wanted = [
        *PYPROJECT["project"]["dependencies"],
        *extras["decord"],
        *extras["open-clip"],
        *extras["ray"],
        *extras["s3"],
        *extras["screen-text"],
        *extras["speech"],
        *PYPROJECT["build-system"]["requires"],
        *requirements_in("requirements.in"),
    ]
    assert "faiss-cpu" not in pins
    for text in wanted:
        requirement = Requirement(text.replace("faiss-cpu", "faiss-gpu"))
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin, f"docker/requirements.txt lacks {text}; its first lines say how to renew it"
        assert pin in requirement.specifier, f"docker/requirements.txt has {pin} for {text}"


def test_the_lock_file_names_no_index():
    assert "://" not in (ROOT / "docker" / "requirements.txt").read_text()


def test_every_package_is_sent_to_the_build():
    packages = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    sent = (ROOT / ".dockerignore").read_text().splitlines()
    assert {f"!{name}" for name in [*packages, PYPROJECT["project"]["readme"]]} <= set(sent)

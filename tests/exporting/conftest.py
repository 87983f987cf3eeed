import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the program ffmpeg")
    return lambda *words: subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)

import os
from pathlib import Path

import pytest

from shotseek.pipeline.indexing.worker import supervisor

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def faulty_decoder():
    """The worker hangs or crashes on videos named as in tests/support/faulty."""
    supervisor.stop()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{ROOT}{os.pathsep}{ROOT / 'tests/support/faulty'}")
        yield
    supervisor.stop()

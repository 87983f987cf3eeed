"""What others can read of a run."""

import subprocess
import sys

import pytest

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.reports import Activity
from shotseek.pipeline.store.activity import STOPPED, read_activity, reporting_activity
from shotseek.pipeline.store.store import Store

KILLED_RUN = """
import os, pathlib, sys
from shotseek.pipeline.store.activity import reporting_activity
with reporting_activity(pathlib.Path(sys.argv[1])) as activity:
    activity.update(stage="extract", videos=4, seconds_left=9)
    os._exit(0)
"""


@pytest.fixture
def store(tmp_path):
    return Store.open_or_create(tmp_path / "store").path


def test_a_run_shows_until_it_ends_well(store):
    assert read_activity(store) is read_activity(store / "missing") is None
    with reporting_activity(store) as activity:
        activity.update(stage="extract", videos_done=1, videos=4, share=0.25, seconds_left=30)
        assert read_activity(store) == Activity("running", "extract", 1, 4, 0.25, 30, None)
    assert read_activity(store) is None


def test_an_error_shows_until_the_next_run(store):
    with pytest.raises(InputError), reporting_activity(store):
        raise InputError("No disk.")
    assert read_activity(store) == Activity("failed", "prepare", 0, 0, 0, None, "No disk.")
    with reporting_activity(store):
        assert read_activity(store).error is None


def test_a_killed_run_reads_as_failed(store):
    subprocess.run([sys.executable, "-c", KILLED_RUN, store], check=True)
    assert read_activity(store) == Activity("failed", "extract", 0, 4, 0, None, STOPPED)

"""Any sequence of changes, runs, crashes, damage and gc leaves what a fresh build would."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

import shotseek
from tests.faults.archive import CLIPS
from tests.faults.writers import Writer
from tests.support.runs import contents, same

NAMES, CLIP = st.sampled_from("abcd"), st.integers(0, CLIPS - 1)


def check_holds(opened, files):
    """The frames' own numbers say which clip each shot's features came from."""
    assert set(contents(opened)) == {f"{name}_{shot}" for name in files for shot in (1, 2)}
    for name, clip in files.items():
        assert opened.features("number", f"{name}_1")[:, 0].tolist() == [
            100 * clip + 6,
            100 * clip + 18,
        ]


class Operations(RuleBasedStateMachine):
    def __init__(self, archive):
        super().__init__()
        self.archive, self.readers = archive, []

    @initialize(files=st.dictionaries(NAMES, CLIP, min_size=1))
    def begin(self, files):
        self.archive.put(**files)
        self.index()

    def _one(self, data):
        return data.draw(st.sampled_from(sorted(self.archive.files)))

    def _check(self):
        check_holds(shotseek.open(self.archive.store), self.published)
        for opened, files in self.readers:
            check_holds(opened, files)

    @rule(name=NAMES, clip=CLIP)
    def add_or_replace(self, name, clip):
        self.archive.put(**{name: clip})

    @rule(data=st.data(), name=NAMES)
    def move(self, data, name):
        self.archive.move(self._one(data), name)

    @precondition(lambda self: len(self.archive.files) > 1)
    @rule(data=st.data())
    def remove(self, data):
        self.archive.remove(self._one(data))

    @rule()
    def index(self):
        self.archive.index(allow_removal=True)
        self.published = dict(self.archive.files)
        self._check()

    @rule(step=st.integers(0, 30))
    def crash(self, step):
        before = shotseek.open(self.archive.store).status().generation
        Writer(self.archive, die_at=step).was_killed()
        if shotseek.open(self.archive.store).status().generation != before:
            self.published = dict(self.archive.files)
        self._check()

    @rule()
    def gc(self):
        assert not shotseek.gc(self.archive.store).busy
        self._check()

    @rule()
    def open_a_reader(self):
        opened = shotseek.open(self.archive.store)
        opened.features("number", f"{min(self.published)}_1")
        self.readers = [*self.readers[-1:], (opened, self.published)]

    @rule(data=st.data())
    def lose_a_file(self, data):
        self.readers = []
        files = self.archive.folders("segments/*/*/values/c/0/0")
        files[data.draw(st.integers(0, len(files) - 1))].unlink()
        self.index()

    def teardown(self):
        if not self.archive.files:  # Hypothesis gave this sequence up before its start
            return
        self.index()
        self.readers = []
        assert not shotseek.gc(self.archive.store).in_use
        assert same(self.archive.contents(), self.archive.fresh())
        assert shotseek.verify(self.archive.store).faults == []
        assert len(self.archive.folders("generations/*")) == 1
        assert len(self.archive.folders("segments/*/*")) == len(self.archive.folders("segments/*"))


def test_any_sequence_of_operations(new_archive, soak):
    """`make soak` draws new ones each time. A failure is shrunk, and printed as a program."""
    limits = settings(
        max_examples=40 if soak else 6,
        stateful_step_count=30 if soak else 12,
        derandomize=not soak,
        print_blob=True,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Operations(new_archive()), settings=limits)

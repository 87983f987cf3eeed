from shotseek.extractors.decoders.decord import DecordReader
from tests.extractors.test_decoders import counting, needs_decord, numbers_and_times
from tests.support.videos import write_video


@needs_decord
def test_frames_without_stamps_are_counted(tmp_path):
    """An Xvid AVI with B-frames is such a file."""
    path = write_video(tmp_path / "a.avi", 60, codec="mpeg4", options={"bf": "2"})
    assert numbers_and_times(DecordReader(path)) == counting(60)

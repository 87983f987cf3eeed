"""Sound is tested with a beep that stands for a voice, and Whisper with a synthetic speaker."""

import errno
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from shotseek.extractors.decoders import containers, sound
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.errors import DecodeError, ExtractorError, PassingError
from shotseek.extractors.text import phrasing, speech, voice, whisper_weights
from shotseek.extractors.text.cues import Track

HUM = "0.5*sin(2*PI*60*t)"


def beep(start, end, level=0.3):
    return f"{level}*sin(2*PI*1000*t)*between(t,{start},{end})"


def picture(seconds=4):
    return f"-f lavfi -i color=s=32x32:r=25:d={seconds}"


def track(*channels, seconds=4, rate=16000):
    return f"-f lavfi -i \"aevalsrc='{'|'.join(channels)}':d={seconds}:s={rate}\""


def write(path, *inputs, options=""):
    maps = [f"-map {number}" for number in range(len(inputs))]
    arguments = shlex.split(" ".join([*inputs, *maps, options]))
    subprocess.run(["ffmpeg", "-v", "error", *arguments, path], check=True)
    return path


def detect_beep(samples):
    spectrum = np.abs(np.fft.rfft(samples.reshape(-1, voice.TICK_SAMPLES)))
    return (spectrum[:, 1000 * voice.TICK_SAMPLES // sound.RATE] > 25).astype(np.float32)


def windows_of(path, reached=lambda seconds: None):
    return list(voice.windows(sound.blocks(path, reached), detect_beep))


def assert_beeps(path, *expected):
    ticks = [tick.number for window in windows_of(path) for tick in window if tick.voice]
    runs = np.split(ticks, np.flatnonzero(np.diff(ticks) > 1) + 1)
    found = [(run[0], run[-1] + 1) for run in runs if len(run)]
    assert len(found) == len(expected)
    assert np.array(found) * voice.TICK_SECONDS == pytest.approx(np.array(expected), abs=0.15)


CAMERAS = {
    "first track silent": [track("0", "0"), track(beep(1, 2), beep(1, 2))],
    "first track hums": [track(HUM, HUM), track(beep(1, 2), beep(1, 2))],
    "right channel only": [track("0", beep(1, 2))],
    "opposite phases": [track(beep(1, 2), f"-{beep(1, 2)}")],
    "very quiet beside a hum": [track(HUM, beep(1, 2, level=0.001))],
    "one of 16 channels": [track(*["0"] * 11, beep(1, 2), *["0"] * 4)],
    "a track for each microphone": [track(beep(1, 1.5)), track(beep(1.5, 2))],
    "a commentary": [track(beep(1, 2), beep(1, 2)), track(beep(3, 4), beep(3, 4))],
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_voice_is_found_wherever_it_was_put(tmp_path, camera):
    path = write(tmp_path / "a.mkv", picture(), *CAMERAS[camera], options="-c:a pcm_s16le")
    assert_beeps(path, (1, 2))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mpg", "flv"])
def test_sound_that_starts_late_keeps_its_place(tmp_path, suffix):
    late = "-itsoffset 2 " + track(beep(1, 2), seconds=3, rate=44100)
    assert_beeps(write(tmp_path / f"a.{suffix}", picture(5), late), (3, 4))


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_time_counts_from_the_first_frame(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write(path, "-itsoffset 2 " + picture(2), track(beep(3, 3.5)), options="-output_ts_offset 600")
    assert_beeps(path, (1, 1.5))


@pytest.mark.parametrize("second", ["", "-output_ts_offset 900", "-mpegts_start_pid 500"])
def test_joined_recordings_follow_one_another_as_their_frames_do(tmp_path, second):
    one = write(tmp_path / "1.ts", picture(), track(beep(1, 2)))
    two = write(tmp_path / "2.ts", picture(), track(beep(2, 3), "0", rate=48000), options=second)
    (joined := tmp_path / "joined.ts").write_bytes(one.read_bytes() + two.read_bytes())
    assert [frame.time for frame in PyAVReader(joined)][100] == pytest.approx(4, abs=0.05)
    assert_beeps(joined, (1, 2), (6, 7))


def test_a_damaged_file_keeps_the_sound_around_the_damage(tmp_path):
    beeps = track(f"{beep(1, 2)}+{beep(17, 18)}", seconds=20)
    path = write(tmp_path / "a.mkv", picture(20), beeps, options="-c:a mp2 -cluster_time_limit 500")
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])
    assert_beeps(path, (1, 2), (17, 18))
    path.write_bytes(data[:third])
    assert_beeps(path, (1, 2))


def test_sound_that_cannot_be_decoded_is_an_error(tmp_path):
    path = write(tmp_path / "a.mkv", picture(), track(HUM), options="-c:a ac3 -bsf:a noise=1")
    with pytest.raises(DecodeError, match="has sound that cannot be decoded"):
        windows_of(path)
    path.write_bytes(path.read_bytes().replace(b"A_AC3", b"A_XYZ"))
    with pytest.raises(DecodeError, match="has a sound codec that FFmpeg cannot decode"):
        windows_of(path)


def test_a_failing_disk_is_not_held_against_the_file(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(containers, "open_file", fail)
    with pytest.raises(PassingError, match="Input/output error"):
        windows_of(tmp_path / "a.mp4")


def test_speech_is_streamed_in_full_windows_that_end_at_pauses(tmp_path):
    talk = track("0.3*sin(2*PI*1000*t)*between(mod(t,10),1,5)", seconds=200, rate=4000)
    path, reports = write(tmp_path / "a.mov", picture(1), talk, options="-c:a pcm_s16le"), []
    windows = voice.windows(sound.blocks(path, reports.append), detect_beep)
    first = next(windows)
    assert 60 < reports[-1] < 120
    everything = [first, *windows]
    assert len(everything) == 4
    assert all(len(each) <= voice.WINDOW_TICKS and not each[-1].voice for each in everything)
    voiced = sum(tick.voice for each in everything for tick in each)
    assert voiced * voice.TICK_SECONDS == pytest.approx(80, abs=1)
    assert np.diff(reports).max() < 30


def test_a_word_does_not_reach_across_a_pause_that_was_cut_out():
    window = [voice.Tick(number, 1.0, None) for number in [*range(20), *range(1000, 1030)]]
    said = [(" One", 0, 15), (",", 15, 17), (" ¿", 17, 17), ("two", 17, 40), ("?", 40, 50)]
    words = phrasing.timed_words(window, [phrasing.Said(*each) for each in said])
    cues = [(cue.start, cue.end, cue.text) for cue in phrasing.cues_of(words)]
    assert cues == [(0, 0.48, "One,"), (32, 32.64, "¿two?")]


def test_a_long_voice_with_no_words_is_heard_again():
    window = [voice.Tick(number, float(number < 400), None) for number in range(500)]
    said = [phrasing.Said(" word", start, start + 20) for start in (0, 50, 300, 380)]
    assert phrasing.missed(window, phrasing.timed_words(window, said)) == [window[70:300]]
    assert phrasing.missed(window, []) == [window[:250], window[250:]]
    assert phrasing.missed(window[:100], []) == []


def test_long_speech_is_broken_at_its_sentences():
    text = (
        "We went to see the old mill by the river. It was sold to Mr. Hale a year ago, they said."
    )
    words = [phrasing.Timed(f" {word}", n / 2, n / 2 + 0.5) for n, word in enumerate(text.split())]
    cues = list(phrasing.cues_of(words))
    assert [cue.text for cue in cues] == [text[:41], text[42:]]
    assert [cues[1].text[word.offset] for word in cues[1].words[:4]] == list("Iwst")


def test_a_missing_extra_or_file_is_named(tmp_path, monkeypatch):
    pytest.importorskip("faster_whisper")
    (tmp_path / "whisper").mkdir()
    with pytest.raises(ExtractorError, match=r"lack the file .*model\.safetensors"):
        speech.prepare(tmp_path)
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(ExtractorError, match=r"\.\[speech\]"):
        speech.prepare(None)


def test_a_loop_is_cut_but_a_stammer_is_not():
    whisper = pytest.importorskip("shotseek.extractors.text.whisper")
    sentence, loop = list(range(10, 20)), [3, 4, 5] * 30
    assert whisper.before_loop([*sentence, *loop]) == sentence
    assert whisper.before_loop([1, *loop]) == []
    assert whisper.before_loop(stammer := [1, *[3, 4] * 4, 2]) == stammer


MUSIC = "0.2*exp(-3*mod(t,0.5))*(sin(2*PI*220*t*(1+mod(floor(2*t),5)/4))+sin(2*PI*330*t))"


@pytest.mark.parametrize("sounds", [[], ["0"], [beep(0, 4)], ["random(0)/4"], [MUSIC]])
def test_without_a_voice_there_are_no_words_and_whisper_is_not_needed(tmp_path, sounds):
    pytest.importorskip("faster_whisper")
    path = write(tmp_path / "a.mp4", picture(), *map(track, sounds))
    reader = speech.Reader(tmp_path / "no weights", "cpu", 1)
    assert reader.read(path, lambda seconds: None) == Track([])


@pytest.fixture(scope="module")
def reader():
    pytest.importorskip("faster_whisper")
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    try:
        whisper_weights.find_weights(whisper_weights.WHISPER, None)
    except ExtractorError as error:
        pytest.skip(str(error))
    speech.prepare(None)
    return speech.Reader(None, "auto", 1)


def say(path, language, text):
    subprocess.run(["espeak-ng", "-v", language, "-s", "140", "-w", path, text], check=True)
    return f"-i {shlex.quote(str(path))}"


def test_words_are_read_with_their_times_from_a_quiet_second_track(reader, tmp_path):
    one = say(tmp_path / "1.wav", "en-us", "Good morning, and welcome to the evening news.")
    two = say(tmp_path / "2.wav", "en-us", "Today the president visited the university.")
    mix = "[2]adelay=9000[a];[3]adelay=50000[b];[a][b]amix,volume=-35dB,pan=stereo|c1=c0[voice]"
    inputs = f"{picture(60)} {track('0', '0', seconds=60)} {one} {two}"
    path = write(tmp_path / "a.mp4", inputs, options=f"-map 1 -filter_complex {mix} -map [voice]")
    heard = reader.read(path, lambda seconds: None)
    starts = {
        re.match(r"\w+", cue.text[word.offset :])[0].lower(): word.start
        for cue in heard.cues
        for word in cue.words
    }
    assert heard.language == "en"
    assert [starts["good"], starts["today"]] == pytest.approx([9, 50], abs=0.3)
    assert 10 < starts["welcome"] < starts["news"] < 13
    assert all(cue.end - cue.start <= phrasing.CUE_SECONDS for cue in heard.cues)


def test_the_language_is_detected_on_the_cpu_if_the_gpu_fails(
    reader, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 100)
    text = "Guten Morgen, meine Damen und Herren. Heute ist das Wetter in Deutschland sehr schön."
    path = write(tmp_path / "a.mp4", picture(8), say(tmp_path / "a.wav", "de", text))
    heard = speech.Reader(None, "cuda:99", 1).read(path, lambda seconds: None)
    assert "Speech is read on the CPU" in caplog.text
    assert heard.language == "de"
    assert "Deutschland" in " ".join(cue.text for cue in heard.cues)

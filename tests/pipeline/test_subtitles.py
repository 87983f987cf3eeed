import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shotseek.extractors.text.cues import Cue, Word
from shotseek.extractors.text.languages import language_code
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.subtitles import MOST_MEGABYTES, read_subtitles, subtitle_text

SRT = "1\n00:00:01,000 --> 00:00:02,500\nGrüße aus\nKöln\n\n2\n00:01:03,000 --> 00:01:04,000\n42\n"
CUES = [Cue(1, 2.5, "Grüße aus Köln"), Cue(63, 64, "42")]
ASS = "[Script Info]\n[Events]\nFormat: Start, End, Text\n"
# Each line is shown three times: as it is said, alone for a moment, and above the next.
ROLLING = [
    ("01.000", "02.990", " \nwe<00:00:01.500><c> said</c>"),
    ("02.990", "03.000", "we said\n "),
    ("03.000", "04.990", "we said\nno<00:00:04.000><c> no</c>"),
    ("04.990", "05.000", "no no\n "),
    ("05.000", "06.990", "no no\nno<00:00:06.000><c> no</c>"),
    ("06.990", "07.000", "no no\n "),
    ("07.000", "08.000", "no no\nthanks"),
]


@pytest.fixture
def read(tmp_path):
    def read(text, suffix=".srt", encoding="utf-8"):
        path = tmp_path / f"talk{suffix}"
        path.write_bytes(text.encode(encoding))
        return read_subtitles(path)

    return read


def entries(screens):
    return "".join(f"00:00:{start} --> 00:00:{end}\n{text}\n\n" for start, end, text in screens)


def texts(track):
    return [cue.text for cue in track.cues]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_is_read_in_each_of_its_forms(read, encoding):
    assert read(SRT, encoding=encoding).cues == CUES


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("\n", "\r"),
        ("\n", "\r\r\n"),
        ("\n", "\n\n"),
        ("\n", " \n"),
        ("\n\n", "\n"),
        ("\n2\n", "\n"),
        ("\n2\n", "\n\ufeff2\n"),
        (" --> ", "->"),
        (":", ": "),
        (",000", ""),
        (",500", ".5 X1:40 X2:600"),
    ],
)
def test_subrip_as_other_tools_write_it(read, usual, odd):
    assert read(SRT.replace(usual, odd)).cues == CUES


def test_only_the_cues_of_webvtt_are_words(read):
    track = read(
        "WEBVTT\nLanguage: de-AT\n\nSTYLE\n::cue { color: red }\n\nfirst\n"
        "00:01.000 --> 00:02.500 line:0\n<v Anna>Grüße aus <c.loud>Köln</c>\n\n"
        "NOTE check\nthis\n\nsecond one\n01:03.000 --> 01:04.000\n42\n\nNOTE\nthe end\n",
        ".vtt",
    )
    assert (track.cues, track.language) == (CUES, "de")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('{\\an8}<font color="red"><I>un</I>real</font><br/>life', "unreal life"),
        ("<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>へ", "東京へ"),
        ("&lt;i&gt; Q&A &amp;amp; x&nbsp;y &copy=1", "<i> Q&A &amp; x y &copy=1"),
        *((text, text) for text in ["<script>a < b > c</script>", "1:30 -> 2:30", "a --> {b}"]),
    ],
)
def test_markup_goes_and_other_text_stays(read, written, plain):
    assert texts(read(entries([("01,000", "02,000", written)]))) == [plain]


def test_substation_gives_each_line_once_without_its_drawings(read):
    track = read(
        ASS + "Comment: 0:00:00.00,0:00:01.00,to do\n"
        "Dialogue: 0:00:03.96,0:00:04.00,{\\p1}m 0 0 l 9 9{\\p0}Exit{a note}\n"
        "Dialogue: 0:00:03.96,0:00:04.00,{\\blur3}Exit\n"
        "Dialogue: 0:00:04.00,0:00:04.04,{\\pos(1,2)}Exit\n"
        "Dialogue: 0:00:01.00,0:00:02.50,{\\k20}Ka{\\k30}ra,\\Noke\\h<b>\n",
        ".ass",
    )
    assert track.cues == [Cue(1, 2.5, "Kara, oke <b>"), Cue(3.96, 4.04, "Exit")]


def test_rolling_captions_give_each_line_as_often_as_it_is_said(read):
    track = read("WEBVTT\n\n" + entries(ROLLING), ".vtt")
    assert texts(track) == ["we said", "no no", "no no", "thanks"]
    assert track.cues[0] == Cue(1, 2.99, "we said", (Word(0, 1, 1.5), Word(3, 1.5, 2.99)))


@pytest.mark.parametrize("step", [1, 2], ids=["whole", "without-brief-cues"])
def test_so_do_those_converted_to_subrip(read, step):
    lines = ["we said", "we said", "we said\nno no", "no no", "no no\nno no", "no no"]
    screens = [
        (start, end, text)
        for (start, end, _), text in zip(ROLLING, [*lines, "no no\nthanks"], strict=True)
    ]
    said = [(cue.start, cue.text) for cue in read(entries(screens[::step])).cues]
    assert said == [(1, "we said"), (3, "no no"), (5, "no no"), (7, "thanks")]


def test_a_refrain_is_not_taken_for_rolling(read):
    refrain = [(f"0{n},000", f"0{n + 1},000", "Let it be\nlet it be") for n in range(4)]
    assert len(read(entries(refrain)).cues) == 4


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (" \n", "utf-8", "talk.srt is empty"),
        ("<html>Not found</html>", "utf-8", "talk.srt has no cues"),
        (entries([("01,000", "02,000", "<i></i>")]), "utf-8", "all of its cues are empty"),
        (SRT, "cp1252", "talk.srt, line 3: this is not UTF-8"),
        (SRT.replace("01:04", "01:O4"), "utf-8", "line 7: '00:01:O4,000' is not a time"),
        (SRT.replace("01:03", "01:O3"), "utf-8", "line 7: '00:01:O3,000' is not a time"),
        (ASS + "Dialogue: 0:00:01.00", "utf-8", "line 4: this Dialogue has 1 of its 3 fields"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, encoding, message):
    with pytest.raises(InputError, match=message):
        read(text, encoding=encoding)


def test_a_huge_or_missing_file_is_refused(tmp_path):
    path = tmp_path / "talk.srt"
    with pytest.raises(InputError, match="No such file"):
        read_subtitles(path)
    with path.open("wb") as file:
        file.truncate(MOST_MEGABYTES * 10**6 + 1)
    with pytest.raises(InputError, match="the limit for subtitles is 50 MB"):
        read_subtitles(path)


PIECES = ["<", ">", "i", "/", "&", "amp;", "--", "-", "\\", "N", "h", "{", "}", "y:", "7", " "]
PIECES += ["\n\n", "00:00:01.000", "→", "NOTE", "[Events]", "#60;", "é", "<b>", "rt"]


@pytest.mark.parametrize("format", ["srt", "vtt"])
@settings(max_examples=150, deadline=None)
@given(said=st.lists(st.lists(st.sampled_from(PIECES)).map("".join).filter(str.strip), min_size=1))
def test_what_is_written_reads_back_the_same(tmp_path_factory, format, said):
    path = tmp_path_factory.getbasetemp() / f"written.{format}"
    cues = [Cue(3599.5 + n, 3600.5 + n, text) for n, text in enumerate(said)]
    path.write_text(subtitle_text(cues, format), encoding="utf-8")
    expected = [Cue(cue.start, cue.end, " ".join(cue.text.split())) for cue in cues]
    assert read_subtitles(path).cues == expected


def test_each_format_escapes_only_what_it_must():
    cues = [Cue(59.9996, 61.25, "Q&A: a < b --> <i>")]
    assert subtitle_text(cues, "text") == "Q&A: a < b --> <i>\n"
    assert subtitle_text(cues, "srt") == (
        "1\n00:01:00,000 --> 00:01:01,250\nQ&A: a < b --&gt; &lt;i>\n"
    )
    assert subtitle_text(cues, "vtt") == (
        "WEBVTT\n\n00:01:00.000 --> 00:01:01.250\nQ&amp;A: a &lt; b --&gt; &lt;i&gt;\n"
    )


def test_languages_by_any_name():
    names = ["en", "ENG", "en-US", "english", "ger", "deu", "pt_BR", "zh-Hans", "iw", "Greek"]
    codes = ["en", "en", "en", "en", "de", "de", "pt", "zh", "he", "el"]
    assert [language_code(name) for name in names] == codes
    assert {language_code(name) for name in ["", "und", "sdh", "forced", "2019"]} == {None}


def test_real_files_give_cues_or_a_cause(sample_data):
    refused = set()
    for path in (sample_data / "subtitles").glob("*/*"):
        try:
            assert not any("-->" in text or "NOTE" in text for text in texts(read_subtitles(path)))
        except InputError:
            refused.add(path.name)
    assert refused == {"no_captions.vtt", "subtitle_with_attached_images_aegisub.ass"}
    rolling = read_subtitles(sample_data / "subtitles/webvtt-py/youtube_dl.vtt")
    assert texts(rolling) == ["yeah", "what", "this will happen is I'm telling"]

"""Every caption format, as published and as people save it again."""

import json

import pytest

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.captions import read_captions

CAPTIONS = [("v1", "a dog, running"), ("-4ws_5_15", "fan #1 in a café")]
MSVD_HEADER = "VideoID,Start,End,WorkerID,Source,AnnotationTime,Language,Description"
FORMATS = [
    "v1#enc#3 a dog, running\n-4ws_5_15#0   fan #1 in a\xa0café\n",
    "My captions\nv1#0\ta dog, running\n-4ws_5_15#0\tfan #1 in a café\n",
    "# clip, then sentence\n#\nv1 a dog, running\n-4ws_5_15 fan #1 in a café\n",
    "video_id caption\nv1 a dog, running\n-4ws_5_15 fan #1 in a café\n",
    '"v1#0","a dog, running"\n"-4ws_5_15","fan #1 in a café"\n',
    "v1#0;a dog, running;\n-4ws_5_15;fan #1 in a café;\n",
    "https://a.example/9/v1.gif\ta dog, running\nhttp://a.example/-4ws_5_15.gif?x=1\t"
    "fan #1 in a café\n",
    'key,vid_key,video_id,sentence\nr0,m1,v1,"a dog, running"\nr1,m2,-4ws_5_15,fan #1 in a café\n',
    "key,vid_key,video_id,sentence\nr0,m1,v1,a dog, running\nr1,m2,-4ws_5_15,fan #1 in a café\n",
    "[draft] Test set;;\nSentence;ID;Video ID\na dog, running;0;v1\nfan #1 in a café;1;-4ws_5_15\n",
    '\tclip\tdescription\n0\tv1\t"a dog,\nrunning"\n\t-4ws_5_15\tfan #1 in a café\n',
    "id;caption\nv1;a dog, running\n\ufeffid;caption\n-4ws_5_15;fan #1 in a café\n",
    json.dumps({"sentences": [{"video_id": c, "caption": s} for c, s in CAPTIONS]}, indent=1),
    json.dumps([{"videoID": c, "enCap": [s], "chCap": ["狗"]} for c, s in CAPTIONS]),
]


@pytest.fixture
def read(tmp_path):
    def read(text, split=None):
        (tmp_path / "given").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_captions(tmp_path / "given", split)

    return read


@pytest.fixture
def logged(caplog, monkeypatch):
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    return caplog


def msrvtt(**splits):
    videos = [{"video_id": clip, "split": split} for clip, split in splits.items() if split]
    sentences = [{"video_id": clip, "caption": "a dog"} for clip in splits]
    return json.dumps({"videos": videos, "sentences": sentences})


@pytest.mark.parametrize("text", FORMATS)
def test_every_format_gives_the_same_captions(read, text):
    assert read(text) == CAPTIONS
    assert read(text, "train") == CAPTIONS
    assert read("\ufeff" + text.replace("\n", "\r\n").rstrip()) == CAPTIONS
    assert read(text.replace("\n", "\r")) == CAPTIONS
    assert read("\n" + text.replace("\n", "  \n\n")) == CAPTIONS


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_msvds_official_table_names_clips_by_their_times_and_keeps_english(read, logged, separator):
    rows = [
        MSVD_HEADER,
        "mv89psg6zh4,33,46,588702,unverified,55,Slovene,Papagaj se umiva.",
        "mv89psg6zh4,33,46,682611,clean,66,English,A bird bathes.",
        "-4ws,5.0,15.0,1,clean,9,English,A fan turns.",
    ]
    assert read("\r\r\n".join(rows).replace(",", separator)) == [
        ("mv89psg6zh4_33_46", "A bird bathes."),
        ("-4ws_5_15", "A fan turns."),
    ]
    assert "left out 1 captions whose language is not English" in logged.text


def test_a_first_clip_with_a_plain_name_is_no_title(read):
    assert read("beach a wave\n;;\nclip2 a dog\n") == [("beach", "a wave"), ("clip2", "a dog")]


@pytest.mark.parametrize(
    ("split", "clips", "message"),
    [
        ("train", "a", "left out the others: 1 test, 1 unassigned, 2 validate"),
        ("validate", "bc", "left out the others: 1 test, 1 train, 1 unassigned"),
        (None, "abcde", ""),
    ],
)
def test_only_the_wanted_split_is_read(read, logged, split, clips, message):
    captions = read(msrvtt(a="Train", b="validate", c="val", d="test", e=None), split)
    assert [caption.clip for caption in captions] == list(clips)
    assert message in logged.text


def test_a_file_of_one_other_split_is_used_with_a_warning(read, logged):
    assert len(read(msrvtt(a="test", b="test"), "validate")) == 2
    assert [record.levelname for record in logged.records] == ["WARNING"]
    assert "no validate clips, so all its clips are used: 2 test" in logged.text


@pytest.mark.parametrize(
    "text",
    [
        "video_id,sentence\nv1,a dog\nv2,\n",
        "video_id\tsentence\nv1\ta dog\nv2\t\n",
        '[{"videoID": "v1", "enCap": ["a dog"]}, {"videoID": "v2", "enCap": []}]',
    ],
)
def test_empty_captions_are_counted(read, logged, text):
    assert read(text) == [("v1", "a dog")]
    assert "left out 1 empty captions, the first of v2" in logged.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no captions"),
        ("key,vid_key,video_id,sentence\n", "holds no captions"),
        (f"{MSVD_HEADER}\na,1,2,3,clean,4,German,Ein Hund", "no captions whose language is"),
        (f"{MSVD_HEADER}\na,1,,3,clean,4,English,A dog", "line 2: Start and End should be whole"),
        ("v1#0 a dog\nv2#0\n", "line 2: expected a clip id and a sentence"),
        ("v1#0\nv2#0 a dog\n", "line 1: expected a clip id and a sentence"),
        ("#NAME?\ta cat\nab_1_5\ta dog\n", "line 1: expected a clip id"),
        ("v1#0 a\nv1#1 café".encode("cp1252"), "line 2: this is not UTF-8"),
        ("v1#0 a dog".encode("utf-16"), "line 1: this is not UTF-8"),
        ("a dog\thttps://a.example/v1.gif\n", "line 1: .*need a header"),
        ('v1\t"a dog\nthat runs"\n', "line 1: the sentence runs on"),
        ("video_id,label\nv1,a dog\n", "line 1: the header should name"),
        ("key vid_key video_id sentence\nr0 m1 v1 a dog\n", "line 1: the header should name"),
        ("sentence,video_id\na dog, running,v1\n", "line 2: the header has 2 columns"),
        ("video_id,sentence\n,a dog\n", "line 2: expected a clip id"),
        ('video_id,sentence\nv1,"a dog\nv2,a cat"\n', "line 2: a quote opens"),
        ('video_id,sentence\nv1,"a dog\n', "line 2: a quote opens"),
        ('[\n{"videoID": "v1"\n"enCap": []}]', "line 3, column 1: this is not JSON"),
        ('// mine\n[{"videoID": "v1"}]', "line 1, column 1: this is not JSON"),
        ('[{"videoID": "v1"}]', "entry 1 of the list: v1 has no `caption` or `enCap`"),
        ('[{"videoID": "v1", "enCap": [3]}]', "entry 1 of the list: a caption should be text"),
        ('{"sentences": [{"caption": "a"}]}', "entry 1 of `sentences`: expected a clip id"),
        ('{"sentences": ["a dog"]}', "entry 1 of `sentences`: expected an object"),
        ('{"videos": []}', "should be an object with `sentences`"),
        (msrvtt(a="validate", b="test"), "no train clips, only others: 1 test, 1 validate"),
        (msrvtt(a="train", b="test").replace('"b"', '"a"'), "entry 2 .* a is in two splits"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"given.*{message}"):
        read(text, "train")

"""Captions, topics, concept lists and profiles, as people save them."""

import pytest

from pipeline.concepts.lists import read_concepts
from pipeline.errors import InputError
from pipeline.profiles import Profile, read_profile
from pipeline.search.trec import read_topics
from pipeline.training.captions import read_captions

RESAVED = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    lambda text: "\n" + text.replace("\n", "  \n\n;;\n"),
    lambda text: text.replace("\n", "\r"),
]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize("line", ["{} {}\n", "{}   {}\n", "{}\t{}\n", "{};{};\n", '"{}","{}"\n'])
def test_captions_and_topics(saved, resave, line):
    rows = [("video1#enc#3", "a dog, running"), ("-4ws_5_15", "number #1 fan")]
    captions = read_captions(saved(resave("".join(line.format(*row) for row in rows))))
    assert captions == [("video1", "a dog, running"), ("-4ws_5_15", "number #1 fan")]
    topics = {"661": "a hang glider", "662": "2 people (not 3), indoors"}
    text = "My topics\n" + "".join(line.format(*row) for row in topics.items())
    assert read_topics(saved(resave(text))) == topics


@pytest.mark.parametrize("resave", RESAVED)
def test_concept_lists(saved, resave):
    text = "# mine\nDog\nice  cream\ndog\ncafé\n"
    assert read_concepts(saved(resave(text))) == ["dog", "ice cream", "café"]


def test_the_built_in_list_has_over_500_concepts():
    assert len(read_concepts()) > 500


def test_a_profile_finds_its_concepts_beside_it(saved):
    saved("dog\n", "mine.txt")
    path = saved('backbones = ["SigLIP2", "swin"]\nconcepts = "mine.txt"\n', "p.toml")
    assert read_profile(str(path)) == Profile(["siglip2", "swin"], True, ["dog"])


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_captions, "v1#0 a dog\nv2#0\n", "line 2: expected a clip id and a sentence"),
        (read_captions, "\n", "holds no line"),
        (read_captions, "v1#0 a\nv1#1 café".encode("cp1252"), "line 2: this is not UTF-8"),
        (read_captions, "v1#0 a dog".encode("utf-16"), "line 1: this is not UTF-8"),
        (read_topics, "661 a dog\na cat\n", "line 2: expected a topic number"),
        (read_topics, "661\n662 a cat\n", "line 1: expected a topic number"),
        (read_topics, "661 a dog\n1661 a cat\n", "line 2: topic 1661 is on line 1 too"),
        (read_concepts, "dog\ncat;3\n", "line 2: expected one concept"),
        (read_concepts, "# none\n", "should list 1 to"),
        (read_profile, "backbones = [\n\nswin]", "line 3"),
        (read_profile, "backbone = []", "no setting 'backbone'"),
        (read_profile, 'backbones = ["vgg"]', "no backbone 'vgg'"),
        (read_profile, 'backbones = "swin"', "should be a list"),
        (read_profile, "", "names no backbone"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(saved, reader, text, message):
    path = saved(text, "bad.toml")
    with pytest.raises(InputError, match=f"bad.toml.*{message}"):
        reader(str(path) if reader is read_profile else path)

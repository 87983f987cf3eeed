"""Topics, concept lists, profiles, word vectors, shot lists and ids, as people save them."""

import pytest

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.lists import EVERYDAY, read_concepts
from shotseek.pipeline.formats.trec import read_topics
from shotseek.pipeline.indexing.importing.files import open_features
from shotseek.pipeline.indexing.profiles import Profile, read_profile
from shotseek.pipeline.models.inputs import Vocabulary
from shotseek.pipeline.sources.v3c import read_shots
from shotseek.pipeline.training.word_vectors import read_word_vectors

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
def test_topics(saved, resave, line):
    topics = {"661": "a hang glider", "662": "2 people (not 3), indoors"}
    text = "My topics\n" + "".join(line.format(*row) for row in topics.items())
    assert read_topics(saved(resave(text))) == topics


@pytest.mark.parametrize("resave", RESAVED)
def test_concept_lists(saved, resave):
    text = "# mine\nDog\nice  cream\ndog\ncafé\n"
    assert read_concepts(saved(resave(text))) == ["dog", "ice cream", "café"]


def test_no_line_of_the_built_in_list_is_lost_or_changed():
    lines = [line for line in EVERYDAY.read_text().splitlines() if line and line[0] != "#"]
    assert read_concepts() == lines


def test_a_profile_finds_its_concepts_beside_it(saved):
    saved("dog\n", "mine.txt")
    path = saved('backbones = ["SigLIP2", "swin"]\nconcepts = "mine.txt"\n', "p.toml")
    assert read_profile(str(path)) == Profile(["siglip2", "swin"], True, ["dog"])


def read_vectors(path):
    numbers, vectors = read_word_vectors(path, Vocabulary(["at", "cat", "dog"]))
    return dict(zip(numbers, vectors.tolist(), strict=True))


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize(
    "text",
    [
        "2 2\ncat 0.5 -1\nbird 7 7\ndog 2 3\n",
        "Cat and dog vectors\ncat\t0.5\t-1\ndog\t2\t3\n",
        'word,x,y\n"cat",0.5,-1\n"dog",2,3\n',
        "cat;0,5;-1;\ndog;2;3;\n",
        "Cat 9 9\ncat 0.5 -1\nat name@domain.com 8 8\nDog 2 3\nDOG 9 9\ncat 9 9\n",
    ],
)
def test_word_vectors(saved, resave, text):
    assert read_vectors(saved(resave(text))) == {2: [0.5, -1], 3: [2, 3]}


@pytest.mark.parametrize("shape", ["2 1", "2,1\r\n", "\ufeff2 x 1"])
@pytest.mark.parametrize("ids", ["a b,c", '"a"\r\n"b,c"\r\n', "a;\n;\nb,c;\n"])
def test_the_ids_and_shape_of_features(saved, shape, ids):
    saved(shape, "shape.txt")
    saved(ids, "id.txt")
    features = open_features(saved(bytes(8), "feature.bin"))
    assert (features.ids, features.values.shape) == (["a", "b,c"], (2, 1))


@pytest.mark.parametrize(
    ("row", "message"),
    [("0,0,1.099,43.96", "no thousands separator"), ("0,0,49,1,96", "decimals with a point")],
)
def test_an_ambiguous_number_in_a_shot_list_is_refused(saved, tmp_path, row, message):
    (tmp_path / "msb").mkdir()
    saved(f"startframe,starttime,endframe,endtime\n{row}\n", "msb/1.tsv")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_shots(tmp_path, "1")


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_vectors, "dog 1 2\ncat 1\n", "line 2: expected a word and 2 finite numbers"),
        (read_vectors, "dog 1 2\ncat n/a 2\n", "line 2: expected a word and 2 finite numbers"),
        (read_vectors, "dog n/a 2\ncat 1 2\n", "line 1: expected a word and 2 finite numbers"),
        (read_vectors, "dog nan 2\n", "line 1: expected a word and 2 finite numbers"),
        (read_vectors, b"1 2\ndog \0\0\x80?\0\0\0@", "line 2: this is not UTF-8"),
        (read_vectors, "bird 1 2\n", "none of the captions' words"),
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

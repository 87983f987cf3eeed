import pytest

from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.phrases import count_phrases, phrases_in
from shotseek.pipeline.formats.captions import read_captions


@pytest.mark.parametrize(
    ("caption", "found", "absent"),
    [
        ("A young man is singing on the stage", ["young man", "on stage"], "singing on"),
        ("two people wearing blue jackets", ["two people", "wear blue jackets"], "wear blue"),
        ("a man plays his guitar", ["play guitar"], "man plays"),
        ("a dog barks at a wrestling match", ["wrestling match"], "dog barks"),
        ("a woman cooking food on a cooking show", ["cook food", "cooking show"], "cook show"),
        ("a man is playing a guitar", ["man playing guitar"], "man playing"),
        ("people dancing, a man in a suit speaking", ["people dancing"], "suit speaking"),
        ("a girl in front of a crowd", ["in front of crowd"], "in front"),
        ("they are singing and dancing", ["sing and dance"], "sing and dancing"),
        ("a black and white photo, kitchen", ["black and white"], "photo kitchen"),
    ],
)
def test_phrases_are_whole_and_readable(caption, found, absent):
    phrases = set(phrases_in(caption))
    assert phrases >= set(found)
    assert absent not in phrases


def test_a_count_is_the_number_of_captions_that_hold_the_phrase():
    captions = ["a young man and a young man", "young men play guitars", "the young man"]
    captions += ["she plays a guitar", "she plays a guitar", "a young man", "on a stage"]
    counts = count_phrases(captions, more_than=2)
    assert list(counts.items()) == [("young man", 4), ("play guitar", 3)]
    bank = ConceptBank(list(counts))
    assert [sum(n in bank.held_by(text) for text in captions) for n in (0, 1)] == [4, 3]
    assert count_phrases(captions, more_than=4) == {}


def test_real_captions_give_thousands_of_phrases(sample_data):
    captions = read_captions(sample_data / "captions/msrvtt-train.caption.txt")
    counts = count_phrases([caption.sentence for caption in captions], more_than=20)
    assert len(counts) > 2000
    assert {"young man", "on stage", "play guitar", "people dancing"} <= set(counts)

import pytest

from pipeline.concepts.bank import ConceptBank, count_words
from pipeline.concepts.words import lemmas


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Two women are SINGING", "two woman be sing"),
        ("a man's dogs ran; children swimming", "a man dog run child swim"),
        ("men cooking in buildings", "man cook in building"),
        ("a building, a wedding and the news", "a building a wedding and the news"),
        ("knives leaves buses", "knife leaf bus"),
        ("minecraft café", "minecraft café"),
    ],
)
def test_lemmas(text, expected):
    assert " ".join(lemmas(text)) == expected


def test_the_bank_counts_a_word_once_a_caption_and_drops_stop_words():
    captions = ["the dog and the dogs", "a dog runs", "dogs are running", "the cat"]
    assert count_words(captions, more_than=1) == {"dog": 3, "run": 2}
    assert count_words(captions, more_than=2) == {"dog": 3}


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("Dogs swim", ["dog", "swimming"]),
        ("two hot dogs", ["hot dog"]),
        ("a hot day for a dog, a dog", ["dog"]),
        ("a t shirt", ["t-shirt"]),
        ("nothing known", []),
        ("bowling", ["bowling"]),
        ("drawings", ["drawing"]),
    ],
)
def test_a_query_names_concepts_in_any_inflection(query, named):
    bank = ConceptBank(["dog", "hot dog", "swimming", "t-shirt", "bowl", "bowling", "drawing"])
    assert [bank.names[number] for number in bank.named_in(query)] == named

import subprocess
import sys

import pytest

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.bank import WELL_TRAINED, ConceptBank, count_words
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.concepts.words import lemmas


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
        ("swim", ["swimming"]),
        ("fishing", []),
        ("drawings", ["drawing"]),
    ],
)
def test_a_query_names_concepts_in_any_inflection(query, named):
    bank = ConceptBank(["dog", "hot dog", "swimming", "t-shirt", "fish", "bowling", "drawing"])
    assert [bank.names[number] for number in bank.named_in(query)] == named


COUNTS = {
    **dict.fromkeys(["young", "man", "wear", "blue", "jacket", "stage", "sleeveless", "top"], 900),
    **dict.fromkeys(["young man", "on stage", "blue jacket", "wear blue jacket"], WELL_TRAINED),
    **dict.fromkeys(["sleeveless tops", "man on stage"], WELL_TRAINED - 1),
}
LEARNT = ConceptBank(list(COUNTS), list(COUNTS.values()))


def test_a_caption_holds_its_phrases_and_their_words():
    held = {LEARNT.names[number] for number in LEARNT.held_by("A young man on the stage")}
    assert held == {"young", "man", "stage", "young man", "on stage", "man on stage"}


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("young men wearing their blue jackets", ["young man", "wear blue jacket"]),
        ("a man on the stage", ["man", "on stage"]),
        ("a sleeveless top", ["sleeveless", "top"]),
        ("the", []),
    ],
)
def test_a_query_names_the_longest_well_trained_phrases(query, named):
    assert [LEARNT.names[number] for number in LEARNT.named_in(query)] == named


def test_unknown_words_are_given_as_typed():
    assert LEARNT.unknown_words("Young men are Juggling on a stage with cats") == [
        "juggling",
        "cats",
    ]


def test_a_name_is_found_in_any_inflection():
    bank = ConceptBank(["cook", "cooking", "wear blue jacket"])
    names = ["Cooks", "cooking", "wearing a blue jacket", "jacket", ""]
    assert [bank.find(name) for name in names] == [0, 1, 2, None, None]


def test_matching_imports_no_parser():
    code = (
        "import sys; from shotseek.pipeline.concepts.bank import ConceptBank;"
        "assert ConceptBank(['on stage']).named_in('on a stage') == [0];"
        "assert not {'textblob', 'nltk'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_concept_list_from_a_spreadsheet_has_one_column(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text('sep=,\n"# pets, mostly"\ndog,\n"red, white and blue"\n')
    assert read_concepts(path) == ["dog", "red, white and blue"]
    path.write_text("dog\ncat,3\n")
    with pytest.raises(InputError, match="line 2: expected one concept"):
        read_concepts(path)

"""The full-text index, against phrases whose places are known."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.indexes.text.index import Passage, TextIndex, build_text_index
from shotseek.indexes.text.phrases import Phrase

STOP = {"a", "the", "of", "on", "is", "to", "be", "or", "not", "someone"}


@pytest.fixture(scope="module")
def index_of(tmp_path_factory):
    def build(*texts, language="en"):
        """A text that starts with + goes on from the one before."""
        passages = [
            Passage(0, at, language, f"{text.lstrip('+')} ", [(0, at, at + 1)], text[0] == "+")
            for at, text in enumerate(texts)
        ]
        build_text_index(folder := tmp_path_factory.mktemp("text") / "index", passages)
        return TextIndex(folder)

    return build


def scores(index, text, exact=False):
    found = Phrase(index, text, STOP, exact).find([0])
    return dict(zip(found.passages.tolist(), found.scores.tolist(), strict=True))


@pytest.mark.parametrize(
    ("language", "stored", "asked", "marked"),
    [
        ("en", "The Glaciers were MELTING fast", "glacier were melted", "Glaciers were MELTING"),
        ("fr", "Un café à Besançon", "CAFE a besancon", "café à Besançon"),
        ("fr", "Un cafe\u0301 noir", "café", "cafe\u0301"),
        ("de", "die alten Häuser der Straße", "Haus der Strasse", "Häuser der Straße"),
        ("es", "cantaban los niños", "niño", "niños"),
        ("ru", "Большие города", "город", "города"),
        ("pl", "Łódź jest duża", "lodz", "Łódź"),
        ("zh", "我们讨论气候变化的问题", "气候变化", "气候变化"),
        ("ja", "東京タワーに行きました", "ﾀﾜｰ", "タワー"),
        ("hi", "यह किताब है", "किताब", "किताब"),
        ("xx", 'say "NEAR(a b)" * OR ½', 'near( "a', "NEAR(a"),
    ],
)
def test_case_accents_inflection_and_script_do_not_matter(
    index_of, language, stored, asked, marked
):
    index = index_of("something else", stored, language=language)
    assert scores(index, asked) == scores(index, asked, exact=True) == {1: 1}
    assert Phrase(index, asked, STOP).spot(1) == (stored, (marked,), 1, 2)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("本日は晴天", "日本"),
        ("かき", "がき"),
        ("concatenate the carpet", "cat"),
        ("a red carpet", "red car"),
        ("we went to the beach", "a dog on a beach"),
        ("the elephant", "purple elephant"),
        ("a peach on a bench", "beach"),
    ],
)
def test_other_words_are_not_found(index_of, stored, asked):
    assert scores(index_of(stored), asked) == {}


def test_the_phrase_comes_before_a_near_one_and_before_its_words_apart(index_of):
    index = index_of(
        "the point is that climate needs no tipping",
        "a climate dipping point",
        "the climate tipping point",
        "a good point",
    )
    found = scores(index, "climate tipping point")
    assert sorted(found, key=found.get, reverse=True) == [2, 1, 0]
    assert scores(index, "climate tipping point", exact=True) == {2: 1}
    spot = Phrase(index, "climate tipping point", STOP).spot(0)
    assert spot.marked == ("point", "climate", "tipping")


def test_a_misheard_name_and_words_split_otherwise_are_found(index_of):
    index = index_of("said mister Thorton", "is any one there", "nothing")
    assert [*scores(index, "Thornton")] == [0]
    assert [*scores(index, "is anyone there")] == [1]


def test_a_phrase_over_several_passages_belongs_to_the_first(index_of):
    index = index_of(
        "point one", "+the climate", "+tipping", "+point is near", "climate", "tipping"
    )
    found = scores(index, "climate tipping point")
    assert max(found, key=found.get) == 1
    assert found.keys().isdisjoint({0, 4, 5})
    spot = Phrase(index, "climate tipping point", STOP).spot(1)
    assert spot == ("the climate tipping point is near", ("climate tipping point",), 1, 4)


def test_common_terms_give_the_same_from_their_arrays(index_of, monkeypatch):
    texts = ("a dog runs", "+to a cat", "a cat runs", "the dog runs to a dog")
    plain = index_of(*texts)
    monkeypatch.setattr("shotseek.indexes.text.index.COMMON", 1)
    for asked in ("dog runs", "runs to a cat", "a"):
        assert scores(index_of(*texts), asked) == scores(plain, asked) != {}


def test_an_empty_index_and_a_phrase_of_stop_words(index_of):
    assert scores(index_of(), "a dog") == {}
    assert scores(index_of("is someone there"), "someone") == {0: 1}
    assert scores(index_of("not to be", "to be or not to be"), "to be or not") == {1: 1}


WORDS = st.lists(st.sampled_from(["the", "of", "dog", "cat", "run"]), min_size=1, max_size=4)


@given(st.lists(WORDS, min_size=1, max_size=6), WORDS)
def test_an_exact_search_finds_what_a_scan_does(index_of, passages, phrase):
    index = index_of(*("+" + " ".join(each) for each in passages))
    words = [(word, at) for at, each in enumerate(passages) for word in each]
    expected = {
        at
        for first, (_, at) in enumerate(words)
        if [word for word, _ in words[first : first + len(phrase)]] == phrase
    }
    assert set(scores(index, " ".join(phrase), exact=True)) == expected
    loosely = scores(index, " ".join(phrase))
    assert all(loosely.get(at) == 1 for at in expected)
    assert all(Phrase(index, " ".join(phrase), STOP).spot(at).marked for at in loosely)

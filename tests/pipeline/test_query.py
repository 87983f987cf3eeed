import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.query import combine, parse, sentences

SCORES = {"a": np.array([0.9, 0.1]), "b": np.array([0.4, 0.6]), "c": np.array([0.2, 1.0])}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a NOT b", [0.5, -0.5]),
        ("a AND b", [0.4, 0.1]),
        ("a OR b", [0.9, 0.6]),
        ("a NOT b NOT c", [0.3, -1.5]),
        ("a NOT (b OR c)", [0.5, -0.9]),
        ("a OR b AND c", [0.9, 0.6]),
        ("(a OR b)AND(c)", [0.2, 0.6]),
        ("c OR a NOT b", [0.5, 1.0]),
        ("a AND NOT b", [0.5, -0.5]),
        ("((a)) NOT (b)", [0.5, -0.5]),
        ("NOT a", [0.1, 0.9]),
        ("b OR NOT a", [0.4, 0.9]),
        ("Find shots of (a) NOT find shots of  b", [0.5, -0.5]),
    ],
)
def test_operators(query, expected):
    assert combine(parse(query), SCORES.__getitem__) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "two people kissing who are not bride and groom",
        "people walking across (not down) a street",
        "an AND-gate, a NOTE, ANDROID :) or (",
    ],
)
def test_without_an_operator_all_is_text(text):
    assert parse(text) == text


def test_an_aside_stays_text_beside_an_operator():
    query = parse("people walking across (not down) a street NOT (cars NOT parked)")
    found = [
        ("people walking across (not down) a street", False),
        ("cars", True),
        ("parked", False),
    ]
    assert list(sentences(query)) == found


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("a dog NOT", "needs words to search for at its end"),
        ("OR a dog", "needs words to search for before 'OR'"),
        ("a AND OR b", "needs words to search for before 'OR'"),
        ("a AND () OR b", r"needs words to search for before '\(\)'"),
        ("(a OR b", "closing parenthesis at its end"),
        ("a OR b)", r"an operator or its end before '\)'"),
        ("(a OR b) c", "an operator or its end before 'c'"),
        ("(" * 17 + "a OR b" + ")" * 17, "16 deep"),
        (" OR ".join(["a"] * 65), "64 sentences"),
    ],
)
def test_a_malformed_query_is_told_why(query, message):
    with pytest.raises(InputError, match=message):
        parse(query)


@given(st.lists(st.sampled_from(["dog", "cat", "NOT", "AND", "OR", "(", ")", "?"]), max_size=9))
def test_a_query_is_refused_or_loses_no_word(tokens):
    try:
        texts = [text for text, _ in sentences(parse(" ".join(tokens)))]
    except InputError:
        return
    animals = {"dog", "cat"}.__contains__
    assert [*filter(animals, " ".join(texts).split())] == [*filter(animals, tokens)]

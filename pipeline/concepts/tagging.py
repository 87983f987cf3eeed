"""A caption's parts of speech, one letter a word, so that a phrase is a regular expression.

    N noun   J adjective   C number      D determiner   V verb   X auxiliary
    R adverb   P preposition   U particle   & and   . anything else

textblob gives a word its commonest tag in newspapers, whatever is around it: "talks" is always a
noun and "bear" a verb. So the words that can be either are settled here, by their neighbours.
"""

from functools import cache

from shotseek.pipeline.concepts.words import DETERMINERS, OWN_LEMMAS, STOP_WORDS, lemma

PREPOSITIONS = frozenset(
    """
    about above across against along among around at behind below beside between by down during
    for from in inside into near of off on onto outside over through to toward towards under up
    with
    """.split()  # noqa: SIM905
)
PARTICLES = frozenset({"apart", "away", "out", "together"})
LONG_PREPOSITIONS = frozenset({("front", "of"), ("top", "of"), ("next", "to"), ("out", "of")})

# What follows one of these is its verb, not the rest of a compound noun.
SUBJECTS = frozenset(
    """
    boy child everyone girl guy he i it kid lady man people person she somebody someone that they
    we which who woman you
    """.split()  # noqa: SIM905
)

_LETTERS = {"NN": "N", "JJ": "J", "VB": "V", "RB": "R", "CD": "C", "MD": "X"}
_NEGATED = frozenset({"aren", "didn", "doesn", "don", "isn", "wasn"})  # what `words` leaves of them


def tag(typed: list[str]) -> str:
    letters = [_usual_letter(word) for word in typed]
    for place in range(len(typed)):
        if tuple(typed[place : place + 2]) in LONG_PREPOSITIONS:
            letters[place] = "P"
        elif letters[place] in "NVJ":
            letters[place] = _letter_in_context(typed, letters, place)
    return "".join(letters)


@cache
def _usual_letter(word: str) -> str:
    from textblob.en import parser  # slow to import, and only training needs it

    if word in DETERMINERS:
        return "D"
    if word in PREPOSITIONS:
        return "P"
    if word in PARTICLES:
        return "U"
    if word in ("aged", "amazing", "colored"):
        return "J"
    if word == "and":
        return "&"
    if lemma(word) == "be" or word in _NEGATED:
        return "X"
    if lemma(word) in ("do", "have"):
        return "V"
    if lemma(word) in STOP_WORDS:
        return "."
    [[_, penn_tag]] = parser.find_tags([word])
    return _LETTERS.get(penn_tag[:2], ".")


@cache
def _can_be(word: str) -> frozenset[str]:
    from lemminflect import getAllLemmas

    return frozenset(getAllLemmas(word))


def _letter_in_context(typed: list[str], letters: list[str], place: int) -> str:
    """The letters before `place` are settled; those after it are the usual ones."""
    word, usual = typed[place], letters[place]
    previous, before = (typed[place - 1], letters[place - 1]) if place else ("", ".")
    after = letters[place + 1] if place + 1 < len(typed) else "."
    can_be = _can_be(word)
    if "VERB" not in can_be or lemma(word) in STOP_WORDS:
        return usual
    if word in OWN_LEMMAS:
        return "J" if word == "left" else "N"
    is_participle = word.endswith(("ing", "ed")) and lemma(word) != word
    noun_follows = after in "NJ" or (after == "V" and _is_bare_noun(typed[place + 1]))

    if before in "DJC" and after != "D":  # "a cooking show", "a bear"
        if is_participle and noun_follows:
            return "J"
        if usual == "V" and "NOUN" in can_be and not is_participle and before != "C":
            return "N"
        return usual
    if is_participle:
        describes = before != "N" if word.endswith("ed") else before == "V" and previous[-1] == "s"
        return "J" if usual == "J" or (describes and noun_follows) else "V"
    if usual == "J":
        return "V" if after == "D" else "J"
    if previous == "to":  # "to cook a meal", but "to school"
        return "V" if after == "D" or typed[place - 2] == "how" else usual
    if before in "VP":  # "on display"
        return "N" if "NOUN" in can_be else usual
    if after == "D" or lemma(previous) in SUBJECTS:
        return "V"
    if before == "N" and word.endswith("s"):
        lacks_verb = lemma(typed[letters.index("N")]) in SUBJECTS and not {"V", "X"} & set(letters)
        if lacks_verb or _is_one_thing(typed, letters, place):
            return "V"
    return usual


def _is_bare_noun(word: str) -> bool:
    return "NOUN" in _can_be(word) and not word.endswith("ing")


def _is_one_thing(typed: list[str], letters: list[str], place: int) -> bool:
    """A phrase that starts with "a" cannot end in a plural: "a dog barks"."""
    while place and letters[place - 1] in "NJ":
        place -= 1
    return place > 0 and typed[place - 1] in ("a", "an", "another", "this")

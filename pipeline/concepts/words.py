"""Sentences -> words -> lemmas, the same way for captions and for queries."""

import re
import unicodedata
from functools import cache

STOP_WORDS = frozenset(
    """
    a about above across after again against all along also although am among an and another any
    are around as at be because been before behind being below beside between both but by can
    could do down during each either else etc for from get had has have he her here hers herself
    him himself his how i if in into is it its itself just like many may me might more most much
    must my near neither no nor not of off on once one only onto or other others our out over own
    same several shall she should so some somebody someone something such than that the their
    theirs them themselves then there these they this those though through to too toward towards
    under until up upon us various very was we were what when where whether which while whilst who
    whom whose why will with within without would yet you your
    """.split()  # noqa: SIM905
)

DETERMINERS = frozenset(
    """
    a an another her his its many my other our several some the their these this those various your
    """.split()  # noqa: SIM905
)
# The stop words that a phrase is matched through: "a man is on the stage" holds "man on stage".
SKIPPED = DETERMINERS | {"is", "are", "was", "were"}

# In a caption these nearly always name a thing or a pastime, not an inflection of some other word.
OWN_LEMMAS = frozenset(
    """
    batting bit bowling boxing building ceiling clothing curling evening fencing fishing frosting
    glasses ground housing icing ironing left lightning morning news painting parking rose rowing
    saw seasoning shorts shot stuffing topping training wedding wound
    """.split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+")
_CLITIC = re.compile(r"(?<=\w)['\u2019](s|t|re|ve|ll|d|m)\b")


def words(text: str) -> list[str]:
    return _WORD.findall(_CLITIC.sub("", unicodedata.normalize("NFKC", text).lower()))


@cache
def lemma(word: str) -> str:
    """Blind to context, so that a two-word query and a caption agree on a word."""
    return _uninflected(_uninflected(word))  # "drawings" is "drawing" is "draw"


def _uninflected(word: str) -> str:
    """The dictionary lists lemmas by part of speech, likeliest first: "singing" gives "sing"."""
    from lemminflect import getAllLemmas

    if word in OWN_LEMMAS:
        return word
    found = getAllLemmas(word)
    if word.endswith("ves"):  # "leaves" is also the plural of a rarer noun
        return min(found.get("NOUN") or found.get("VERB") or [word])
    order = ("NOUN", "VERB") if word.endswith("s") else ("VERB", "NOUN")
    for part_of_speech in order:
        for candidate in found.get(part_of_speech, ()):
            if candidate != word:
                return candidate
            if not word.endswith(("s", "en")):
                return word
    return word


def telling_words(text: str) -> list[str]:
    """All but the stop words."""
    return [word for word in words(text) if lemma(word) not in STOP_WORDS]


def lemmas(text: str) -> list[str]:
    return [lemma(word) for word in words(text)]

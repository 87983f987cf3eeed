"""Text -> words -> terms, the same way for what is indexed and for a query."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from threading import Lock

import Stemmer

USUAL_LANGUAGE = "en"
LONGEST_WORD = 64

# Scripts that put no space between words: Thai, Lao, Burmese, Khmer, kana and Chinese characters.
# Korean does, but joins endings to them. Each letter counts as a word.
_UNSPACED = (
    "\u0e01-\u0edf\u1000-\u1049\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
)
_VOICING = "\u3099\u309a\uff9e\uff9f"  # of kana, where it is written apart
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f"  # Hebrew's and Arabic's vowels too
_VOWEL_SIGNS = "\u0900-\u0963\u0981-\u0df3"  # of India's scripts, which `\w` leaves out
_WORD = re.compile(
    rf"[{_UNSPACED}][{_VOICING}]?|(?:(?![{_UNSPACED}])[^\W_]|[{_ACCENTS}{_VOWEL_SIGNS}])+"
)
_ACCENT, _UNSPACED_LETTER = re.compile(f"[{_ACCENTS}]"), re.compile(f"[{_UNSPACED}]")
# Those whose mark Unicode does not take for an accent.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})

_stemming = Lock()  # a stemmer keeps its word in itself


def places(text: str) -> list[tuple[int, int]]:
    """Where each word starts and ends."""
    return [word.span() for word in _WORD.finditer(text)]


def words(text: str) -> list[str]:
    """In lower case, with no accents."""
    return [_plain(word) for word in _WORD.findall(text)]


@lru_cache(1 << 18)
def _plain(word: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_LETTERS)
    # Only letters and marks are left, whatever a sign such as ½ came to.
    letters = "".join(c for c in unicodedata.normalize("NFC", bare) if c.isalnum() or c > "\x7f")
    return letters[:LONGEST_WORD] or word[:LONGEST_WORD]


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_LETTER.match(word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    try:
        return Stemmer.Stemmer(language)
    except KeyError:
        return Stemmer.Stemmer(USUAL_LANGUAGE)


@lru_cache(1 << 18)
def stem(word: str, language: str) -> str:
    with _stemming:
        return _stemmer(language).stemWord(word) or word


def stems(text: str, language: str) -> list[str]:
    return [stem(word, language) for word in words(text)]


def pairs(terms: Sequence[str]) -> list[str]:
    """Two neighbours make a term too, which is rare even where both are common."""
    return [f"{first}_{second}" for first, second in pairwise(terms)]

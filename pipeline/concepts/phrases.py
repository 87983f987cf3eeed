"""The phrase bank: the noun, verb, adjective and prepositional phrases that captions repeat."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from shotseek.pipeline.concepts.bank import ConceptBank, key_of
from shotseek.pipeline.concepts.tagging import PREPOSITIONS, tag
from shotseek.pipeline.concepts.words import SKIPPED, lemma, words

FEWEST_WORDS, MOST_WORDS = 2, 4

# Words that are a whole phrase in less than this share of the captions that hold them are a
# fragment ("wear blue") or a slip of the tagger.
LEAST_SHARE_WHOLE = 0.3

# Over the letters of tagging.py. A phrase ends where its last noun phrase does.
_THING = r"D*C?(?:J&J)?J*N+(?!N)"
_START = r"(?<!N)(?<!J(?=N))"  # "color dress" is only the tail of "red color dress"
_PATTERNS = [
    re.compile(rf"(?=({pattern}))")  # looking ahead finds the ones that overlap too
    for pattern in (
        rf"{_START}C?(?:J&J)?J*N+",  # young man, two people
        rf"{_START}C?J*N+(?:P+|&){_THING}",  # group of people, man and woman
        rf"VU?P*{_THING}",  # wear blue jacket, sit on couch
        rf"V{_THING}P{_THING}",  # play guitar on stage
        r"V[UR](?![JVN])",  # dance together
        r"VP(?=P?$|&)",  # sit down: nothing follows, so it is a particle
        r"J&J|V&V(?![DCJN])",  # black and white, sing and dance
        rf"(?<!P)P+{_THING}",  # on stage, in front of crowd
    )
]
# A noun phrase may end in a participle: "people dancing", "man playing guitar".
_DOING = re.compile(rf"(?=({_START}C?J*N+X?(V)(?:{_THING}|(?=$|[P&]))))")
# In "a man in a suit speaking", it is not the suit that speaks.
_BEFORE_NO_SUBJECT = frozenset({"about", "at", "in", "on", "wearing", "with"})
_CLAUSE_END = re.compile(r"[,;:.!?()]")

# Only after a verb or a noun do these say something that a shot can show.
_NO_START = frozenset({"about", "by", "during", "for", "from", "of", "to", "toward", "towards"})
# These lead on to more words, so a phrase that stops at one is cut short. So is one that stops at a
# preposition, unless that can be a verb's particle.
_NO_END = PREPOSITIONS - {"around", "down", "inside", "off", "outside", "over", "up"} | {
    *("bunch", "front", "kind", "kinds", "lots", "middle", "sort", "type", "types", "variety"),
}


def count_phrases(captions: Sequence[str], more_than: int) -> dict[str, int]:
    """Each phrase that more than `more_than` captions hold, commonest first."""
    distinct = Counter(captions)
    whole: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for caption, times in distinct.items():
        for key, name in {key_of(name.split()): name for name in phrases_in(caption)}.items():
            whole[key] += times
            spellings[key][name] += times
    keys = [key for key, count in whole.items() if count > more_than * LEAST_SHARE_WHOLE]
    bank = ConceptBank([_ranked(spellings[key])[0][0] for key in keys])

    # Counted as training will label them, which is without the tagger.
    held: Counter[int] = Counter()
    for caption, times in distinct.items():
        for number in bank.held_by(caption):
            held[number] += times
    kept = {
        bank.names[number]: count
        for number, count in held.items()
        if count > more_than and whole[keys[number]] >= count * LEAST_SHARE_WHOLE
    }
    return dict(_ranked(kept))


def phrases_in(caption: str) -> Iterator[str]:
    """As written, but without determiners and with a verb phrase's verbs uninflected."""
    for clause in _CLAUSE_END.split(caption):
        typed = words(clause)
        letters = tag(typed)
        for pattern in _PATTERNS:
            for match in pattern.finditer(letters):
                start, end = match.span(1)
                phrase = [
                    lemma(word) if letter == "V" else word
                    for word, letter in zip(typed[start:end], letters[start:end], strict=True)
                    if letter != "D"
                ]
                if _can_stand_alone(phrase):
                    yield " ".join(phrase)
        yield from _doings(typed, letters)


def _doings(typed: list[str], letters: str) -> Iterator[str]:
    for match in _DOING.finditer(letters):
        phrase = [word for word in typed[slice(*match.span(1))] if word not in SKIPPED]
        before = [word for word in typed[: match.start(1)] if word not in SKIPPED]
        is_subject = not before or before[-1] not in _BEFORE_NO_SUBJECT
        if is_subject and typed[match.start(2)].endswith("ing") and _can_stand_alone(phrase):
            yield " ".join(phrase)


def _can_stand_alone(phrase: list[str]) -> bool:
    is_whole = phrase[0] not in _NO_START and phrase[-1] not in _NO_END
    return is_whole and FEWEST_WORDS <= len(phrase) <= MOST_WORDS


def _ranked(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

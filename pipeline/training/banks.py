"""The concept bank that a recipe draws from captions."""

from collections.abc import Sequence

from shotseek.pipeline.common.choices import Recipe
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.bank import ConceptBank, count_words
from shotseek.pipeline.concepts.phrases import count_phrases

WITH_PHRASES = ("phrase", "pretrained")


def build_bank(recipe: Recipe, sentences: Sequence[str], more_than: int) -> ConceptBank:
    if recipe == "dual-encoding":
        return ConceptBank([])
    counts = count_words(sentences, more_than)
    if not counts:
        raise InputError(
            f"No word is in more than {more_than} captions, so there would be no concepts: "
            "add captions or lower --concept-count."
        )
    if recipe in WITH_PHRASES:
        counts |= count_phrases(sentences, more_than)
    names = sorted(counts, key=lambda name: -counts[name])
    return ConceptBank(names, [counts[name] for name in names])

"""See which concepts some captions would give, before any training."""

from collections.abc import Sequence

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.paths import PathLike, absolute, listed
from shotseek.pipeline.common.results import Concept, Concepts


@as_shotseek_errors()
def concept_bank(
    captions: PathLike | Sequence[PathLike],
    names: str | Sequence[str] = (),
    *,
    concept_count: int = 20,
    phrases: bool = False,
) -> Concepts:
    """List the concepts that training on some captions would give.

    Args:
        captions: A file of captions, or several.
        names: Only the concepts that hold one of these words. By default all.
        concept_count: A word or phrase is a concept if more captions than this hold it.
        phrases: Whether to leave single words out.
    """
    from shotseek.pipeline.formats.captions import read_captions
    from shotseek.pipeline.training.banks import build_bank

    files = dict.fromkeys(absolute(file) for file in listed(captions))
    sentences = [caption.sentence for file in files for caption in read_captions(file, "train")]
    bank = build_bank("phrase", sentences, concept_count)
    numbers = bank.holding(listed(names), phrases)
    return Concepts([Concept(bank.names[n], bank.counts[n], None, None, []) for n in numbers])

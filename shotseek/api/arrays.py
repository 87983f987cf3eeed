"""A store's contents as arrays. What it needs is imported on use."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.paths import listed

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from shotseek.pipeline.search.searcher import Searcher


class Arrays:
    """One generation of a store as NumPy and SciPy arrays, which `OpenStore.arrays` gives.

    Row i of each is the shot `store.shots()[i]`. With `parts=True`, it is row i of `parts()`.
    Where a call takes a `model`, it may be left out if the store searches with only one.

    Args:
        searcher: The open store's own.
    """

    def __init__(self, searcher: "Searcher") -> None:
        from shotseek.pipeline.search.matrices import Matrices

        self._matrices = Matrices(searcher)

    @as_shotseek_errors()
    def shots(self) -> dict[str, "NDArray"]:
        """Give the columns `shot`, `video`, `key`, `start` and `end`. An unknown time is NaN."""
        return self._matrices.shots()

    @as_shotseek_errors()
    def parts(self) -> dict[str, "NDArray"]:
        """Give the stretches of long shots that are scored on their own.

        The columns are `row`, which is that of its shot, and `start` and `end`, in seconds from
        the video's first frame. A shot scores as the best of itself and its parts.
        """
        return self._matrices.parts()

    @as_shotseek_errors()
    def embeddings(
        self, model: str | None = None, *, parts: bool = False, dtype: str = "float32"
    ) -> "NDArray":
        """Give a unit vector for each shot, or zeros if it lacks the features that it takes.

        Args:
            model: A model's name. Or that of stored features, for the mean of each shot's.
            parts: Whether to give those of long shots' parts instead.
            dtype: They are stored as `float16`, which takes half the memory and loses nothing.
        """
        return self._matrices.embeddings(model, parts, dtype)

    @as_shotseek_errors()
    def queries(self, sentences: str | Sequence[str], model: str | None = None) -> "NDArray":
        """Give a unit vector for each sentence, in the space of the model's embeddings.

        Args:
            sentences: One or several. Operators in them are words like any other.
            model: A model's name.
        """
        return self._matrices.queries(listed(sentences), model)

    @as_shotseek_errors()
    def concept_names(self, model: str | None = None) -> list[str]:
        """Name the columns of `concepts` and of `query_concepts`.

        Args:
            model: A model's name.
        """
        return self._matrices.concept_names(model)

    @as_shotseek_errors()
    def concepts(self, model: str | None = None, *, parts: bool = False) -> "csr_array":
        """Give the sparse matrix of shots by concepts, with the probabilities that are above 0.5.

        Args:
            model: A model's name.
            parts: Whether to give those of long shots' parts instead.
        """
        return self._matrices.concepts(model, parts)

    @as_shotseek_errors()
    def query_concepts(
        self, sentences: str | Sequence[str], model: str | None = None
    ) -> "csr_array":
        """Give the sparse matrix of sentences by concepts, with the weights that a search uses.

        Args:
            sentences: One or several. Operators in them are words like any other.
            model: A model's name.
        """
        return self._matrices.query_concepts(listed(sentences), model)

    @as_shotseek_errors()
    def scores(self, query: str = "", **options: Any) -> "NDArray":
        """Give a search's exact score for every shot, or NaN for one that it leaves out.

        Args:
            query: As for `search`.
            options: Those of `search`. Any that only order the best hits play no part.
        """
        from shotseek.pipeline.search.request import SearchRequest

        return self._matrices.scores(SearchRequest.of(query=query, **options | {"exact": True}))

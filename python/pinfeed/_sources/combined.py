"""Folds and unions of sources."""

from collections.abc import Iterable, Sequence
from typing import Any

from .. import _native
from .arguments import class_names, host_array
from .base import Source


class Subset(Source):
    """Sample i is sample `indices[i]` of `source`. Indices may repeat, and the classes stay."""

    def __init__(self, source: _native.Source, indices: Any) -> None:
        _require_source("source", source)
        chosen = host_array("indices", indices)
        if chosen.dtype.kind == "b":
            raise TypeError("indices must be integers, not a mask: pass np.flatnonzero(mask)")
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise TypeError(
                f"indices must be a sequence of integers, not {type(indices).__name__} "
                f"of {chosen.dtype} with the shape {chosen.shape}"
            )
        if chosen.size and chosen.min() < 0:
            raise ValueError(f"indices must not be negative, and one is {chosen.min()}")
        self._source = source  # for its Python side, which the native source does not hold
        super().__init__(_native.subset(source, chosen))

    def __repr__(self) -> str:
        return f"Subset({self._source!r}, {len(self)} indices)"


class Concat(Source):
    """One source after another, with the columns that all have.

    Classes are matched by name. Unless the sources all have the same list, the ids are those of
    the sorted union. `classes` gives the names by id instead; the ids of a source that has no
    names then count in that list.
    """

    def __init__(
        self, sources: Iterable[_native.Source], *, classes: Sequence[str] | None = None
    ) -> None:
        if not isinstance(sources, Iterable):
            raise TypeError(f"sources must be a list of pinfeed sources, not {sources!r}")
        self._sources = list(sources)  # for their Python side, as in Subset
        for index, source in enumerate(self._sources):
            _require_source(f"sources[{index}]", source)
        super().__init__(_native.concat(self._sources, class_names(classes)))

    def __repr__(self) -> str:
        return f"Concat({self._sources!r})"


def _require_source(name: str, value: object) -> None:
    if not isinstance(value, _native.Source):
        raise TypeError(
            f"{name} must be a pinfeed source, not {type(value).__name__}: "
            f"FromSequence makes one of any object with len and indexing"
        )

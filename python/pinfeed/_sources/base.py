"""What every source has."""

from functools import cached_property
from typing import NoReturn

from .. import _native


class Source(_native.Source):
    """The base of pinfeed's sources."""

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__} cannot be pickled or copied: open it in each process, "
            "which is quick once its index is cached"
        )

    @cached_property
    def labels(self) -> list[int] | None:
        """Every sample's class id, or None if that is unknown."""
        return self._labels()

    @cached_property
    def classes(self) -> list[str] | None:
        """Class names by id, or None if they are unknown."""
        return self._classes() or None

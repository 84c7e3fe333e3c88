"""What every source has."""

from functools import cached_property

from .. import _native


class Source(_native.Source):
    """The base of pinfeed's sources."""

    @cached_property
    def labels(self) -> list[int] | None:
        """Every sample's class id, or None if that is unknown."""
        return self._labels()

    @cached_property
    def classes(self) -> list[str] | None:
        """Class names by id, or None if they are unknown."""
        return self._classes() or None

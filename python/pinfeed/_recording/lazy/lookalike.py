"""Classes that compare equal to the real ones that they stand in for.

torchvision looks a fill or a dtype up in a dict by `type(image)`, and else takes a default.
"""

from typing import Any


class Lookalike(type):
    """The metaclass of a class that names its `real_class`."""

    def __eq__(cls, other: Any) -> bool:
        return cls is other or vars(cls).get("real_class") is other

    def __hash__(cls) -> int:
        return type.__hash__(vars(cls).get("real_class", cls))

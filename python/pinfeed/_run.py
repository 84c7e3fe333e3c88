"""How far the user's loop has got in an epoch, which may be a batch behind the native loader."""

import os

from . import _native
from ._late_loader import LateLoader

Fields = list[_native.Tensor | list[str]]


class Run:
    """The native loader counts a batch when it gives it up, and Ctrl-C can strike before the loop
    has it. So the batch is in `held` until then, and a checkpoint points at it.
    """

    def __init__(self, late: LateLoader) -> None:
        self.epoch = late.native.upcoming_epoch()
        self.position = late.upcoming_position()  # batches that raised do not advance it
        self.held: list[Fields] = []
        self.sought = False  # the user has since said where the next epoch starts
        self.looked_ahead = False  # at the next epoch of a PyTorch sampler
        self.native = late.native.next_epoch()
        self.process = os.getpid()
        self._world_size = late.native.ranks()[1]

    def is_behind(self) -> bool:
        return bool(self.held) and not self.sought

    def span(self, fields: Fields) -> int:
        """The positions that a step takes up, over all ranks."""
        return len(fields[0]) * self._world_size

    def position_before(self, native_position: int) -> int:
        """Of what is held. After an epoch's last batch the native position is 0."""
        if native_position == 0:
            return self.position
        return native_position - sum(map(self.span, self.held))

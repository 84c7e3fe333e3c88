"""What a pinfeed.torch.DataLoader becomes when it cannot translate: PyTorch's own, recorded."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from torch.utils.data.dataloader import DataLoader as StockLoader

from pinfeed._cache import CacheChoice
from pinfeed._recording import tally
from pinfeed._recording.installation import recording_iterator

__all__ = ["StockLoader", "Untranslated"]


class _PlainObject:
    """Python changes an object's class only to one whose first bases are laid out as its own."""


class Untranslated(_PlainObject, StockLoader[Any]):
    _problems: Sequence[str] = ()

    def __init__(
        self,
        dataset: Any,
        *arguments: Any,
        device: Any = "cpu",
        cache: CacheChoice = None,
        **options: Any,
    ) -> None:
        self._where = device, cache
        # Lightning builds a loader anew from the attributes that are named like its arguments.
        vars(self).setdefault("device", device)
        vars(self).setdefault("cache", cache)
        super().__init__(dataset, *arguments, **options)

    def _get_iterator(self) -> Any:
        return recording_iterator(self, *self._where)

    def set_epoch(self, epoch: int) -> None:
        for sampler in self.sampler, self.batch_sampler:
            if hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)  # type: ignore[union-attr]

    def state_dict(self) -> dict[str, Any]:
        """Like PyTorch's loader, it does not know where it stands."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        warnings.warn(
            "this DataLoader is not translated, so like PyTorch's it starts its epoch anew",
            stacklevel=2,
        )

    def stats(self) -> dict[str, Any]:
        return tally.stats()

    def report(self) -> str:
        reasons = "".join(f"\n  {problem}" for problem in self._problems)
        return f"This loader is recorded, and not translated:{reasons}\n{tally.report()}"

    def close(self) -> None:
        self._iterator = None  # persistent workers end with it

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

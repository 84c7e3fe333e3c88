"""Ways to choose an epoch's samples, which the loader shards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import integer


class WeightedSampler:
    """Draws `num_samples` an epoch, over all ranks, with replacement, by their weights."""

    def __init__(self, weights: ArrayLike, num_samples: int) -> None:
        self.weights = np.array(_on_host(weights), dtype=np.float64)
        if self.weights.ndim != 1:
            raise ValueError(
                f"weights must be one number for each sample, not {self.weights.shape}"
            )
        if not (
            np.isfinite(self.weights).all() and (self.weights >= 0).all() and self.weights.any()
        ):
            raise ValueError("weights must be finite and not negative, and some must be above 0")
        self.num_samples = integer("num_samples", num_samples, 1, 2**52)


class RepeatedSampler:
    """Repeated augmentation: a shuffle in which each sample comes `repeats` times in a row.

    An epoch keeps the dataset's length, unless the loader's `epoch_size` says otherwise.
    """

    def __init__(self, repeats: int) -> None:
        self.repeats = integer("repeats", repeats, 1)


def _on_host(values: Any) -> Any:
    return values.detach().cpu().numpy() if hasattr(values, "detach") else values


def as_indices(values: Any) -> NDArray[np.int64]:
    try:
        indices = np.asarray(_on_host(values))
    except ValueError:  # lists of unequal lengths
        indices = None
    if indices is None or indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise TypeError(
            "sampler must give integers, one at a time; "
            "pinfeed.torch.DataLoader takes a batch_sampler"
        )
    if indices.size and indices.min() < 0:
        raise ValueError(f"sampler has the index {indices.min()}; indices must not be negative")
    return indices.astype(np.int64)


def set_sampler(options: _native.LoaderOptions, sampler: Any) -> bool:
    """Returns whether the sampler is one that the library can run by itself."""
    if isinstance(sampler, WeightedSampler):
        options.sample_weighted(sampler.weights, sampler.num_samples)
    elif isinstance(sampler, RepeatedSampler):
        options.sample_repeated(sampler.repeats)
    elif isinstance(sampler, Sequence) or hasattr(sampler, "__array__"):
        options.sample_indices(as_indices(sampler))
    else:
        return sampler is None
    return True


def epoch_length(sampler: Any, samples: int) -> int:
    """Over all ranks, for a sampler that the library runs."""
    if isinstance(sampler, WeightedSampler):
        return sampler.num_samples
    return samples if sampler is None or isinstance(sampler, RepeatedSampler) else len(sampler)

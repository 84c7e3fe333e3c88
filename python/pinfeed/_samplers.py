"""Ways to choose an epoch's samples, which the loader shards."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import integer, several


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


class BlockSampler:
    """A shuffle for storage that dislikes small reads, such as Parquet or a spinning disk.

    It shuffles runs of neighbouring samples, and then the samples within each `window` positions,
    counted over all ranks. A window has 32 runs. Each sample comes once an epoch, and with 2, 4 or
    8 ranks a run goes to one of them.
    """

    def __init__(self, window: int = 10_000) -> None:
        self.window = integer("window", window, 1, 2**52)


class AspectBuckets:
    """A shuffle in which each batch has the images of one bucket, a (height, width).

    An image belongs to the bucket that is nearest in log aspect ratio; `FitBucket` brings it to
    that size. Each sample comes once an epoch, and each bucket's last batch follows `last_batch`.
    """

    def __init__(self, buckets: Iterable[Sequence[int]]) -> None:
        if not isinstance(buckets, Iterable):
            raise TypeError(f"buckets must be a list of (height, width), not {buckets!r}")
        self.buckets = [_bucket(size) for size in buckets]
        if not self.buckets:
            raise ValueError("buckets must have at least one (height, width)")


def _bucket(size: Any) -> tuple[int, int]:
    if isinstance(size, str) or not isinstance(size, Iterable):
        raise TypeError(f"each of buckets must be a (height, width), not {size!r}")
    height, width = several("a bucket", size, 2)
    return integer("a bucket's height", height, 1), integer("a bucket's width", width, 1)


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
    elif isinstance(sampler, BlockSampler):
        options.sample_blocks(sampler.window)
    elif isinstance(sampler, AspectBuckets):
        options.sample_buckets(sampler.buckets)
    elif isinstance(sampler, Sequence) or hasattr(sampler, "__array__"):
        options.sample_indices(as_indices(sampler))
    else:
        return sampler is None
    return True


def epoch_length(sampler: Any, samples: int) -> int:
    """Over all ranks, for a sampler that the library runs."""
    if isinstance(sampler, WeightedSampler):
        return sampler.num_samples
    whole = sampler is None or isinstance(sampler, RepeatedSampler | BlockSampler | AspectBuckets)
    return samples if whole else len(sampler)

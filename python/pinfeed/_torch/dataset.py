"""What a PyTorch dataset would give, found without running it."""

import bisect
import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL import Image, ImageFile
from torch.utils.data import ConcatDataset, Subset
from torchvision.datasets import DatasetFolder, folder

from pinfeed import Concat, FileList, Source
from pinfeed._torch.labels import labels_for_targets
from pinfeed._torch.transforms import Translation, translate
from pinfeed._torch.widening import Widening

# Paths are copied several times on their way into a FileList, and the process keeps that memory.
# Each part costs a few file accesses, and a checkpoint's digest depends on this number.
_PART = 2**17


class Contents:
    """A dataset as it is now. What cannot be translated is in `problems`."""

    def __init__(self, dataset: Any) -> None:
        self.problems: list[str] = []
        self._dataset = dataset
        self._translations: list[Translation] = []
        self._check(dataset)
        if not self.problems and any(t != self._translations[0] for t in self._translations):
            self.problems.append("ConcatDataset: its datasets have different transforms")
        limit = Image.MAX_IMAGE_PIXELS
        self._decoding = {
            "exif_orientation": False,
            "allow_truncated": bool(ImageFile.LOAD_TRUNCATED_IMAGES),
            # Pillow warns at its limit, and raises at twice that.
            "max_pixels": 2**63 if limit is None else max(1, int(min(2 * limit, 2**63))),
        }

    def all_problems(self) -> list[str]:
        """With those of the samples, which takes a pass over them."""
        _ = self._labelled
        return list(dict.fromkeys(self.problems))

    def same_as(self, other: "Contents") -> bool:
        """Labels are compared by their values, so one that was changed in place counts."""
        (*files, table), (*others_files, others_table) = self._labelled, other._labelled
        if (files, self._settings()) != (others_files, other._settings()):
            return False
        if table is None or others_table is None:
            return table is others_table
        return table.dtype == others_table.dtype and torch.equal(table, others_table)

    def loader_arguments(self) -> dict[str, Any]:
        first = self._translations[0]
        return {"transforms": first.ops, "dtype": first.dtype, **self._decoding}

    @property
    def widening(self) -> Widening | None:
        return self._translations[0].widening

    @cached_property
    def samples(self) -> tuple[Source | None, torch.Tensor | None]:
        """The files, if there are any, and the table that their labels are rows of, if any."""
        paths, ids, table = self._labelled
        starts = range(0, len(paths), _PART)
        parts = [FileList(paths[i : i + _PART], ids[i : i + _PART]) for i in starts]
        return Concat(parts) if parts else None, table

    @cached_property
    def _labelled(self) -> tuple[list[Any], list[int], torch.Tensor | None]:
        if self.problems:
            return [], [], None
        try:
            files, transforms = _select(self._dataset, None)
        except IndexError:
            self.problems.append("Subset: it has an index outside its dataset")
            return [], [], None
        ids, table = labels_for_targets([target for _, target in files], transforms, self.problems)
        return ([], [], None) if self.problems else ([path for path, _ in files], ids, table)

    def _settings(self) -> tuple[Any, ...]:
        return self._translations, self._decoding, self.problems

    def _check(self, dataset: Any) -> None:
        name = type(dataset).__name__
        base = next(
            (b for b in (Subset, ConcatDataset, DatasetFolder) if isinstance(dataset, b)), None
        )
        if base is None:
            self.problems.append(
                f"{name}: it is no ImageFolder of torchvision's, Subset or ConcatDataset"
            )
            return
        for method in ("__getitem__", "__getitems__", "__len__"):
            if getattr(type(dataset), method, None) is not getattr(base, method, None):
                self.problems.append(f"{name}: it has its own {method}")
        if base is DatasetFolder:
            if dataset.loader not in (folder.default_loader, folder.pil_loader):
                loader = getattr(dataset.loader, "__name__", type(dataset.loader).__name__)
                self.problems.append(f"{name}: it has its own loader, {loader}")
            self._translations.append(translate(dataset.transform, self.problems))
        else:
            for part in [dataset.dataset] if base is Subset else dataset.datasets:
                self._check(part)


def _select(dataset: Any, wanted: Sequence[int] | None) -> tuple[list[Any], list[Any]]:
    """Each wanted sample's (path, target), and its target_transform. None wants them all."""
    if isinstance(dataset, Subset):
        indices: Any = dataset.indices
        own = indices.tolist() if hasattr(indices, "tolist") else indices
        return _select(dataset.dataset, own if wanted is None else [own[i] for i in wanted])
    if not isinstance(dataset, ConcatDataset):
        files = list(dataset.samples) if wanted is None else [dataset.samples[i] for i in wanted]
        return files, [dataset.target_transform] * len(files)

    parts: list[Any] = dataset.datasets
    if wanted is None:
        every = [_select(part, None) for part in parts]
        return [f for files, _ in every for f in files], [t for _, each in every for t in each]
    starts = list(itertools.accumulate(map(len, parts), initial=0))
    indices = [range(starts[-1])[index] for index in wanted]
    owners = [bisect.bisect_right(starts, index) - 1 for index in indices]
    within: list[list[int]] = [[] for _ in parts]
    for index, owner in zip(indices, owners, strict=True):
        within[owner].append(index - starts[owner])
    selected = [zip(*_select(*pair), strict=True) for pair in zip(parts, within, strict=True)]
    pairs = [next(selected[owner]) for owner in owners]
    return [file for file, _ in pairs], [transform for _, transform in pairs]

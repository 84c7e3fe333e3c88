"""What a PyTorch dataset would give, found without running it."""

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
    """A dataset as it is now. What cannot be honoured is in `problems`."""

    def __init__(self, dataset: Any) -> None:
        self.problems: list[str] = []
        self._translations: list[Translation] = []
        self._tree = self._copy(dataset)
        if not self.problems and any(t != self._translations[0] for t in self._translations):
            self.problems.append("ConcatDataset: its datasets have different transforms")
        limit = Image.MAX_IMAGE_PIXELS
        self._decoding = {
            "exif_orientation": False,
            "allow_truncated": bool(ImageFile.LOAD_TRUNCATED_IMAGES),
            # Pillow warns at its limit, and raises at twice that.
            "max_pixels": 2**63 if limit is None else max(1, int(min(2 * limit, 2**63))),
        }

    def same_as(self, other: "Contents") -> bool:
        try:
            return self._key() == other._key()
        except (RuntimeError, ValueError):  # labels that are arrays, and no longer the same ones
            return False

    def require_honoured(self, *other_problems: str) -> None:
        _ = self.samples  # finds the labels' problems
        if problems := dict.fromkeys([*self.problems, *other_problems]):
            listed = "".join(f"\n  {problem}" for problem in problems)
            raise ValueError(
                f"pinfeed.torch.DataLoader cannot honour:{listed}\n"
                "pinfeed.Loader takes other datasets (FromSequence) and your own functions "
                "(Lambda)."
            )

    def loader_arguments(self) -> dict[str, Any]:
        first = self._translations[0]
        return {"transforms": first.ops, "dtype": first.dtype, **self._decoding}

    @property
    def widening(self) -> Widening | None:
        return self._translations[0].widening

    @cached_property
    def samples(self) -> tuple[Source | None, torch.Tensor | None]:
        """The files, if there are any, and the table that their labels are rows of, if any."""
        if self._tree is None:
            return None, None
        files, transforms = _flatten(self._tree)
        ids, table = labels_for_targets([target for _, target in files], transforms, self.problems)
        if self.problems or not files:
            return None, None
        parts = (
            FileList([path for path, _ in files[i : i + _PART]], ids[i : i + _PART])
            for i in range(0, len(files), _PART)
        )
        return Concat(parts), table

    def _key(self) -> tuple[Any, ...]:
        return self._tree, self._translations, self._decoding, self.problems

    def _copy(self, dataset: Any) -> Any:
        """Nested (class, indices, parts), down to (class, samples, target_transform); or None."""
        name = type(dataset).__name__
        base = next(
            (b for b in (Subset, ConcatDataset, DatasetFolder) if isinstance(dataset, b)), None
        )
        if base is None:
            self.problems.append(
                f"{name}: it is no ImageFolder of torchvision's, Subset or ConcatDataset "
                "(pf.Loader takes pinfeed's own sources, and any dataset through pf.FromSequence)"
            )
            return None
        for method in ("__getitem__", "__getitems__", "__len__"):
            if getattr(type(dataset), method, None) is not getattr(base, method, None):
                self.problems.append(f"{name}: it has its own {method}")
        if base is DatasetFolder:
            if dataset.loader not in (folder.default_loader, folder.pil_loader):
                loader = getattr(dataset.loader, "__name__", type(dataset.loader).__name__)
                self.problems.append(f"{name}: it has its own loader, {loader}")
            self._translations.append(translate(dataset.transform, self.problems))
            return base, list(dataset.samples), dataset.target_transform
        if base is Subset:
            indices = dataset.indices
            own = indices.tolist() if hasattr(indices, "tolist") else list(indices)
            parts = [self._copy(dataset.dataset)]
        else:
            own, parts = None, [self._copy(part) for part in dataset.datasets]
        return None if None in parts else (base, own, parts)


def _flatten(tree: Any) -> tuple[list[Any], list[Any]]:
    """Each sample's (path, target), and its target_transform."""
    base, own, parts = tree
    if base is DatasetFolder:
        return own, [parts] * len(own)
    files, transforms = [], []
    for more_files, more_transforms in map(_flatten, parts):
        files += more_files
        transforms += more_transforms
    if base is ConcatDataset:
        return files, transforms
    try:
        return [files[i] for i in own], [transforms[i] for i in own]
    except IndexError:
        raise ValueError(f"a Subset has an index outside its {len(files)} samples") from None

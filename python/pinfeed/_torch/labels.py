"""Labels as PyTorch would collate them, made before the first batch."""

from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

from pinfeed._torch.trial import trial


def labels_for_targets(
    targets: list[Any], transforms: list[Any], problems: list[str]
) -> tuple[list[int], torch.Tensor | None]:
    """An integer for each sample: its label, or if there is a table, its label's row there."""
    if set(map(type, targets)) <= {int} and all(each is None for each in transforms):
        return targets, None
    rows: dict[Any, int] = {}
    ids: list[int] = []
    labels: list[Any] = []
    with trial() as has_drawn:
        for target, transform in zip(targets, transforms, strict=True):
            is_scalar = isinstance(target, int | float | str | np.generic)
            key = id(transform), type(target), target if is_scalar else id(target)
            if key not in rows:
                rows[key] = len(labels)
                labels.append(target if transform is None else transform(target))
            ids.append(rows[key])
        if has_drawn():
            problems.append("target_transform: it is random")
    try:
        table = default_collate(labels)
    except (TypeError, RuntimeError):
        table = None
    if not isinstance(table, torch.Tensor):
        what = "target_transform" if any(each is not None for each in transforms) else "samples"
        problems.append(f"{what}: labels such as {labels[0]!r} do not collate to one tensor")
    return ids, table

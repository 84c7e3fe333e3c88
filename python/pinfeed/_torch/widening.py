"""Batches in PyTorch's default dtype, where that is not float32."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image


@dataclass(frozen=True)
class Widening:
    """Takes levels through a table of each channel's values, or with no table converts floats."""

    dtype: torch.dtype | None
    table: tuple[tuple[float, ...], ...] | None = None

    @staticmethod
    def by_table(transforms: list[Any], gray: bool) -> Widening:
        """The table is what the transforms themselves make of all 256 levels."""
        values: Any = Image.frombytes("L", (256, 1), bytes(range(256))).convert(
            "L" if gray else "RGB"
        )
        for transform in transforms:
            values = transform(values)
        return Widening(values.dtype, tuple(map(tuple, values[:, 0].tolist())))

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        if self.table is None:
            return images.to(self.dtype)
        table = torch.tensor(self.table, dtype=self.dtype, device=images.device)
        return torch.stack([row[images[:, c].int()] for c, row in enumerate(table)], dim=1)

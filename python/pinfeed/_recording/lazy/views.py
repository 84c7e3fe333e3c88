"""What has been done to a file, as the numbers that plan/recorded.h describes."""

from __future__ import annotations

from PIL import Image

from pinfeed import _native

Step = tuple[float, ...]
"""One of the codes below, and its arguments."""

_CODES = {name: code.value for name, code in _native.RecordedStep.__members__.items()}
CROP = _CODES["crop"]
RESIZE = _CODES["resize"]
FLIP_HORIZONTALLY = _CODES["flip_horizontally"]
FLIP_VERTICALLY = _CODES["flip_vertically"]
PAD = _CODES["pad"]
AFFINE = _CODES["affine"]
PERSPECTIVE = _CODES["perspective"]
BRIGHTNESS = _CODES["brightness"]
CONTRAST = _CODES["contrast"]
SATURATION = _CODES["saturation"]
SHARPNESS = _CODES["sharpness"]
HUE = _CODES["hue"]
GRAY = _CODES["gray"]
AUTOCONTRAST = _CODES["autocontrast"]
EQUALIZE = _CODES["equalize"]
PERMUTE = _CODES["permute"]
LOOK_UP = _CODES["look_up"]
PILLOW_BLUR = _CODES["pillow_blur"]
GAUSSIAN_BLUR = _CODES["gaussian_blur"]

FILTERS: dict[int, int] = {
    Image.Resampling[name.upper()]: code.value
    for name, code in _native.operators.Interpolation.__members__.items()
}
"""From Pillow's numbers to the plans'."""
PADDING_MODES = {
    name: code.value for name, code in _native.operators.PaddingMode.__members__.items()
}


class File:
    """An image's bytes, as they were when Pillow would have read them."""

    __slots__ = ("data", "is_rendered")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.is_rendered = False
        """Whether a view of it has gone to the native loader."""


class View:
    """A file in RGB after some steps, which never change. A gray view has three equal channels."""

    __slots__ = ("depth", "file", "parent", "plan", "size", "step")

    def __init__(
        self, file: File, size: tuple[int, int], parent: View | None = None, step: Step = ()
    ) -> None:
        self.file, self.size, self.parent, self.step = file, size, parent, step
        self.plan: Step = parent.plan + step if parent else ()
        self.depth: int = parent.depth + 1 if parent else 0

    def then(self, step: Step, size: tuple[int, int] | None = None) -> View:
        return View(self.file, size or self.size, self, step)

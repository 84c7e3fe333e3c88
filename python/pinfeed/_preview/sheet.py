"""Laying out pictures and captions as a contact sheet."""

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont

_GAP = 6
_LINE = 16
_CAPTION_LINES = 2
_LEAST_SIDE = 128  # room for a caption; much smaller pictures are enlarged towards it
_MOST_SIDE = 512
_MOST_CHARACTERS = 1000


def contact_sheet(
    samples: Sequence[Sequence[Image.Image]], captions: Sequence[str], views: Sequence[str]
) -> Image.Image:
    """With one view the samples make a grid. With several, each is a row under the views' names."""
    samples = [[fitted(picture) for picture in sample] for sample in samples]
    widths = [max(each.width for each in view) for view in zip(*samples, strict=True)]
    lefts = [sum(widths[:i]) + i * _GAP for i in range(len(widths))]
    width = max(lefts[-1] + widths[-1], _LEAST_SIDE)
    height = max(picture.height for sample in samples for picture in sample)
    across, top = (math.ceil(math.sqrt(len(samples))), 0) if len(views) == 1 else (1, _LINE)
    step_x, step_y = width + _GAP, height + _CAPTION_LINES * _LINE + _GAP
    down = math.ceil(len(samples) / across)

    sheet = Image.new("RGB", (_GAP + across * step_x, _GAP + top + down * step_y), "white")
    if top:
        for name, left, room in zip(views, lefts, widths, strict=True):
            _write(sheet, name, _GAP + left, _GAP, room, lines=1)
    for i, (sample, caption) in enumerate(zip(samples, captions, strict=True)):
        x, y = _GAP + i % across * step_x, _GAP + top + i // across * step_y
        for picture, left in zip(sample, lefts, strict=True):
            sheet.paste(picture, (x + left, y))
        _write(sheet, caption, x, y + height + 1, width, _CAPTION_LINES)
    return sheet


def fitted(picture: Image.Image) -> Image.Image:
    """At the size that it has on a sheet."""
    zoom = max(1, _LEAST_SIDE // max(picture.size))
    shown = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
    shown.thumbnail((_MOST_SIDE, _MOST_SIDE))
    return shown


@functools.cache
def _fonts() -> list[Any]:
    fonts: list[Any] = []
    for name in ("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc"):
        with contextlib.suppress(OSError, ImportError):
            fonts.append(ImageFont.truetype(name, 12))
    return [*fonts, ImageFont.load_default()]


def _has(font: Any, character: str) -> bool:
    if not character.isprintable():
        return False
    if character.isascii():
        return True
    # Pillow cannot be asked: a glyph that is missing is drawn as that of a noncharacter is.
    scalable = isinstance(font, ImageFont.FreeTypeFont)
    return scalable and bytes(font.getmask(character)) != bytes(font.getmask("\uffff"))


def legible(text: str) -> tuple[str, Any]:
    """The text on one line, and the best font for it. What that cannot show is escaped."""
    text = " ".join(text[:_MOST_CHARACTERS].split())
    font = max(_fonts(), key=lambda font: sum(_has(font, each) for each in set(text)))
    return "".join(each if _has(font, each) else ascii(each)[1:-1] for each in text), font


def _write(sheet: Image.Image, text: str, x: int, y: int, width: int, lines: int) -> None:
    """Wraps the text, and cuts what does not fit."""
    text, font = legible(text)
    for line in range(lines):
        end = 0
        while end < len(text) and font.getlength(text[: end + 1]) <= width:
            end += 1
        shown = text[:end]
        if end < len(text) and line == lines - 1:
            shown = shown[:-3] + "..."
        elif end < len(text) and " " in shown:
            shown = shown.rpartition(" ")[0]
        ImageDraw.Draw(sheet).text((x, y + line * _LINE), shown, "black", font)
        text = text[len(shown) :].lstrip()

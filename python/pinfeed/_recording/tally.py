"""Counting how this process's samples were made, and saying why Python made those that it did."""

from __future__ import annotations

import os
import threading
from collections import Counter
from typing import NamedTuple

from pinfeed._errors import printable
from pinfeed._recording.fetch import Cause, Fallback

_MOST_LINES = 50
_ADVICE = {
    Cause.IMAGE_CALL: (
        "{call} needs an image's pixels. Use one of the recorded calls, or move it into the loop"
    ),
    Cause.ARRAY: (
        "an image becomes a NumPy array. Keep it a PIL image until ToTensor or PILToTensor"
    ),
    Cause.TENSOR_CALL: (
        "{call} needs a tensor's values. Do it to the batch in the loop, or, where Pillow can, "
        "before the image becomes a tensor"
    ),
    Cause.MODE: 'an image is worked on in mode {call}. Unless it is a mask, convert("RGB") first',
    Cause.FILE: (
        "a file is left to Pillow ({call}). Whole JPEG, PNG and WebP files are recorded, unless "
        "they are animated or name a transparent colour"
    ),
    Cause.LEFT_AS_IMAGE: "a PIL image leaves the dataset. Make a tensor of it there",
    Cause.NO_IMAGE: "it opens no image with Pillow, and only Pillow's calls can be recorded",
    Cause.VERSION: "recording is off, because it has not been tested with this release",
}


class Tally(NamedTuple):
    """Of one batch."""

    translated: int = 0
    recorded: int = 0
    plain: int = 0
    fallbacks: Counter[Fallback] | None = None


class _Totals:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.samples = {"translated": 0, "recorded": 0, "plain": 0}  # under the lock
        self.fallbacks: Counter[Fallback] = Counter()  # under the lock


_totals = _Totals()
os.register_at_fork(after_in_child=lambda: _Totals.__init__(_totals))


def count(delivered: Tally) -> None:
    with _totals.lock:
        for kind in _totals.samples:
            _totals.samples[kind] += getattr(delivered, kind)
        _totals.fallbacks.update(delivered.fallbacks)


def stats() -> dict[str, int]:
    """How many of this process's delivered samples were `translated`, `recorded` and `plain`.

    No Python ran for a translated sample. For a recorded one the user's code ran, and pinfeed made
    the pixels. For a plain one Python made them too.
    """
    with _totals.lock:
        return dict(_totals.samples)


def report() -> str:
    """`stats()` as text, with each file and line that asked for pixels, and what to change."""
    with _totals.lock:
        fallbacks = _totals.fallbacks.most_common()
    counts = ", ".join(f"{number:,} {kind}" for kind, number in stats().items())
    lines = [f"pinfeed: samples delivered: {counts}."]
    for (cause, place, call), times in fallbacks[:_MOST_LINES]:
        advice = _ADVICE[cause].format(call=call)
        lines.append(
            printable(f"  {place}: {advice} ({times:,} {'time' if times == 1 else 'times'}).")
        )
    if len(fallbacks) > _MOST_LINES:
        lines.append(f"  And {len(fallbacks) - _MOST_LINES} more, which came less often.")
    return "\n".join(lines)

"""What a dataset keeps from one fetch to the next, as a cache of thumbnails does."""

import weakref
from collections.abc import Iterable
from typing import Any

from pinfeed._recording.lazy.image import LazyImage, make_real
from pinfeed._recording.lazy.rows import Contents, Row
from pinfeed._recording.lazy.views import View


def make_small_ones_real(made: Iterable[weakref.ref[Any]]) -> None:
    """A lazy thumbnail would hold its whole file, and decode it again at every use."""
    for reference in made:
        if (kept := reference()) is None:
            continue
        if isinstance(kept, LazyImage) and _is_small(kept._view):
            make_real(kept)
        elif isinstance(kept, Contents) and kept.real is None:
            views = [row.view for row in kept.rows if isinstance(row, Row)]
            if all(map(_is_small, views)):
                whole = kept.outermost()
                whole.set_real(whole.make_with_pillow())


def _is_small(view: View) -> bool:
    return view.size[0] * view.size[1] < len(view.file.data)

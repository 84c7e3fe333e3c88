"""Small datasets with targets, and what a loader makes of them."""

import io
import json

import numpy as np
from PIL import Image

import pinfeed as pf

HEIGHT, WIDTH = 20, 40


def png(level, size=(HEIGHT, WIDTH)):
    Image.fromarray(np.full(size, level, np.uint8)).save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def write_files(root, files):
    """A number stands for a PNG of that level, and a dict for its JSON."""
    for name, content in files.items():
        content = png(content) if isinstance(content, int) else content
        content = json.dumps(content) if isinstance(content, dict) else content
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def rows_of(loader):
    """An epoch of batches of one, as a tuple of plain values for each sample."""

    def first(field):
        return np.asarray(field[0] if isinstance(field, list) else np.asarray(field)[0]).tolist()

    return [tuple(map(first, step)) for step in loader]


def targets(source, *fields, **options):
    with pf.Loader(source, batch_size=1, fields=fields, unequal="list", **options) as loader:
        return rows_of(loader)


def levels(source, *fields, **options):
    """The first value of each field of each sample."""
    rows = targets(source, *fields, **options)
    return [tuple(np.ravel(field)[0].item() for field in row) for row in rows]

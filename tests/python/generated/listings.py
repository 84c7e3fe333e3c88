"""Writes listings, and reads them back through a loader."""

import os

import pinfeed as pf
from generated.pictures import write_noise


def plant(root, *names):
    for name in names:
        write_noise(root / name, 8, 8)


def opened(root, content, **options):
    (root / "listing").write_bytes(content.encode() if isinstance(content, str) else content)
    return pf.FileList(root / "listing", **options)


def field(source, name="label"):
    with pf.Loader(source, batch_size=len(source), fields=["image", name], threads=1) as loader:
        [(_, values)] = loader
    return values if isinstance(values, list) else values.tolist()


def paths(source, root):
    return [os.path.relpath(name, root) for name in field(source, "name")]

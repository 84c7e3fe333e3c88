"""From a command's DATA to a source."""

import importlib
import os
import re
from pathlib import Path
from types import ModuleType

import pinfeed as pf
from pinfeed import _native
from pinfeed._sources.base import Source

HELP = (
    "a folder of images or of class folders, a listing, tar or TFRecord shards (a file, a folder "
    "or a pattern), a Parquet file, a saved Hugging Face dataset, or one image"
)

_TAR = re.compile(r"\.(tar|tar\.gz|tgz)$", re.IGNORECASE)
_RECORDS = re.compile(r"(\.tfrec\w*|\.records?|-of-[\d*]+)(\.gz)?$", re.IGNORECASE)


def open_source(data: Path) -> Source:
    """Goes by names, and gives each source its default arguments."""
    data = data.expanduser()
    if (data / "dataset_info.json").is_file() and (data / "state.json").is_file():
        return pf.Arrow(_needed("datasets", data).load_from_disk(str(data)))
    if data.is_dir():
        names = [path.name for path in data.iterdir() if not path.name.startswith(".")]
        if any(_is_image(name) or (data / name).is_dir() for name in names):
            return pf.ImageFolder(data)  # an archive beside images is what they came from
    else:
        names = [data.name, *(path.name for path in data.parent.glob(data.name or "*"))]
    if any(_TAR.search(name) for name in names):
        return pf.WebDataset(data)
    if any(_RECORDS.search(name) for name in names):
        return pf.TFRecord(data)
    if data.suffix == ".parquet":
        return pf.Arrow(_needed("pyarrow.parquet", data).read_table(data))
    if data.is_file() and _is_image(data.name):
        return pf.FileList([data])
    return pf.FileList(data) if data.is_file() else pf.ImageFolder(data)


def _is_image(name: str) -> bool:
    return _native.is_image_extension(os.fsencode(name.rpartition(".")[2])) and "." in name


def _needed(module: str, data: Path) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise pf.SourceError(f"{data}: reading it needs `pip install {package}`") from None

"""From a command's DATA to a source."""

from pathlib import Path

import pinfeed as pf
from pinfeed._sources import Source

HELP = "a folder of images, or of class folders"


def open_source(data: Path) -> Source:
    return pf.ImageFolder(data)

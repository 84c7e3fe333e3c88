#!/usr/bin/env python3
"""Usage: benchmark_data.py IMAGES FOLDER

Writes the two datasets of docs/benchmarks.md into FOLDER, from a few hundred baseline JPEGs in
class folders. `baseline` has 40,000 copies of them, and `web-mix` 4,000 with some in other formats.
They are real copies, so that the CPU's cache cannot hold them all.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from pinfeed._bench import formats


def repeat(files: list[Path], classes: list[str], count: int, folder: Path) -> None:
    for i in range(count):
        file, name = files[i % len(files)], classes[i % len(files)]
        (folder / name).mkdir(parents=True, exist_ok=True)
        extension = file.suffix if file.suffix in (".png", ".webp") else ".jpg"
        shutil.copyfile(file, folder / name / f"{i}{extension}")


def main(images: Path, folder: Path) -> None:
    files = sorted(images.glob("*/*"))
    classes = [file.parent.name for file in files]
    repeat(files, classes, 40_000, folder / "baseline")
    with tempfile.TemporaryDirectory() as scratch:
        mix = formats.write_copies(files, Path(scratch))["web-mix"]
        repeat(mix, classes, 4_000, folder / "web-mix")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Draws docs/pictures/ with pinfeed's own previews. Run it from the root, after `make demo`:

.venv/bin/python scripts/draw_manual.py
"""

import runpy
import tempfile
from pathlib import Path

from PIL import Image

import pinfeed as pf
from pinfeed import _cli

PICTURES = Path("docs/pictures")


def save(sheet: Image.Image, name: str) -> None:
    """A palette makes the file a fraction of the size."""
    sheet.quantize(dither=Image.Dither.NONE).save(PICTURES / name, optimize=True)


def draw_tutorial(drawings: Path) -> None:
    """The two sheets that docs/tutorial.md makes."""
    (drawings / "train/house/042.jpg").unlink()
    sheet = drawings / "sheet.png"
    assert _cli.main(["preview", str(drawings / "train"), "--count", "9", "-o", str(sheet)]) == 0
    save(Image.open(sheet), "preview.png")

    augment = [
        pf.RandomResizedCrop(64, scale=(0.5, 1.0)),
        pf.RandomHorizontalFlip(),
        pf.ColorJitter(0.3, 0.3, 0.3),
    ]
    with pf.Loader(pf.ImageFolder(drawings / "train"), augment, batch_size=32, shuffle=True) as own:
        save(own.preview(9), "augmented.png")


def draw_targets(scenes: Path) -> None:
    masks = pf.Paired(scenes / "images", {"mask": pf.Masks(scenes / "masks")})
    boxes = pf.Yolo(scenes / "images", classes=["boat", "house", "tree"])
    augment = [pf.RandomRotation(15), pf.RandomResizedCrop((150, 200), scale=(0.6, 1.0))]
    for source, count, name in [(masks, 2, "masks.png"), (boxes, 4, "boxes.png")]:
        with pf.Loader(source, augment, batch_size=count) as loader:
            save(loader.preview(count), name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        runpy.run_path("examples/make_drawings.py")["write_drawings"](Path(folder))
        draw_tutorial(Path(folder))
        draw_targets(Path(folder, "scenes"))

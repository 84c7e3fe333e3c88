"""Writes the tutorial's dataset: drawings of boats, houses and trees.

python examples/make_drawings.py drawings

train/ and val/ get a folder for each class. One training file is cut short on purpose, as a broken
download leaves it. scenes/ gets images with all three things, their masks and YOLO's labels.
"""

import argparse
import random
from pathlib import Path

from PIL import Image, ImageDraw

Color = tuple[int, int, int]

SIZES = [(400, 300), (400, 300), (300, 400), (480, 360)]
SKY, GROUND = (175, 210, 240), (215, 200, 165)

# Each thing's polygons, from back to front, as x, y, x, y, ... in hundredths of its square.
THINGS: dict[str, list[tuple[Color, list[int]]]] = {
    "boat": [
        ((250, 250, 250), [42, 0, 42, 70, 95, 70]),
        ((250, 205, 60), [37, 18, 37, 70, 8, 70]),
        ((35, 65, 150), [0, 75, 100, 75, 80, 100, 15, 100]),
    ],
    "house": [
        ((90, 80, 80), [68, 5, 80, 5, 80, 35, 68, 35]),
        ((240, 170, 120), [10, 42, 90, 42, 90, 100, 10, 100]),
        ((190, 45, 40), [0, 44, 50, 0, 100, 44]),
        ((90, 50, 35), [22, 62, 42, 62, 42, 100, 22, 100]),
        ((250, 250, 250), [56, 58, 78, 58, 78, 78, 56, 78]),
    ],
    "tree": [
        ((105, 70, 40), [43, 75, 57, 75, 57, 100, 43, 100]),
        ((30, 110, 55), [0, 82, 50, 25, 100, 82]),
        ((50, 145, 70), [16, 50, 50, 0, 84, 50]),
    ],
}


def varied(color: Color, rng: random.Random) -> tuple[int, ...]:
    return tuple(min(255, max(0, level + rng.randint(-20, 20))) for level in color)


def draw(things: list[str], rng: random.Random) -> tuple[Image.Image, Image.Image, str]:
    """The things side by side: the image, its mask (0 is the background), and YOLO's lines."""
    width, height = rng.choice(SIZES)
    image, mask = (
        Image.new("RGB", (width, height), varied(SKY, rng)),
        Image.new("L", (width, height)),
    )
    horizon = height * rng.uniform(0.5, 0.7)
    ImageDraw.Draw(image).rectangle((0, horizon, width, height), varied(GROUND, rng))
    room, lines = width / len(things), []
    for place, thing in enumerate(things):
        label = list(THINGS).index(thing)
        side = min(room, 0.7 * height) * rng.uniform(0.65, 0.95)
        left = place * room + rng.uniform(0, room - side)
        top = rng.uniform(max(horizon + 10, side), height) - side
        for color, corners in THINGS[thing]:
            points = [
                (left + x * side / 100, top + y * side / 100)
                for x, y in zip(corners[::2], corners[1::2], strict=True)
            ]
            ImageDraw.Draw(image).polygon(points, varied(color, rng))
            ImageDraw.Draw(mask).polygon(points, label + 1)
        box = (left + side / 2) / width, (top + side / 2) / height, side / width, side / height
        lines.append(f"{label} {' '.join(f'{value:.4f}' for value in box)}\n")
    return image, mask, "".join(lines)


def write_drawings(root: Path) -> None:
    rng = random.Random(0)
    for split, count in [("train", 200), ("val", 20)]:
        for thing in THINGS:
            (root / split / thing).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                draw([thing], rng)[0].save(root / split / thing / f"{number:03}.jpg", quality=90)
    broken = root / "train/house/042.jpg"
    broken.write_bytes(broken.read_bytes()[:2000])

    for folder in "images", "masks", "labels":
        (root / "scenes" / folder).mkdir(parents=True, exist_ok=True)
    for number in range(24):
        image, mask, lines = draw(rng.sample(list(THINGS), 3), rng)
        image.save(root / f"scenes/images/{number:03}.jpg", quality=90)
        mask.save(root / f"scenes/masks/{number:03}.png")
        (root / f"scenes/labels/{number:03}.txt").write_text(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the dataset goes")
    write_drawings(parser.parse_args().folder)

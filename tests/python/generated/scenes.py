"""Generated images with every kind of target, and what a loader makes of them."""

import json

import numpy as np
from PIL import Image

import pinfeed as pf

COLORS = np.array([(20, 20, 20), (230, 40, 40), (40, 230, 40), (40, 40, 230)], np.uint8)
"""Of the background, and of classes 1 to 3."""


def scene(seed, height, width):
    """An item for FromSequence: three rectangles side by side, each in its class's colour."""
    rng = np.random.default_rng(seed)
    mask, boxes = np.zeros((height, width), np.uint8), []
    labels = rng.permutation(3) + 1
    for third, label in enumerate(labels):
        left = third * width // 3 + rng.integers(0, width // 9)
        top = rng.integers(0, height // 3)
        right, bottom = left + width // 5, top + rng.integers(height // 4, height * 2 // 3)
        mask[top:bottom, left:right] = label
        boxes.append([left, top, right, bottom])
    boxes = np.array(boxes, np.float32)
    centres = np.column_stack([boxes.reshape(3, 2, 2).mean(axis=1), [2, 1, 2]])
    return {
        "image": COLORS[mask],
        "mask": mask,
        "boxes": boxes,
        "box_labels": labels,
        "keypoints": centres[:, None].astype(np.float32),
    }


def write_scenes(root, sizes, **saving):
    """As JPEGs in images/, with masks/, YOLO's labels/ and COCO's instances.json."""
    coco = {"images": [], "annotations": []}
    coco["categories"] = [{"id": i + 1, "name": name} for i, name in enumerate("RGB")]
    for folder in "images", "masks", "labels":
        (root / folder).mkdir(parents=True)
    for i, (height, width) in enumerate(sizes):
        item, name = scene(i, height, width), f"{i:03}"
        Image.fromarray(item["image"]).save(root / f"images/{name}.jpg", quality=95, **saving)
        Image.fromarray(item["mask"]).save(root / f"masks/{name}.png")
        coco["images"].append({"id": i, "file_name": f"{name}.jpg"})
        lines = []
        for (x1, y1, x2, y2), label, points in zip(
            *(item[key].tolist() for key in ("boxes", "box_labels", "keypoints")), strict=True
        ):
            coco["annotations"].append(
                {
                    "image_id": i,
                    "category_id": label,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "segmentation": [[x1, y1, x2, y1, x2, y2, x1, y2]],
                    "keypoints": points[0],
                }
            )
            sides = np.array([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]) / (
                [width, height] * 2
            )
            lines.append(" ".join(map(str, [label - 1, *sides])))
        (root / f"labels/{name}.txt").write_text("\n".join(lines))
    (root / "instances.json").write_text(json.dumps(coco))
    return root


def with_masks(root):
    return pf.Paired(root / "images", {"mask": pf.Masks(root / "masks")})


def with_objects(root):
    return pf.Coco(root / "images", root / "instances.json")


def delivered(source, transforms, fields, *, epochs=1, **options):
    """A dict for each sample, with an HWC image at its own size."""
    options = {"batch_size": 4, "unequal": "list", "layout": "nhwc", **options}
    with pf.Loader(source, transforms, fields=fields, **options) as loader:
        return [
            dict(zip(fields, row, strict=True))
            for _ in range(epochs)
            for step in loader
            for row in zip(*step, strict=True)
        ]


def contents(source, transforms, *, epochs=1, **options):
    """All that a loader gives, in a form that `==` compares."""

    def of(value):
        if isinstance(value, np.ndarray):
            return value.shape, value.dtype, value.tobytes()
        return value if isinstance(value, str) else [of(each) for each in value]

    with pf.Loader(source, transforms, **options) as loader:
        return [of(step) for _ in range(epochs) for step in loader]

"""Segmentation and detection scripts, whose targets leave the image recorded."""

import json
import random
from functools import partial

import numpy as np
import pytest
from PIL import Image

from generated.pictures import write_noise
from optional import require

torch = require("torch")
require("torchvision")
require("pycocotools")

from torchvision import datasets, tv_tensors  # noqa: E402
from torchvision.transforms import functional as F  # noqa: E402
from torchvision.transforms import v2  # noqa: E402

import pinfeed as pf  # noqa: E402
from comparisons.like_pytorch import Each, assert_like_pytorch  # noqa: E402
from pinfeed._recording import tally  # noqa: E402

pytestmark = [
    pytest.mark.pillow_13,
    pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools"),
]
DataLoader = torch.utils.data.DataLoader
COUNT = 6
MASK_MODES = ["P", "L", "I;16"]
FILL = {tv_tensors.Image: (123, 117, 104), Image.Image: (9, 8, 7), "others": 255}
DTYPES = {tv_tensors.Image: torch.float32, tv_tensors.Mask: torch.int64, "others": None}
TO_VALUES = [v2.ToDtype(DTYPES, scale=True), v2.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Laid out as Pascal VOC, with COCO's annotations of the same images."""
    top = tmp_path_factory.mktemp("targets") / "VOCdevkit" / "VOC2012"
    for folder in "SegmentationClass", "ImageSets/Segmentation", "deep":
        (top / folder).mkdir(parents=True)
    (top / "ImageSets/Segmentation/train.txt").write_text("\n".join(map(str, range(COUNT))))
    rng, images, annotations = np.random.default_rng(0), [], []
    for i in range(COUNT):
        width, height = 30 + i * 13 % 37, 31 + i * 29 % 43
        write_noise(top / "JPEGImages" / f"{i}.jpg", width, height, "L" if i == 3 else "RGB")
        mask = Image.fromarray(rng.integers(0, 21, (height, width), np.uint8))
        mask.convert(MASK_MODES[i % 2]).save(top / "SegmentationClass" / f"{i}.png")
        mask.convert(MASK_MODES[i % 3]).save(top / "deep" / f"{i}.png")
        images.append({"id": i, "file_name": f"{i}.jpg", "width": width, "height": height})
        for x, y in rng.integers(0, 15, (1 + i % 3, 2)).tolist():
            outline = [[x, y, x + 14, y + 2, x + 9, y + 15]]
            shape = {"bbox": [x, y, 14, 15], "segmentation": outline, "category_id": 1 + x % 2}
            annotations.append({"id": len(annotations), "image_id": i, **shape})
    (top / "coco.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return top


def apart(samples):
    return tuple(zip(*samples, strict=True))


def padded(tensors, fill):
    largest = [max(sides) for sides in zip(*(each.shape for each in tensors), strict=True)]
    batch = tensors[0].new_full((len(tensors), *largest), fill)
    for each, row in zip(tensors, batch, strict=True):
        row[..., : each.shape[-2], : each.shape[-1]].copy_(each)
    return batch


def pad_both(samples):
    images, masks = apart(samples)
    return padded(images, 0), padded(masks, 255)


def pad_and_stack(samples):
    images, targets = apart(samples)
    height, width = (max(image.shape[axis] for image in images) for axis in (1, 2))
    sides = [(0, width - image.shape[2], 0, height - image.shape[1]) for image in images]
    return torch.stack(list(map(torch.nn.functional.pad, images, sides))), targets


def voc(*transforms):
    def make(root):
        dataset = datasets.VOCSegmentation(root.parents[1], transforms=v2.Compose(transforms))
        return datasets.wrap_dataset_for_transforms_v2(dataset)

    return make


def coco(*transforms):
    def make(root):
        chain = v2.Compose(transforms)
        dataset = datasets.CocoDetection(root / "JPEGImages", root / "coco.json", transforms=chain)
        keys = "boxes", "labels", "masks", "image_id"
        return datasets.wrap_dataset_for_transforms_v2(dataset, target_keys=keys)

    return make


def pairs(function):
    def make(root):
        def sample(i):
            image = Image.open(root / "JPEGImages" / f"{i}.jpg").convert("RGB")
            return function(image, Image.open(root / "deep" / f"{i}.png"))

        return Each(range(COUNT), sample)

    return make


def with_functionals(image, mask):
    size = random.randint(16, 40)
    image, mask = F.resize(image, size), F.resize(mask, size, F.InterpolationMode.NEAREST)
    if random.random() < 0.5:
        image, mask = F.hflip(image), F.hflip(mask)
    image = F.normalize(F.convert_image_dtype(F.pil_to_tensor(image)), [0.5], [0.2])
    return image, torch.as_tensor(np.array(mask), dtype=torch.int64)


def with_a_dict(image, mask):
    """As torchvision's tutorial on fine-tuning has it, with keypoints too."""
    image = tv_tensors.Image(image)
    size = v2.functional.get_size(image)
    target = {
        "boxes": tv_tensors.BoundingBoxes([[2.0, 3, 20, 25]], format="XYXY", canvas_size=size),
        "masks": tv_tensors.Mask(torch.from_numpy(np.array(mask, np.int32))[None] > 9),
        "keypoints": tv_tensors.KeyPoints([[[4.0, 5], [9, 9]]], canvas_size=size),
    }
    chain = [v2.RandomHorizontalFlip(), v2.RandomVerticalFlip(), v2.ToDtype(torch.float, True)]
    return v2.Compose(chain)(image, target)


def with_methods(image, mask):
    image = (tv_tensors.Image(image).float() / 255).flip(-1)
    kept = tv_tensors.Image(image).to(torch.float64).clone().detach()
    return {"image": image, "kept": kept, "mask": tv_tensors.Mask(mask.convert("I"))}


SSD = [v2.RandomZoomOut(FILL, (1, 2)), v2.RandomIoUCrop(), v2.RandomHorizontalFlip()]
PADDED_CROP = v2.RandomCrop(44, pad_if_needed=True, fill=FILL)
FOR_DETECTORS = [v2.SanitizeBoundingBoxes(), v2.ToImage(), *TO_VALUES, v2.ToPureTensor()]

# By name: what makes the dataset, and the collate_fn.
RECORDED = {
    "functionals": (pairs(with_functionals), pad_both),
    "dict": (pairs(with_a_dict), apart),
    "methods": (pairs(with_methods), list),
    "voc": (voc(v2.RandomResize(20, 60), PADDED_CROP, v2.ToImage(), *TO_VALUES), None),
    "voc_whole": (voc(v2.Resize(30), v2.ToImage(), *TO_VALUES), pad_both),
    "voc_as_tensors": (voc(v2.ToImage(), PADDED_CROP, v2.RandomHorizontalFlip(), *TO_VALUES), None),
    "voc_crop_last": (voc(v2.ToImage(), *TO_VALUES, v2.CenterCrop(40)), None),
    "ssd": (coco(v2.RandomPhotometricDistort(), *SSD, *FOR_DETECTORS), apart),
    "ssd_as_tensors": (coco(v2.ToImage(), *SSD, *FOR_DETECTORS), apart),
    "multiscale": (coco(v2.RandomShortestSize([24, 40], 50), *FOR_DETECTORS), pad_and_stack),
    "jitter": (coco(v2.ScaleJitter((40, 40), (0.5, 2)), PADDED_CROP, *FOR_DETECTORS), apart),
}
# torchvision's arithmetic on tensors is not Pillow's.
PLAIN = {
    "resize": (voc(v2.ToImage(), v2.Resize((20, 24)), *TO_VALUES), None),
    "adjust": (coco(v2.ToImage(), v2.RandomPhotometricDistort(p=1), *FOR_DETECTORS), apart),
}


def outcome(script, root, workers, device="cpu"):
    """The counts of recorded and plain samples, and the calls that the report blames."""
    make, collate = script
    options = {"shuffle": True, "num_workers": workers, "collate_fn": collate}
    tally._totals.fallbacks.clear()
    counts = assert_like_pytorch(partial(DataLoader, make(root), 3, **options), device=device)
    return *counts, sorted({fallback.call for fallback in tally._totals.fallbacks})


@pytest.mark.parametrize("name", RECORDED)
def test_the_image_stays_recorded_beside_its_targets(name, root):
    assert outcome(RECORDED[name], root, 0) == (2 * COUNT, 0, [])


@pytest.mark.parametrize("name", ["dict", "voc_crop_last", "ssd_as_tensors", "multiscale"])
def test_from_a_worker_and_on_each_device(name, root, device):
    assert outcome(RECORDED[name], root, 1, device) == (2 * COUNT, 0, [])


@pytest.mark.parametrize("name", PLAIN)
def test_pixels_that_only_torch_can_make_are_left_to_it(name, root):
    recorded, plain, blamed = outcome(PLAIN[name], root, 0)
    assert (recorded, plain) == (0, 2 * COUNT)
    assert blamed
    assert all(call.startswith(name) for call in blamed)


def test_a_gray_image_that_falls_back_alone_is_no_mask_and_is_reported(root):
    script = pairs(lambda image, _: F.to_tensor(image.convert("L")).sqrt()), list
    assert outcome(script, root, 0) == (0, 2 * COUNT, ["sqrt"])

"""Each geometric operator moves targets as torchvision moves `tv_tensors`, and Pillow a mask."""

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

import pinfeed as pf
from comparisons.chance import assert_same_distribution
from generated.scenes import delivered, scene

HEIGHT, WIDTH = 45, 61
FIELDS = ["image", "mask", "boxes", "box_labels", "keypoints", "transform", "crop", "size"]
ITEM = scene(0, HEIGHT, WIDTH) | {
    # In noise, no misplaced value can hide.
    "mask": np.random.default_rng(0).integers(0, 200, (HEIGHT, WIDTH), np.uint8)
}


def results(transforms, count=1, item=ITEM, **options):
    return delivered(pf.FromSequence([item] * count), transforms, FIELDS, **options)


def assert_like(got, transform, stray_share=0.0):
    """`transform` takes one PIL image, or one tv_tensor."""
    size = {"canvas_size": (HEIGHT, WIDTH)}
    mask = np.asarray(transform(Image.fromarray(ITEM["mask"])))
    assert got["mask"].shape == got["image"].shape[:2] == mask.shape == tuple(got["size"])
    assert got["mask"].dtype == np.int64
    assert np.mean(got["mask"] != mask) <= stray_share

    boxes = transform(tv_tensors.BoundingBoxes(ITEM["boxes"], format="XYXY", **size)).numpy()
    kept = (boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1)
    np.testing.assert_allclose(got["boxes"], boxes[kept], atol=1e-3)
    assert got["box_labels"].tolist() == ITEM["box_labels"][kept].tolist()

    points = transform(tv_tensors.KeyPoints(ITEM["keypoints"][..., :2], **size)).numpy()[kept]
    np.testing.assert_allclose(got["keypoints"][..., :2], points, atol=1e-3)
    inside = ((points.round(3) >= 0) & (points.round(3) < mask.shape[::-1])).all(axis=-1)
    assert (got["keypoints"][..., 2] == ITEM["keypoints"][kept, :, 2] * inside).all()


NEAREST = {"interpolation": v2.InterpolationMode.NEAREST}
WITHOUT_CHANCE = [
    ("Resize", [(19, 97)], NEAREST),
    ("Resize", [30], NEAREST),
    ("CenterCrop", [(20, 23)], {}),
    ("CenterCrop", [(50, 30)], {}),
    ("Pad", [(3, 1, 0, 7)], {}),
    ("Pad", [(-14, 2, -3, -9)], {}),
    ("RandomHorizontalFlip", [1], {}),
    ("RandomVerticalFlip", [1], {}),
    ("RandomResize", [33, 34], NEAREST),
    ("RandomShortestSize", [97], NEAREST),
    ("ScaleJitter", [(90, 70), (0.7, 0.7)], NEAREST),
    ("RandomRotation", [(25, 25)], {}),
    ("RandomRotation", [(90, 90)], {}),
    ("RandomAffine", [(-40, -40), None, (1.3, 1.3), (10, 10, -5, -5)], {}),
    ("RandomAffine", [0, None, (0.6, 0.6)], {}),
]


@pytest.mark.parametrize(("name", "arguments", "for_masks"), WITHOUT_CHANCE)
def test_an_operator_with_one_outcome(name, arguments, for_masks, device):
    (got,) = results([getattr(pf, name)(*arguments)], mask_fill=0, device=device)
    is_warp = name in ("RandomRotation", "RandomAffine")
    assert_like(got, getattr(v2, name)(*arguments, **for_masks), 0.002 * is_warp)


def test_random_resized_crop():
    for got in results([pf.RandomResizedCrop((33, 28), interpolation="bicubic")], 40):
        x, y, width, height = got["crop"].tolist()
        crop = {"top": y, "left": x, "height": height, "width": width, "size": (33, 28)}
        assert_like(got, lambda value, crop=crop: F.resized_crop(value, **crop, **NEAREST))


@pytest.mark.parametrize(
    "operator",
    [pf.RandomCrop((50, 30), 2, pad_if_needed=True), pf.RandomZoomOut(p=1), pf.RandomIoUCrop()],
    ids=repr,
)
def test_random_crops_and_padding(operator):
    for got in results([operator], 40, mask_fill=0):
        left, top = (-got["transform"][:2, 2]).astype(int).tolist()
        height, width = got["size"].tolist()

        def crop(value, place=(top, left, height, width)):
            result = F.crop(value, *place)
            if isinstance(operator, pf.RandomIoUCrop) and type(value) is tv_tensors.BoundingBoxes:
                centres = value.view(-1, 2, 2).mean(1) - torch.tensor(place[1::-1])
                result[~((centres > 0) & (centres < torch.tensor(place[:1:-1]))).all(1)] = 0
            return result

        assert_like(got, crop)


def test_random_iou_crop_draws_as_torchvision_does():
    ours = [[*got["size"], len(got["boxes"])] for got in results([pf.RandomIoUCrop()], 400)]
    boxes = tv_tensors.BoundingBoxes(ITEM["boxes"], format="XYXY", canvas_size=(HEIGHT, WIDTH))
    torch.manual_seed(0)
    crops = [v2.RandomIoUCrop()(Image.fromarray(ITEM["image"]), boxes)[1] for _ in ours]
    theirs = [[*crop.canvas_size, int(crop.any(dim=1).sum())] for crop in crops]
    for columns in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert_same_distribution(*columns)


def test_random_perspective(device):
    corners = np.array(
        [[0, 0, 1], [WIDTH - 1, 0, 1], [WIDTH - 1, HEIGHT - 1, 1], [0, HEIGHT - 1, 1]]
    )
    for got in results([pf.RandomPerspective(0.6, 1)], 20, mask_fill=0, device=device):
        moved = corners @ got["transform"].T
        ends = corners[:, :2].tolist(), np.rint(moved[:, :2] / moved[:, 2:]).tolist()
        assert_like(got, lambda value, ends=ends: F.perspective(value, *ends, **NEAREST), 0.01)


def test_letter_box():
    (got,) = results([pf.LetterBox((40, 40))], mask_fill=0)
    assert_like(got, v2.Compose([v2.Resize((30, 40), **NEAREST), v2.CenterCrop(40)]))


def test_fit_bucket():
    (got,) = results([pf.FitBucket(random=False)], sampler=pf.AspectBuckets([(90, 100)]))
    assert_like(got, v2.Compose([v2.Resize((90, 122), **NEAREST), v2.CenterCrop((90, 100))]))


def test_boxes_are_clamped_after_each_step():
    def chain(ops):
        return [ops.CenterCrop((35, 51)), ops.Pad(20), *[ops.RandomRotation((20, 20))] * 2]

    (got,) = results(chain(pf), mask_fill=0)
    assert_like(got, v2.Compose(chain(v2)), 0.002)


def test_a_box_stays_on_its_pixels_where_torchvisions_would_not():
    item = scene(0, HEIGHT, WIDTH)
    # There, seven rows of padding move the image by three and the boxes by four.
    (got,) = results([pf.CenterCrop((HEIGHT + 7, WIDTH))], item=item)
    shapes = [Image.fromarray(got["mask"] == label).getbbox() for label in got["box_labels"]]
    np.testing.assert_array_equal(got["boxes"], shapes)
    # There, a box that a crop has flattened against the edge gets an area again when it turns.
    (got,) = results([pf.CenterCrop((HEIGHT, 16)), pf.Pad(20), pf.RandomRotation((30, 30))])
    assert got["box_labels"].tolist() == [ITEM["box_labels"][1]]


def test_an_expanding_rotation_takes_the_targets_where_pillow_takes_the_image():
    item = scene(1, HEIGHT, WIDTH)
    (got,) = results([pf.RandomRotation((33, 33), expand=True)], item=item, mask_fill=0)
    mask = np.asarray(Image.fromarray(item["mask"]).rotate(33, expand=True))
    assert np.mean(got["mask"] != mask) < 0.002
    for box, label in zip(got["boxes"], got["box_labels"], strict=True):
        around = Image.fromarray(mask == label).getbbox()
        np.testing.assert_allclose(box, around, atol=1)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_a_masks_padding(mode, device):
    (got,) = results([pf.Pad((5, 50), 9, mode)], mask_fill=-100, device=device)
    fill = {"constant_values": -100} if mode == "constant" else {}
    expected = np.pad(ITEM["mask"].astype(int), [(50, 50), (5, 5)], mode, **fill)
    np.testing.assert_array_equal(got["mask"], expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32])
def test_a_mask_is_resized_as_pillow_does_for_any_pair_of_sizes(dtype):
    rng = np.random.default_rng(0)
    for before, after in [((2, 10), (7, 4)), *rng.integers(1, 130, (40, 2, 2)).tolist()]:
        mask = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, before, dtype)
        source = pf.FromSequence([{"image": np.zeros((*before, 3), np.uint8), "mask": mask}])
        (got,) = delivered(source, [pf.Resize(after, "lanczos")], ["mask"])
        expected = Image.fromarray(mask.astype(np.int32)).resize(after[::-1], Image.NEAREST)
        np.testing.assert_array_equal(got["mask"], expected)


def test_a_keypoint_that_any_step_leaves_outside_stays_unseen():
    item = ITEM | {"boxes": [[0, 0, WIDTH, HEIGHT]], "box_labels": [0]}
    item["keypoints"] = [[[2, 2, 2], [30, 22, 1], [30, 22, 0]]]
    (got,) = results([pf.CenterCrop(21), pf.Pad(30)], item=item)
    assert got["keypoints"].tolist() == [[[12, 20, 0], [40, 40, 1], [40, 40, 0]]]


def test_colour_operators_leave_targets_alone():
    colours = [pf.ColorJitter(1, 1, 1, 0.5), pf.GaussianBlur(5), pf.RandomErasing(1)]
    (got,) = results([*colours, pf.RandomEqualize(1), pf.Normalize(0.4, 0.2)])
    assert_like(got, lambda value: value)

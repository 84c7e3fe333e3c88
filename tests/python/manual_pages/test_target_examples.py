"""The segmentation and detection examples learn, and their models' answers do not depend on us."""

import re
import runpy
from pathlib import Path

import pytest
import torch
from torchvision.transforms import v2

import pinfeed as pf
from conftest import DEVICES
from generated.pictures import pillow
from generated.scenes import with_masks, with_objects, write_scenes

EXAMPLES = Path(__file__).parents[3] / "examples"
SIZES = [(44 + i * 7 % 13, 72 - i * 5 % 17) for i in range(72)]

torch.set_num_threads(1)  # on tiny images its threads only wait for each other

pytestmark = pytest.mark.parametrize("where", ["cpu", "cuda"] if "cuda" in DEVICES else ["cpu"])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("scenes"), SIZES)


def train(capsys, script, *arguments):
    """Gives the model, on the host, and each epoch's score."""
    model = runpy.run_path(EXAMPLES / script)["main"]([str(each) for each in arguments])
    return model.cpu().eval(), list(map(float, re.findall(r"(\S+)%", capsys.readouterr().out)))


def both_ways(root, source, where, *normalize):
    """The first images as pinfeed makes them, and as torchvision does."""
    ours = [pf.Resize(48), *(pf.Normalize(*each) for each in normalize)]
    theirs = [v2.Resize(48), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
    theirs = v2.Compose([*theirs, *(v2.Normalize(*each) for each in normalize)])
    options = {"unequal": "list", "dtype": "float32", "framework": "torch", "device": where}
    with pf.Loader(source, ours, batch_size=8, **options) as loader:
        images = [image.cpu() for image in next(iter(loader))[0]]
    return images, [theirs(pillow(root / f"images/{i:03}.jpg")) for i in range(8)]


def test_segmentation(root, capsys, where):
    flags = "--classes", 4, "--epochs", 5, "--batch-size", 8, "--size", 32, "--device", where
    model, overlaps = train(capsys, "train_segmentation.py", root, *flags)
    assert overlaps[-1] > 80  # to call everything background gives 19
    statistics = pf.IMAGENET_MEAN, pf.IMAGENET_STD
    for ours, theirs in zip(*both_ways(root, with_masks(root), where, statistics), strict=True):
        assert torch.equal(model(ours).argmax(0), model(theirs).argmax(0))


def test_detection(root, capsys, where):
    flags = "--epochs", 10, "--batch-size", 2, "--size", 48, "--device", where
    model, found = train(
        capsys, "train_detection.py", root / "images", root / "instances.json", *flags
    )
    assert found[-1] > 70
    ours, theirs = map(model, both_ways(root, with_objects(root), where))
    assert all(len(said["boxes"]) >= 3 for said in theirs)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)

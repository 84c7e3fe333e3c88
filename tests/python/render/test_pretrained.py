"""Changing loader does not change a trained model's answers."""

import csv

import torch
from torchvision import datasets
from torchvision.transforms import v2

import pinfeed as pf
from conftest import missing
from optional import require
from pinfeed._recipes import transforms_of

MODEL = "timm/resnet18.a1_in1k"


def pretrained():
    timm, hub = require("timm"), require("huggingface_hub")
    try:
        weights = hub.hf_hub_download(MODEL, "model.safetensors")
    except OSError as error:
        missing(f"{MODEL}, which cannot be downloaded ({error}),")
    return timm.create_model("resnet18", checkpoint_path=weights).eval()


@torch.inference_mode()
def test_resnet18_predicts_the_same_classes_as_through_torchvision(shared_data):
    root, model = shared_data / "imagenet", pretrained()

    def predictions(loader):
        return torch.cat([model(images).argmax(1) for images, _ in loader]).tolist()

    steps = [v2.Resize(256), v2.CenterCrop(224), v2.ToImage(), v2.ToDtype(torch.float32, True)]
    normalize = v2.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    reference = datasets.ImageFolder(root, v2.Compose([*steps, normalize]))
    reference.samples = reference.samples[::3]  # the model's arithmetic takes most of the time
    expected = predictions(torch.utils.data.DataLoader(reference, 10))
    whole = pf.ImageFolder(root)
    source = pf.Subset(whole, range(0, len(whole), 3))
    # torchvision leaves a photograph on its side.
    options = {"batch_size": 10, "framework": "torch", "exif_orientation": False}
    with pf.Loader(source, transforms_of("eval"), **options) as loader:
        assert predictions(loader) == expected

    # A model that said one thing of every image would agree too.
    with open(root / "labels.csv") as rows:
        truth = {str(root / row["path"]): int(row["label"]) for row in csv.DictReader(rows)}
    right = sum(
        truth[path] == said for (path, _), said in zip(reference.samples, expected, strict=True)
    )
    assert right > len(expected) / 2

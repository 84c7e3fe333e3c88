"""pinfeed.torch.DataLoader against torchvision's transforms, and what it refuses."""

import pytest

import pinfeed as pf
from optional import require

torch = require("torch")
torchvision = require("torchvision")
v1, v2 = torchvision.transforms, require("torchvision.transforms.v2")
ImageFolder = torchvision.datasets.ImageFolder

STATISTICS = pf.IMAGENET_MEAN, pf.IMAGENET_STD
FLOATS = v2.ToDtype(torch.float32, scale=True)


def both(folder, chain, **options):
    dataset = ImageFolder(folder, v1.Compose(chain))
    ours = pf.torch.DataLoader(dataset, 4, **options)
    return [[t.cpu() for t in step] for step in ours], list(torch.utils.data.DataLoader(dataset, 4))


def assert_same(folder, chain, atol=0, **options):
    torch.testing.assert_close(*both(folder, chain, **options), rtol=0, atol=atol)


ENDINGS = {
    "ToTensor": [v1.ToTensor()],
    "ToTensor-Normalize": [v1.ToTensor(), v1.Normalize(*map(torch.tensor, STATISTICS))],
    "v1-ConvertImageDtype": [v1.PILToTensor(), v1.ConvertImageDtype(torch.float32)],
    "v2-ConvertImageDtype": [v2.PILToTensor(), v2.ConvertImageDtype(torch.float32)],
    "ToDtype": [v2.RGB(), v2.ToImage(), FLOATS, v2.Normalize(*STATISTICS), v2.ToPureTensor()],
    "by-type": [v2.ToImage(), v2.ToDtype({torchvision.tv_tensors.Image: torch.float32}, True)],
    "uint8": [v2.ToImage(), v2.ToDtype(torch.uint8, scale=True), v2.Identity()],
    "half": [v1.ToTensor(), v1.Normalize(*STATISTICS), v2.ToDtype(torch.bfloat16)],
    "gray": [v1.Grayscale(), v1.ToTensor(), v1.Normalize(0.5, 0.25)],
    "gray-RGB": [v1.Grayscale(), v2.RGB(), v1.ToTensor()],
    "fill-on-floats": [v1.ToTensor(), v1.Pad(2, fill=1), v1.RandomHorizontalFlip(1)],
    "preset": [torchvision.models.ResNet18_Weights.DEFAULT.transforms(crop_size=8, resize_size=9)],
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_way_to_a_tensor_gives_the_same_bits(folder, ending):
    assert_same(folder, [v1.Resize(32), v1.CenterCrop(24), *ENDINGS[ending]])


def test_a_device_gives_the_same_bits(folder, device):
    assert_same(folder, [v1.Resize((24, 20)), *ENDINGS["ToTensor-Normalize"]], device=device)


@pytest.mark.parametrize("ops", [v1, v2], ids=["v1", "v2"])
def test_arguments_reach_each_operator(folder, ops):
    chain = [
        ops.Resize(30, ops.InterpolationMode.BICUBIC, max_size=45),
        ops.Pad([1, 2], fill=(9, 8, 7)),
        ops.CenterCrop(22),
        ops.RandomCrop(24, padding=1, padding_mode="reflect"),
        ops.RandomResizedCrop(20, (1, 1), (1, 1)),
        ops.Compose([ops.RandomVerticalFlip(1), ops.RandomRotation((30, 30), fill=50)]),
        ops.RandomAffine((10, 10), scale=(1.5, 1.5), shear=(5, 5)),
        ops.RandomApply(torch.nn.ModuleList([ops.ColorJitter(contrast=(0.7, 0.7))]), 1),
        ops.RandomChoice(
            [v2.Identity(), ops.Compose([ops.RandomInvert(1), ops.RandomEqualize(1)])], [0, 1]
        ),
        torch.nn.Sequential(ops.RandomSolarize(200, 1), ops.RandomPosterize(6, 1)),
        ops.RandomAdjustSharpness(2, 1),
        ops.RandomAutocontrast(1),
        ops.RandomGrayscale(0),
        v1.ToTensor(),
    ]
    assert_same(folder, chain)


@pytest.mark.parametrize("ops", [v1, v2], ids=["v1", "v2"])
def test_random_recipes_are_their_pinfeed_namesakes(folder, ops):
    def recipe(of):
        policies = [of.AutoAugment(), of.RandAugment(3, 5), of.TrivialAugmentWide(11)]
        levels = [of.RandomResizedCrop(24), *policies, of.GaussianBlur((3, 5), 1.5)]
        return levels, [of.Normalize(*STATISTICS), of.RandomErasing(0.9, value="random")]

    levels, last = recipe(ops)
    dataset = ImageFolder(folder, ops.Compose([*levels, v2.ToImage(), FLOATS, *last]))
    ours = pf.torch.DataLoader(dataset, 10)
    seed = int(ours.state_dict()["seed"])
    levels, last = recipe(pf)
    plain = pf.Loader(
        pf.ImageFolder(folder), levels + last, batch_size=10, seed=seed, framework="torch"
    )
    assert torch.equal(next(iter(ours))[0], next(iter(plain))[0])


def test_a_resize_of_a_tensor_is_within_a_level(folder):
    assert_same(folder, [v2.ToImage(), v2.Resize((24, 20))], atol=1)
    assert_same(folder, [v1.ToTensor(), v1.Resize((24, 20))], atol=1.01 / 255)


def test_timms_validation_transform(folder):
    assert_same(folder, [require("timm.data").create_transform(24)])


def test_the_report_names_all_that_is_not_translated(folder):
    class Sharper(v2.Resize):
        pass

    def read(path): ...
    def gather(samples): ...

    chain = [
        v1.RandomApply([v1.RandomPerspective()]),
        Sharper(8),
        v1.Lambda(abs),
        v1.ToTensor(),
        v2.RandomResizedCrop(8, antialias=False),
    ]
    dataset = ImageFolder(folder, v1.Compose(chain), str, loader=read)
    report = pf.torch.DataLoader(dataset, collate_fn=gather).report()
    names = ["RandomPerspective", "Sharper", "Lambda:", "antialias=False", "loader, read", "gather"]
    for name in names:
        assert name in report


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ([v1.Resize(8)], "leaves a PIL image"),
        ([v1.Resize(8, v1.InterpolationMode.LANCZOS), v1.ToTensor()], "Resize: interpolation"),
        ([v1.ToTensor(), v1.Resize(8, v1.InterpolationMode.NEAREST)], "nearest-exact"),
        ([v1.ToTensor(), v1.Normalize(0, 1), v1.CenterCrop(8)], "CenterCrop: only flips"),
        ([v1.ToTensor(), v1.RandomErasing(value="random")], "after Normalize"),
        ([v2.ToImage(), v2.ToDtype(torch.float32)], "scale=False"),
        ([v2.ToImage(), v2.ToDtype(torch.float64, True)], "float64"),
        ([v2.ToImage(), v2.Normalize([0], [1])], "needs floats"),
        ([v2.ToImage(), v2.RandomApply([FLOATS])], "only some samples"),
    ],
)
def test_what_would_differ_is_not_translated(folder, chain, cause):
    assert cause in pf.torch.DataLoader(ImageFolder(folder, v1.Compose(chain))).report()

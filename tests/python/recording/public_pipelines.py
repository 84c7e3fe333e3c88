"""Loaders of the shapes that well-known training scripts have, at small sizes.

Each takes a folder of classes and arguments for the DataLoader.
"""

import io
import itertools
import random

import numpy as np
import torch
from PIL import Image, ImageFilter, ImageOps
from torch.utils import data
from torchvision import transforms as T
from torchvision.datasets import ImageFolder
from torchvision.transforms import functional as F
from torchvision.transforms import v2

import pinfeed as pf
from comparisons.like_pytorch import Each
from optional import require

BICUBIC = T.InterpolationMode.BICUBIC
NORMALIZE = T.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
TO_VALUES = [T.ToTensor(), NORMALIZE]


def files_in(root):
    return sorted(root.rglob("*.jpg"))


def crop_and_flip(size=24, **options):
    return [T.RandomResizedCrop(size, **options), T.RandomHorizontalFlip()]


def pytorch_examples(root, **options):
    dataset = ImageFolder(root, T.Compose([*crop_and_flip(), *TO_VALUES]))
    return data.DataLoader(dataset, 4, shuffle=True, **options)


class OneTryCrop(T.RandomResizedCrop):
    @staticmethod
    def get_params(img, scale, ratio):
        width, height = F.get_image_size(img)
        side = max(1, int(min(width, height) * torch.empty(1).uniform_(*scale).sqrt()))
        top, left = (torch.randint(0, length - side + 1, (1,)).item() for length in (height, width))
        return top, left, side, side


def mae(root, **options):
    dataset = ImageFolder(root, T.Compose([OneTryCrop(24, interpolation=3), *TO_VALUES]))
    sampler = data.DistributedSampler(dataset, 2, 1)
    return data.DataLoader(dataset, 2, sampler=sampler, drop_last=True, **options)


class Preset:
    def __init__(self):
        to_floats = [v2.PILToTensor(), v2.ToDtype(torch.float, scale=True)]
        last = [v2.Normalize([0.5] * 3, [0.2] * 3), v2.RandomErasing(0.6), v2.ToPureTensor()]
        first = [v2.RandomResizedCrop(24), v2.RandomHorizontalFlip(), v2.TrivialAugmentWide()]
        self.chain = v2.Compose([*first, *to_floats, *last])

    def __call__(self, image):
        return self.chain(image)


def vision_classification(root, **options):
    mix = v2.RandomChoice([v2.MixUp(num_classes=3), v2.CutMix(num_classes=3)])

    def collate(samples):
        return mix(*data.default_collate(samples))

    return data.DataLoader(ImageFolder(root, Preset()), 4, True, collate_fn=collate, **options)


def timm_loader(root, collate_fn=None, num_workers=0):
    timm = require("timm.data")
    return timm.create_loader(
        timm.ImageDataset(str(root)),
        (3, 24, 24),
        4,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="nearest",
        collate_fn=collate_fn,
        num_workers=num_workers,
        persistent_workers=num_workers > 0,
        device=torch.device("cpu"),
    ).loader


def timm_mixing(root, **options):
    mix = require("timm.data").FastCollateMixup(mixup_alpha=0.8, cutmix_alpha=1, num_classes=3)
    return timm_loader(root, mix, **options)


class Repeating(data.Sampler):
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return iter(torch.randperm(self.count).repeat_interleave(3)[: self.count].tolist())


def timm_transform():
    return require("timm.data").create_transform(
        24,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="nearest",
        re_prob=0.5,
        re_mode="pixel",
    )


def deit(root, **options):
    dataset = ImageFolder(root, timm_transform())
    return data.DataLoader(dataset, 4, sampler=Repeating(len(dataset)), **options)


def convnext(root, **options):
    dataset = ImageFolder(root, timm_transform())
    return data.DataLoader(dataset, 3, sampler=data.DistributedSampler(dataset, 1, 0), **options)


class Blur:
    def __init__(self, chance):
        self.chance = chance

    def __call__(self, image):
        if random.random() > self.chance:
            return image
        return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))


def sometimes_solarized(image):
    return ImageOps.solarize(image) if random.random() < 0.4 else image


def distorted(size, *more):
    jitter = T.RandomApply([T.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8)
    first = crop_and_flip(size, interpolation=BICUBIC)
    return T.Compose([*first, jitter, T.RandomGrayscale(0.2), *more, *TO_VALUES])


def dino(root, **options):
    recipes = [distorted(24, Blur(1)), distorted(24, Blur(0.1), sometimes_solarized)]
    recipes += [distorted(12, Blur(0.5))] * 8
    dataset = ImageFolder(root, lambda image: [recipe(image) for recipe in recipes])
    return data.DataLoader(dataset, 4, True, **options)


class Endless(data.Sampler):
    def __iter__(self):
        while True:
            yield from torch.randperm(10).tolist()


class FirstBatches:
    def __init__(self, loader):
        self.loader = loader

    def __iter__(self):
        return itertools.islice(self.loader, 3)


def dinov2(root, **options):
    large, small = (distorted(size, T.RandomApply([T.GaussianBlur(9)])) for size in (24, 12))

    def sample(encoded):
        image = Image.open(io.BytesIO(encoded)).convert(mode="RGB")
        crops = {"large": [large(image), large(image)], "small": [small(image) for _ in range(3)]}
        return crops, ()

    def collate(samples):
        def joined(name, count):
            return torch.stack([crops[name][i] for i in range(count) for crops, _ in samples])

        masks = torch.from_numpy(np.random.rand(len(samples), 9) < random.random())
        halves = {"large": joined("large", 2).to(torch.half), "small": joined("small", 3).half()}
        return {**halves, "masks": masks, "masked": masks.flatten().nonzero().flatten()}

    dataset = Each([file.read_bytes() for file in files_in(root)], sample)
    return FirstBatches(data.DataLoader(dataset, 4, None, Endless(), collate_fn=collate, **options))


def moco(root, **options):
    first, second = distorted(24, Blur(1)), distorted(24, Blur(0.1), sometimes_solarized)
    dataset = ImageFolder(root, lambda image: [first(image), second(image)])
    return data.DataLoader(dataset, 4, True, drop_last=True, **options)


def open_clip(root, **options):
    crop = T.RandomResizedCrop(24, (0.9, 1), interpolation=BICUBIC)
    chain = T.Compose([crop, lambda image: image.convert("RGB"), *TO_VALUES])

    def sample(file):
        return {"image": chain(Image.open(str(file))), "text": torch.tensor([*file.stem.encode()])}

    return data.DataLoader(Each(files_in(root), sample), 4, True, **options)


def hub_table(root, change):
    datasets = require("datasets")
    files = files_in(root)
    columns = {"image": [{"bytes": f.read_bytes(), "path": None} for f in files]}
    table = datasets.Dataset.from_dict({**columns, "label": list(range(len(files)))})
    return table.cast_column("image", datasets.Image()).with_transform(change)


def transformers(root, **options):
    chain = T.Compose([*crop_and_flip(), *TO_VALUES])

    def change(rows):
        return {**rows, "values": [chain(image.convert("RGB")) for image in rows["image"]]}

    def collate(rows):
        labels = torch.tensor([row["label"] for row in rows])
        return {"values": torch.stack([row["values"] for row in rows]), "labels": labels}

    return data.DataLoader(hub_table(root, change), 4, True, collate_fn=collate, **options)


def diffusers(root, **options):
    resize = T.Resize(24, T.InterpolationMode.LANCZOS)
    last = [T.Lambda(lambda image: image), T.ToTensor(), T.Normalize([0.5], [0.5])]
    chain = T.Compose([resize, T.RandomCrop(24), *last])

    def change(rows):
        values = [chain(image.convert("RGB")) for image in rows["image"]]
        return {"values": values, "caption": [random.choice("abc") for _ in values]}

    def collate(rows):
        values = torch.stack([row["values"] for row in rows])
        values = values.to(memory_format=torch.contiguous_format).float()
        return {"values": values, "captions": [row["caption"] for row in rows]}

    return data.DataLoader(hub_table(root, change), 4, True, collate_fn=collate, **options)


class Padded:
    def __init__(self, images):
        height, width = (max(image.shape[axis] for image in images) for axis in (1, 2))
        self.values = torch.zeros((len(images), 3, height, width), dtype=images[0].dtype)
        self.is_padding = torch.ones((len(images), height, width), dtype=torch.bool)
        for image, values, is_padding in zip(images, self.values, self.is_padding, strict=True):
            values[:, : image.shape[1], : image.shape[2]].copy_(image)
            is_padding[: image.shape[1], : image.shape[2]] = False


def with_boxes(file):
    image = Image.open(file).convert("RGB")
    boxes = torch.tensor([[2.0, 3, 20, 30]]) / torch.tensor(image.size * 2)
    if random.random() < 0.5:
        image = F.resize(image, random.choice([30, 36]))
        image = F.crop(image, *T.RandomCrop.get_params(image, (24, 28)))
    image = NORMALIZE(F.to_tensor(F.resize(image, random.choice([20, 26, 32]), max_size=40)))
    return image, {"boxes": boxes, "size": torch.tensor(image.shape[-2:])}


def detr(root, **options):
    def collate(samples):
        images, targets = zip(*samples, strict=True)
        return Padded(images), targets

    dataset = Each(files_in(root), with_boxes)
    batches = data.BatchSampler(data.RandomSampler(dataset), 4, drop_last=True)
    return data.DataLoader(dataset, batch_sampler=batches, collate_fn=collate, **options)


def vision_detection(root, **options):
    def collate(samples):
        return tuple(zip(*samples, strict=True))

    return data.DataLoader(Each(files_in(root), with_boxes), 4, collate_fn=collate, **options)


def vision_segmentation(root, **options):
    def sample(file):
        image = Image.open(file).convert("RGB")
        mask = Image.open(root.parent / "masks" / f"{file.stem}.png")
        size = random.randint(16, 40)
        pair = [F.resize(image, size), F.resize(mask, size, T.InterpolationMode.NEAREST)]
        pair = [F.pad(each, [0, 0, 8, 8], fill) for each, fill in zip(pair, (0, 255), strict=True)]
        box = T.RandomCrop.get_params(pair[0], (24, 24))
        image, mask = (F.crop(each, *box) for each in pair)
        values = NORMALIZE(F.convert_image_dtype(F.pil_to_tensor(image)))
        return values, torch.as_tensor(np.array(mask), dtype=torch.int64)

    def collate(samples):
        images, masks = zip(*samples, strict=True)
        batch = images[0].new(len(images), *images[0].shape).fill_(0)
        for image, row in zip(images, batch, strict=True):
            row[..., : image.shape[-2], : image.shape[-1]].copy_(image)
        return batch, torch.stack(masks)

    return data.DataLoader(Each(files_in(root), sample), 4, True, collate_fn=collate, **options)


# These need their pixels, or never open a file with Pillow.


def dit(root, **options):
    def centre(image):
        image = image.resize([side // 2 for side in image.size], Image.BOX)
        image = image.resize([side + 10 for side in image.size], Image.BICUBIC)
        return Image.fromarray(np.array(image)[2:26, 3:27])

    chain = T.Compose([T.Lambda(centre), T.RandomHorizontalFlip(), *TO_VALUES])
    return data.DataLoader(ImageFolder(root, chain), 4, True, **options)


def cifar(root, **options):
    arrays = np.random.default_rng(0).integers(0, 256, (10, 32, 32, 3), np.uint8)
    chain = T.Compose([T.RandomCrop(32, 4), T.RandomHorizontalFlip(), *TO_VALUES])
    dataset = Each(arrays, lambda array: (chain(Image.fromarray(array)), 1))
    return data.DataLoader(dataset, 4, True, **options)


def with_opencv(file):
    cv2 = require("cv2")
    pixels = cv2.resize(cv2.imread(str(file)), (24, 24))
    return np.ascontiguousarray(pixels[:, :: random.choice([1, -1])].transpose(2, 0, 1))


def cassava(root, **options):
    dataset = Each(files_in(root), lambda file: (torch.from_numpy(with_opencv(file)) / 255, 1))
    return data.DataLoader(dataset, 4, True, **options)


def camvid(root, **options):
    dataset = Each(files_in(root), lambda file: (with_opencv(file), with_opencv(file)[0] // 64))
    return data.DataLoader(dataset, 4, True, **options)


class Again:
    def __init__(self, batches):
        self.batches = batches

    def __iter__(self):
        while True:
            yield from self.batches


def keeping_its_workers(base):
    class Keeping(base):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            object.__setattr__(self, "batch_sampler", Again(self.batch_sampler))
            self.steps = super().__iter__()

        def __iter__(self):
            yield from itertools.islice(self.steps, len(self.batch_sampler.batches))
            self.steps = self._get_iterator()

    return Keeping


def ultralytics(root, **options):
    files = files_in(root)

    def mosaic(file):
        tiles = np.concatenate([with_opencv(file), with_opencv(random.choice(files))], 2)
        return {"image": torch.from_numpy(tiles), "boxes": torch.rand(random.randint(1, 3), 4)}

    def collate(samples):
        images, boxes = ([sample[key] for sample in samples] for key in ("image", "boxes"))
        return {"image": torch.stack(images), "boxes": torch.cat(boxes)}

    kind = keeping_its_workers(data.DataLoader)
    return kind(Each(files, mosaic), 4, True, collate_fn=collate, **options)


def insightface(root, **options):
    class Listing(data.DataLoader):
        def __iter__(self):
            return iter([[part.clone() for part in batch] for batch in super().__iter__()])

    chain = T.Compose([T.ToPILImage(), T.RandomHorizontalFlip(), *TO_VALUES])
    dataset = Each(files_in(root), lambda file: (chain(with_opencv(file).transpose(1, 2, 0)), 2))
    return Listing(dataset, 4, True, **options)


RECORDED = [
    *(pytorch_examples, mae, vision_classification, timm_loader, timm_mixing, deit, convnext, dino),
    *(
        dinov2,
        moco,
        open_clip,
        transformers,
        diffusers,
        detr,
        vision_detection,
        vision_segmentation,
    ),
]
PLAIN = [dit, cifar, cassava, camvid, ultralytics, insightface]

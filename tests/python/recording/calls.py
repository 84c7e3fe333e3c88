"""A drawn call for each entry of the table of what is recorded, by that entry's name."""

import copy
import random

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from torchvision import transforms as T
from torchvision.transforms import functional as F
from torchvision.transforms import v2

uniform, between, one_of = random.uniform, random.randint, random.choice


def size():
    return between(2, 40), between(2, 40)


def fill(image):
    colors = [(9, 80, 200), "teal"] if image.mode == "RGB" else []
    return one_of([None, 0, between(0, 255), "white", *colors])


def crop(image):
    left, top = uniform(-6, image.width - 3), between(-6, image.height - 3)
    return image.crop(
        one_of([None, *[(left, top, left + between(3, 40), top + between(2, 40))] * 4])
    )


def transform(image):
    matrix = [
        uniform(0.5, 1.5),
        uniform(-1, 1),
        uniform(-9, 9),
        0,
        uniform(0.5, 1.5),
        uniform(-9, 9),
    ]
    return one_of(
        [
            lambda: image.transform(size(), Image.AFFINE, matrix, fillcolor=fill(image)),
            lambda: image.transform(size(), Image.AFFINE, (0.7, 0, 2, 0, 1.3, -3)),
            lambda: image.transform(image.size, Image.AFFINE, (1, 0, uniform(-9, 9), 0, 1, 0)),
            lambda: image.transform(size(), Image.PERSPECTIVE, [*matrix, uniform(0, 0.01), 0.003]),
            lambda: image.rotate(one_of([0, 90, 180, 270, uniform(0, 360)]), expand=one_of([0, 1])),
        ]
    )()


def point(image):
    bands = len(image.getbands())
    return one_of(
        [
            lambda: image.point(lambda level: level * 1.3 - 20),
            lambda: image.point([between(0, 255) for _ in range(256 * bands)]),
            lambda: ImageOps.solarize(image, between(0, 256)),
            lambda: ImageOps.posterize(image, between(1, 8)),
            lambda: ImageOps.invert(image),
            lambda: F.adjust_gamma(image, uniform(0.5, 2)),
        ]
    )()


def blur():
    radius = one_of([0, 2, uniform(0, 3), (uniform(0, 2), 1)])
    return one_of([ImageFilter.GaussianBlur(radius), ImageFilter.SMOOTH])


def pad(image):
    padding = one_of([1, [1], (0, 1), (1, 0, 0, 1)])
    return F.pad(image, padding, 7, one_of(["constant", "edge", "reflect", "symmetric"]))


def on_a_canvas(image):
    canvas = Image.new(image.mode, size(), fill(image) or 0)
    canvas.paste(image, one_of([None, (between(-30, 30), between(-5, 5))]))
    return canvas


def enhanced(kind):
    return lambda image: kind(image).enhance(one_of([0, 1, uniform(0, 2.5)]))


def resized_crop(image):
    scale, ratio = one_of([(0.08, 1), (2, 3)]), one_of([(3 / 4, 4 / 3), (3, 4), [0.2, 0.3]])
    return T.RandomResizedCrop(size(), scale, ratio)(image)


# Each takes an image, and gives one.
ON_IMAGES = {
    "convert": lambda image: image.convert(one_of(["RGB", "L", None])),
    "copy": lambda image: ImageOps.exif_transpose(copy.deepcopy(image.copy())),
    "crop": crop,
    "filter": lambda image: image.filter(blur()),
    "point": point,
    "resize": lambda image: image.resize(size(), one_of([None, *range(6)])),
    "transform": transform,
    "transpose": lambda image: image.transpose(between(0, 6)),
    "Image.paste": on_a_canvas,
    "autocontrast": ImageOps.autocontrast,
    "equalize": ImageOps.equalize,
    "expand": lambda image: ImageOps.expand(image, one_of([2, (0, 3), (4, 0, 0, 1)]), fill(image)),
    "Brightness.__init__": enhanced(ImageEnhance.Brightness),
    "Color.__init__": enhanced(ImageEnhance.Color),
    "Contrast.__init__": enhanced(ImageEnhance.Contrast),
    "Sharpness.__init__": enhanced(ImageEnhance.Sharpness),
    "blend": lambda image: Image.blend(ImageEnhance.Color(image).degenerate, image, uniform(0, 2)),
    "adjust_hue": lambda image: one_of([F, v2.functional]).adjust_hue(image, uniform(-0.5, 0.5)),
    "pad": pad,
    "to_grayscale": lambda image: F.to_grayscale(image, one_of([1, 3])),
    "_permute_channels_image_pil": lambda image: v2.RandomPhotometricDistort(p=0.9)(
        image.convert("RGB")
    ),
    "ColorJitter.forward": lambda image: T.ColorJitter(0.4, one_of([0, 0.4]), 0.4, 0.2)(image),
    "RandomGrayscale.forward": T.RandomGrayscale(0.4),
    "RandomHorizontalFlip.forward": T.RandomHorizontalFlip(0.3),
    "resized_crop": lambda image: F.resized_crop(
        image, -1, 1, *size(), one_of([size(), [9, 7]]), one_of([2, *T.InterpolationMode])
    ),
    "RandomResizedCrop.get_params": resized_crop,
    "_log_api_usage_once": lambda image: v2.RandAugment(magnitude=5)(image),
}
WITHIN_A_LEVEL = {
    "gaussian_blur": lambda image: F.gaussian_blur(image, [5, 3], one_of([None, 1, [0.5, 2.0]])),
    "_gaussian_blur_image_pil": v2.GaussianBlur(7),
    "transform": lambda image: image.rotate(uniform(0, 360), one_of([2, 3]), fillcolor="white"),
}
TO_TENSORS = {
    "to_tensor": F.to_tensor,
    "pil_to_tensor": F.pil_to_tensor,
    "requires_grad_": lambda image: v2.ToDtype(torch.float32, True)(v2.ToImage()(image)),
}


def floats(tensor):
    return F.convert_image_dtype(tensor)


def numbers(tensor):
    each = [0.2, 0.3, 0.4][: len(tensor)]
    return one_of([[0.5], each, torch.tensor(each), np.array(each)])


def operand(tensor):
    return one_of([2, 0.5, uniform(1, 2), torch.rand(len(tensor), 1, 1) + 1])


def assigned(tensor):
    tensor[one_of([..., slice(None)]), 1:9, :-1] = one_of([1, torch.ones(len(tensor), 1, 1)])
    return one_of([T, v2]).RandomErasing(1, (0.2, 0.3), (1, 1), "random")(tensor)


def padded(function):
    """It also has patches to move: those of erasing, and then its own."""

    def call(tensor):
        tensor = one_of([tensor, tensor[:, 1:, 2:]])
        mode = one_of(["constant", "constant", "edge", "reflect", "symmetric"])
        if mode == "constant" and random.random() < 0.5:
            tensor = assigned(tensor.clone())
        sides = one_of([[0] * 4, [random.randrange(4) for _ in range(4)]])
        tensor = function(tensor, sides, one_of([0, 7, 0.5]), mode)
        return one_of([tensor, tensor.flip(one_of([1, -1]))[:, 2:, 1:-3]])

    return call


def pytorchs_pad(tensor, sides, fill, mode):
    if mode == "constant":
        return torch.nn.functional.pad(
            tensor, one_of([sides, sides[:2], [*sides, 0, 0]]), value=fill
        )
    return torch.nn.functional.pad(tensor, sides, "replicate" if mode == "edge" else "reflect")


def twice(tensor):
    planar = tensor.clone(memory_format=torch.contiguous_format)
    return torch.cat([planar.unsqueeze(0), planar[None]])


def method(name, *arguments):
    return lambda tensor: getattr(floats(tensor), name)(*arguments)


def arithmetic(name):
    def call(tensor):
        function = one_of([getattr(torch.Tensor, name), getattr(torch, name.rstrip("_"))])
        return function(floats(tensor), *((0.2, 0.7) if "clamp" in name else [operand(tensor)]))

    return call


# Each takes a plain tensor of one image, and gives one.
ON_TENSORS = {
    "convert_image_dtype": lambda t: F.convert_image_dtype(t, one_of([torch.half, torch.double])),
    "to_dtype_image": lambda t: v2.functional.to_dtype(t, torch.bfloat16, one_of([True, False])),
    "normalize": lambda t: F.normalize(floats(t), numbers(t), numbers(t), one_of([True, False])),
    "normalize_image": lambda t: v2.Normalize([0.5], [0.3], one_of([True, False]))(floats(t)),
    "__setitem__": assigned,
    "__getitem__": lambda tensor: one_of([T, v2]).CenterCrop((6, 5))(tensor[:, 1:, :-2]),
    "repeat": lambda tensor: tensor.repeat(3, 1, 1) if len(tensor) == 1 else tensor,
    "unsqueeze": twice,
    "pad": lambda tensor: padded(one_of([F.pad, pytorchs_pad]))(tensor),
    "_pad_with_scalar_fill": padded(v2.functional.pad),
    "__rsub__": lambda tensor: 1 - (floats(tensor) * 2 - 1) / 4,
    "flip": lambda tensor: one_of([F.hflip, v2.functional.vertical_flip])(tensor),
    "to": lambda tensor: tensor.to(one_of([torch.float32, torch.int64, torch.uint8])),
    "byte": lambda tensor: (floats(tensor).clamp(0, 1) * 100).byte(),
    **{
        name: method(name)
        for name in ["bfloat16", "clone", "contiguous", "detach", "double", "float", "half"]
    },
    **{
        n + end: arithmetic(n + end)
        for n in ["add", "sub", "mul", "div", "clamp"]
        for end in ("", "_")
    },
}

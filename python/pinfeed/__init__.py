"""A fast, exact image loader for training."""

from ._decode import decode
from ._errors import DeviceError, Error, SampleError, SourceError
from ._loader import Loader
from ._native import DeviceInfo, Tensor, devices
from ._operators.geometry import (
    CenterCrop,
    RandomCrop,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomVerticalFlip,
    Resize,
)
from ._operators.normalize import IMAGENET_MEAN, IMAGENET_STD, Normalize
from ._sources import ImageFolder

__all__ = [
    "IMAGENET_MEAN",
    "IMAGENET_STD",
    "CenterCrop",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "ImageFolder",
    "Loader",
    "Normalize",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Resize",
    "SampleError",
    "SourceError",
    "Tensor",
    "decode",
    "devices",
]

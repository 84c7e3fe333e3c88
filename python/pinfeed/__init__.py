"""A fast, exact image loader for training."""

from ._arrays import Arrays
from ._arrow import Arrow
from ._combined import Concat, Subset
from ._decode import decode
from ._errors import BadSample, DeviceError, Error, SampleError, SourceError
from ._file_list import FileList
from ._from_sequence import FromSequence
from ._graph import Views
from ._loader import Loader
from ._native import DeviceInfo, Tensor, devices
from ._operators.choice import RandomApply, RandomChoice
from ._operators.color import (
    ColorJitter,
    Grayscale,
    RandomAutocontrast,
    RandomEqualize,
    RandomGrayscale,
    RandomInvert,
    RandomPosterize,
    RandomSolarize,
)
from ._operators.erasing import RandomErasing
from ._operators.filters import GaussianBlur, RandomAdjustSharpness
from ._operators.function import Lambda
from ._operators.geometry import (
    CenterCrop,
    Pad,
    RandomCrop,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomVerticalFlip,
    Resize,
)
from ._operators.mixing import CutMix, MixUp
from ._operators.normalize import IMAGENET_MEAN, IMAGENET_STD, Normalize
from ._operators.policies import AutoAugment, RandAugment, TrivialAugmentWide
from ._operators.warps import RandomAffine, RandomRotation
from ._shards import TFRecord, WebDataset
from ._sources import ImageFolder

__all__ = [
    "IMAGENET_MEAN",
    "IMAGENET_STD",
    "Arrays",
    "Arrow",
    "AutoAugment",
    "BadSample",
    "CenterCrop",
    "ColorJitter",
    "Concat",
    "CutMix",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "FileList",
    "FromSequence",
    "GaussianBlur",
    "Grayscale",
    "ImageFolder",
    "Lambda",
    "Loader",
    "MixUp",
    "Normalize",
    "Pad",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomApply",
    "RandomAutocontrast",
    "RandomChoice",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomPosterize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSolarize",
    "RandomVerticalFlip",
    "Resize",
    "SampleError",
    "SourceError",
    "TFRecord",
    "Subset",
    "Tensor",
    "TrivialAugmentWide",
    "Views",
    "WebDataset",
    "decode",
    "devices",
]

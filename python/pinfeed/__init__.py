"""A fast, exact image loader for training."""

import importlib as _importlib
import typing as _typing

from ._cache import Cache
from ._decode import decode
from ._errors import BadSample, DeviceError, Error, SampleError, SourceError
from ._graph import Views
from ._loader import Loader
from ._native import DeviceInfo, Tensor, devices
from ._native import __version__ as __version__
from ._operators.choice import RandomApply, RandomChoice
from ._operators.color import (
    ColorJitter,
    Grayscale,
    RandomAutocontrast,
    RandomEqualize,
    RandomGrayscale,
    RandomInvert,
    RandomPhotometricDistort,
    RandomPosterize,
    RandomSolarize,
)
from ._operators.erasing import RandomErasing
from ._operators.filters import GaussianBlur, PillowBlur, RandomAdjustSharpness
from ._operators.function import Lambda
from ._operators.geometry import (
    CenterCrop,
    Pad,
    RandomCrop,
    RandomHorizontalFlip,
    RandomIoUCrop,
    RandomResizedCrop,
    RandomVerticalFlip,
    Resize,
)
from ._operators.mixing import CutMix, MixUp
from ._operators.normalize import IMAGENET_MEAN, IMAGENET_STD, Normalize
from ._operators.policies import AutoAugment, RandAugment, TimmAugment, TrivialAugmentWide
from ._operators.scales import (
    FitBucket,
    LetterBox,
    RandomResize,
    RandomShortestSize,
    RandomZoomOut,
    ScaleJitter,
)
from ._operators.warps import RandomAffine, RandomPerspective, RandomRotation
from ._samplers import AspectBuckets, BlockSampler, RepeatedSampler, WeightedSampler
from ._sources.arrays import Arrays
from ._sources.arrow import Arrow
from ._sources.base import Source
from ._sources.combined import Concat, Subset
from ._sources.detection import Coco, Yolo
from ._sources.file_list import FileList
from ._sources.image_folder import ImageFolder
from ._sources.lmdb import LMDB
from ._sources.paired import Images, Masks, Paired, Planes
from ._sources.parquet.source import Parquet
from ._sources.sequence.source import FromSequence
from ._sources.shards import RecordIO, TFRecord, WebDataset
from ._storage import Storage

__all__ = [
    "IMAGENET_MEAN",
    "IMAGENET_STD",
    "LMDB",
    "Arrays",
    "Arrow",
    "AspectBuckets",
    "AutoAugment",
    "BadSample",
    "BlockSampler",
    "Cache",
    "CenterCrop",
    "Coco",
    "ColorJitter",
    "Concat",
    "CutMix",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "FileList",
    "FitBucket",
    "FromSequence",
    "GaussianBlur",
    "Grayscale",
    "ImageFolder",
    "Images",
    "Lambda",
    "LetterBox",
    "Loader",
    "Masks",
    "MixUp",
    "Normalize",
    "Pad",
    "Paired",
    "Parquet",
    "PillowBlur",
    "Planes",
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
    "RandomIoUCrop",
    "RandomPerspective",
    "RandomPhotometricDistort",
    "RandomPosterize",
    "RandomResize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomShortestSize",
    "RandomSolarize",
    "RandomVerticalFlip",
    "RandomZoomOut",
    "RecordIO",
    "RepeatedSampler",
    "Resize",
    "SampleError",
    "ScaleJitter",
    "Source",
    "SourceError",
    "Storage",
    "Subset",
    "TFRecord",
    "Tensor",
    "TimmAugment",
    "TrivialAugmentWide",
    "Views",
    "WebDataset",
    "WeightedSampler",
    "Yolo",
    "decode",
    "devices",
]

if _typing.TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name):
        """`pinfeed.torch` imports PyTorch, so it waits until it is asked for."""
        if name == "torch":
            return _importlib.import_module("pinfeed.torch")
        raise AttributeError(f"module 'pinfeed' has no attribute {name!r}")

import math
import pickle

import pytest

import pinfeed as pf
from generated.pictures import write_noise


def test_errors_share_a_base():
    assert all(issubclass(e, pf.Error) for e in [pf.SourceError, pf.SampleError, pf.DeviceError])


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("batch_size", 0),
        ("batch_size", -1),
        ("batch_size", 2.5),
        ("depth", 0),
        ("threads", -2),
        ("seed", "one"),
        ("max_pixels", -1),
        ("last_batch", "wrap"),
        ("dtype", "int64"),
        ("layout", "chw"),
        ("color", "bgr"),
        ("framework", "caffe"),
        ("transfer", "dma"),
        ("device", "tpu"),
        ("fields", ["lable"]),
        ("fields", "image"),
        ("transforms", [print]),
        ("source", "a/path"),
    ],
    ids=str,
)
def test_a_wrong_loader_argument_is_named_at_construction(folder, argument, value):
    arguments = {"source": pf.ImageFolder(folder), "batch_size": 2, argument: value}
    with pytest.raises((ValueError, TypeError), match=argument.removesuffix("s")) as caught:
        pf.Loader(**arguments)
    # pybind11's list of signatures holds every name, and so names none.
    assert "incompatible" not in str(caught.value)


@pytest.mark.parametrize(
    ("operator", "arguments", "named"),
    [
        ("Resize", {"size": 0}, "size"),
        ("Resize", {"size": None}, "size"),
        ("Resize", {"size": (1, 2, 3)}, "size"),
        ("Resize", {"size": 32, "max_size": 16}, "max_size"),
        ("Resize", {"size": (8, 8), "max_size": 16}, "max_size"),
        ("Resize", {"size": 8, "interpolation": "area"}, "area"),
        ("CenterCrop", {"size": (4, -4)}, "size"),
        ("RandomCrop", {"size": 8, "padding": (1, 2, 3)}, "padding"),
        ("RandomCrop", {"size": 8, "padding_mode": "wrap"}, "wrap"),
        ("RandomCrop", {"size": 8, "fill": 256}, "fill"),
        ("RandomResizedCrop", {"size": 8, "scale": (0.9, 0.1)}, "scale"),
        ("RandomResizedCrop", {"size": 8, "ratio": (0, 1)}, "ratio"),
        ("RandomHorizontalFlip", {"p": 1.5}, r"\bp\b"),
        ("RandomVerticalFlip", {"p": math.nan}, r"\bp\b"),
        ("Normalize", {"mean": [0.5], "std": [0]}, "std"),
    ],
    ids=str,
)
def test_a_wrong_operator_argument_is_named_at_construction(operator, arguments, named):
    with pytest.raises((ValueError, TypeError), match=named) as caught:
        getattr(pf, operator)(**arguments)
    assert "incompatible" not in str(caught.value)


@pytest.mark.parametrize(
    ("mean", "std", "named"),
    [([0.5, 0.5], [1, 1], "Normalize.* 2"), ([123.7, 116.3, 103.5], [58.4, 57.1, 57.4], "255")],
)
def test_the_loader_refuses_a_normalize_that_does_not_suit_its_colour(folder, mean, std, named):
    with pytest.raises(ValueError, match=named):
        pf.Loader(pf.ImageFolder(folder), [pf.Normalize(mean, std)], batch_size=2)


@pytest.mark.parametrize(
    ("after", "options", "named"),
    [
        ([], {"dtype": "uint8"}, "uint8"),
        ([], {"color": "gray"}, "Normalize"),
        ([pf.Resize(8)], {}, "Normalize"),
        ([pf.Normalize([0.5], [0.5])], {}, "Normalize"),
    ],
)
def test_what_conflicts_with_normalize_is_refused(folder, after, options, named):
    transforms = [pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD), *after]
    with pytest.raises(ValueError, match=named):
        pf.Loader(pf.ImageFolder(folder), transforms, batch_size=2, **options)


@pytest.mark.parametrize(
    ("argument", "value"), [("device", "opencl:99"), ("device", "cuda:99"), ("transfer", "map")]
)
def test_what_the_machine_lacks_is_a_device_error(folder, argument, value):
    with pytest.raises(pf.DeviceError, match=value):
        pf.Loader(pf.ImageFolder(folder), batch_size=2, **{argument: value})


@pytest.mark.parametrize("contents", [b"", b"<html>404</html>", b"\xff\xd8\xff\xe0junk"])
def test_a_broken_file_is_named_when_its_batch_is_due(tmp_path, device, contents):
    for i in range(6):
        write_noise(tmp_path / f"{i}.jpg")
    (tmp_path / "3.jpg").write_bytes(contents)
    batches = iter(
        pf.Loader(pf.ImageFolder(tmp_path), batch_size=2, fields=["index", "image"], device=device)
    )
    assert next(batches)[0].tolist() == [0, 1]
    with pytest.raises(pf.SampleError, match=r"3\.jpg") as caught:
        next(batches)
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert (error.index, tmp_path / error.name) == (3, tmp_path / "3.jpg")
    assert next(batches)[0].tolist() == [4, 5]


def test_a_file_that_vanished_is_named(tmp_path):
    path = write_noise(tmp_path / "gone.jpg")
    source = pf.ImageFolder(tmp_path)
    path.unlink()
    with pytest.raises(pf.Error, match=r"gone\.jpg"):
        list(pf.Loader(source, batch_size=1))
    with pytest.raises((pf.Error, FileNotFoundError), match=r"gone\.jpg"):
        pf.decode(path)

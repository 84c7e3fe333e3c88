"""What is not understood is right all the same, and the report says where it was."""

import copy
import io
import itertools
import pickle
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import PIL
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFile, ImageFilter, ImageOps, JpegImagePlugin

import pinfeed as pf
from generated.pictures import write_noise
from optional import require

torch = require("torch")
torchvision = require("torchvision")

from torchvision.transforms import v2  # noqa: E402
from torchvision.transforms.functional import normalize, to_tensor  # noqa: E402

from comparisons.like_pytorch import Each, assert_like_pytorch, installed  # noqa: E402
from pinfeed._recording import tally  # noqa: E402

pytestmark = pytest.mark.pillow_13

DataLoader = torch.utils.data.DataLoader


@pytest.fixture
def paths(folder):
    return sorted(folder.rglob("*.jpg"))[:4]


@pytest.fixture
def report():
    tally._totals.fallbacks.clear()
    return pf.torch.report


def small(path):
    return Image.open(path).convert("RGB").resize((12, 10))


def drawn_on(image):
    before = image.copy()
    ImageDraw.Draw(image).line((0, 0, 9, 9), "red")
    return to_tensor(image), np.array(before)


def pasted_under_a_pen(image):
    canvas = Image.new("RGB", (20, 20))
    pen = ImageDraw.Draw(canvas)
    canvas.paste(image, (2, 2))
    pen.line((0, 0, 9, 9), "red")
    return to_tensor(canvas)


def poked(image):
    pixels = image.load()
    pixels[1, 2] = pixels[3, 4]
    return to_tensor(image)


def shrunk(image):
    image.thumbnail((7, 7))
    return to_tensor(image)


def drafted(image):
    image.draft("L", (10, 10))
    return np.array(image)


def saved(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def edited_through_a_view(image):
    tensor = to_tensor(image)
    same, red = tensor.float(), tensor[0]
    red.zero_()
    tensor += 1
    return tensor, same, red


def edited_after_a_crop(image):
    first, second = to_tensor(image), to_tensor(image)
    parts = first[:, 2:8, 1:9][..., 1:, 1:], second[:, 2:8, 1:9], second[None]
    parts[0].mul_(2)
    second[:, :4, :4] = 7
    return first, parts


def reshaped_in_place(image):
    tensor = to_tensor(image)
    tensor.unsqueeze_(0)
    return tensor.shape, tensor * 2


def with_a_palette(image):
    image = image.convert("L")
    image.putpalette(bytes(range(256))[::-1] * 3)
    return to_tensor(image.convert("RGB"))


def on_many_threads(image):
    image.load()  # Pillow's own loading is not safe on threads
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(np.array, [image] * 4))


WANT_PIXELS = {
    "putpalette": with_a_palette,
    "threads": on_many_threads,
    "a kind of list": lambda image: torch.cat(type("Parts", (list,), {})([to_tensor(image)] * 2)),
    "gradients": lambda image: to_tensor(image).requires_grad_().requires_grad,
    "array": np.array,
    "draw": drawn_on,
    "load": poked,
    "thumbnail": shrunk,
    "draft": drafted,
    "save": saved,
    "left an image": lambda image: image,
    "pickle": lambda image: pickle.loads(pickle.dumps(image)),
    "deepcopy": lambda image: np.array(copy.deepcopy(image)),
    "equal": lambda image: (image == image.copy(), image.copy() == image.copy()),
    "split": lambda image: to_tensor(Image.merge("RGB", image.split()[::-1])),
    "paste": pasted_under_a_pen,
    "einsum": lambda image: torch.einsum("c,chw->hw", torch.ones(3), to_tensor(image)),
    "median": lambda image: to_tensor(image.filter(ImageFilter.MedianFilter)),
    "box": lambda image: to_tensor(image.resize((5, 5), box=(1, 1, 9, 9))),
    "hsv": lambda image: to_tensor(image.convert("HSV")),
    "unbound": lambda image: to_tensor(Image.Image.transpose(image, 0)),
    "negative factor": lambda image: to_tensor(ImageEnhance.Contrast(image).enhance(-1)),
    "noise": lambda image: to_tensor(image) + torch.randn(3, image.height, image.width),
    "view": edited_through_a_view,
    "crop": edited_after_a_crop,
    "unsqueeze_": reshaped_in_place,
    "numpy": lambda image: to_tensor(image).numpy(),
    "text": lambda image: repr(to_tensor(image)),
    "constructor": lambda image: torch.FloatTensor(to_tensor(image)),
    "as_tensor": lambda image: torch.as_tensor(to_tensor(image), dtype=torch.double),
    "tensor's deepcopy": lambda image: copy.deepcopy(to_tensor(image)),
    "tensor's resize": v2.Compose([v2.ToImage(), v2.Resize(6), v2.ToDtype(torch.half, True)]),
    "mean for each pixel": lambda image: normalize(to_tensor(image), to_tensor(image) / 2, 1),
    "TorchScript": lambda image: torch.jit.CompilationUnit("def f(x): return -x\n").f(
        to_tensor(image)
    ),
}


@pytest.mark.parametrize("name", WANT_PIXELS)
def test_a_call_that_wants_pixels_gets_them(name, paths):
    for load in Image.open, small:
        dataset = Each(paths, lambda path: WANT_PIXELS[name](load(path)))  # noqa: B023
        assert assert_like_pytorch(partial(DataLoader, dataset, 4, collate_fn=list)) == (0, 8)


def test_each_of_them_gets_pixels_in_a_worker(paths):
    def sample(case):
        name, path = case
        return {name: WANT_PIXELS[name](small(path))}

    dataset = Each(itertools.product(WANT_PIXELS, paths), sample)
    make = partial(DataLoader, dataset, 4, collate_fn=list, num_workers=1)
    assert assert_like_pytorch(make) == (0, 2 * len(dataset))


@pytest.mark.parametrize("workers", [0, 1])
def test_only_that_image_falls_back_and_the_report_has_its_line(paths, workers, report, device):
    def sample(path):
        image = small(path)
        if path == paths[1]:
            image = Image.fromarray(np.array(image)[::-1])
        return to_tensor(image)

    dataset = Each(paths, sample)
    counts = assert_like_pytorch(lambda: DataLoader(dataset, 4, num_workers=workers), device=device)
    assert counts == (6, 2)
    place = f"{__file__}:{sample.__code__.co_firstlineno + 3}"
    assert f"{place}: an image becomes a NumPy array. Keep it" in report()
    assert "(2 times)" in report()


@pytest.mark.parametrize(
    ("sample", "words"),
    [
        (lambda path: to_tensor(small(path)).mean(), ": mean needs a tensor's values"),
        (lambda path: small(path).getpixel((0, 0)), ": getpixel needs an image's pixels"),
        (lambda path: ImageOps.fit(small(path), (3, 9)).size, ": fit needs an image's pixels"),
        (lambda path: small(path).convert("HSV").size, ": this form of convert needs"),
        (lambda path: len(path.name), "Each: it opens no image with Pillow"),
    ],
)
def test_the_report_names_the_cause(sample, words, paths, report):
    with installed():
        list(DataLoader(Each(paths, sample)))
    assert words in report()


@pytest.mark.parametrize("workers", [0, 1])
def test_settings_by_type_reach_lazy_images_and_tensors(paths, workers):
    tv_image, jpeg = torchvision.tv_tensors.Image, JpegImagePlugin.JpegImageFile
    fills = {jpeg: 30, Image.Image: 60, tv_image: 90, torch.Tensor: 120, "others": 0}
    pad = v2.Pad(2, fills)
    cast = v2.ToDtype({tv_image: torch.float32, torch.Tensor: torch.half, "others": None}, True)

    def sample(path):
        images = Image.open(path), small(path)
        tensors = [change(pad(image)) for image in images for change in (v2.ToImage(), to_tensor)]
        tensors += [pad(v2.ToImage()(images[1])), pad(v2.PILToTensor()(images[1]))]
        return [cast(tensor) for tensor in tensors]

    make = partial(DataLoader, Each(paths, sample), None, num_workers=workers)
    assert assert_like_pytorch(make) == (8, 0)


def test_an_opened_image_tells_all_that_a_real_one_does(tmp_path):
    jpeg = write_noise(tmp_path / "a.jpg", orientation=6, dpi=(90, 90), comment="hello")
    Image.open(jpeg).save(png := tmp_path / "a.png")

    def facts(path):
        with Image.open(path) as image:
            found = [image.format, image.filename, isinstance(image, JpegImagePlugin.JpegImageFile)]
            tensor = to_tensor(image.convert("RGB"))
            found += [image.info, dict(image.getexif()), getattr(image, "quantization", None)]
        with Image.open(path) as image:
            image.verify()
        image = Image.open(path)
        image.load()
        found.append(getattr(image, "text", None))
        image.close()
        with pytest.raises(ValueError, match="closed image"):
            image.resize((3, 3))
        return found, tensor

    assert assert_like_pytorch(lambda: DataLoader(Each([jpeg, png], facts), None)) == (4, 0)


@pytest.mark.parametrize("allow_truncated", [False, True])
def test_pillows_errors_are_raised_where_pillow_raises_them(tmp_path, allow_truncated, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", allow_truncated)
    whole = write_noise(tmp_path / "whole.jpg", 64, 64)
    paths = [tmp_path / "missing.jpg", tmp_path]
    for kind, options in ("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("WEBP", {}):
        Image.open(whole).save(file := io.BytesIO(), kind, **options)
        data = file.getvalue()
        for part in data[:0], data[:30], data[:900], data[:-2], data[:700] + bytes(9) + data[709:]:
            paths.append(tmp_path / f"{len(paths)}.{kind}")
            paths[-1].write_bytes(part)

    def sample(path):
        stage = "open"
        try:
            image, stage = Image.open(path), "convert"
            return to_tensor(image.convert("RGB"))
        except OSError as error:
            return stage, repr(error)

    recorded, plain = assert_like_pytorch(lambda: DataLoader(Each(paths, sample), None))
    assert plain > recorded > 0


def test_a_file_is_read_when_pillow_reads_it(paths, tmp_path):
    def sample(path):
        (scratch := tmp_path / "download.jpg").write_bytes(path.read_bytes())
        image = small(scratch)
        scratch.unlink()
        return to_tensor(image)

    assert assert_like_pytorch(lambda: DataLoader(Each(paths, sample), 4, num_workers=1)) == (8, 0)


def test_what_the_dataset_keeps_serves_later_batches_and_the_loop(paths):
    def sample(path):
        if path not in kept:
            kept[path] = Image.open(path).convert("RGB").resize((200, 200)), small(path)
        return [to_tensor(image.rotate(9)) for image in kept[path]]

    kept = {}
    with installed() as counts:
        first, second = DataLoader(Each(paths * 2, sample), 4)
    assert counts["recorded"] == 8
    large, thumbnail = kept[paths[0]]
    assert (type(large) is Image.Image, type(thumbnail) is Image.Image) == (False, True)
    assert all(map(torch.equal, first, second))
    assert torch.equal(first[0][0], to_tensor(large.rotate(9)))


def test_a_read_only_array_arrives_writable_from_a_worker(paths):
    dataset = Each(paths, lambda path: np.asarray(small(path)))
    with installed():
        assert next(iter(DataLoader(dataset, num_workers=1, collate_fn=list)))[0].flags.writeable


def test_outside_a_fetch_and_on_other_threads_nothing_is_touched(paths):
    def kinds(path):
        image = Image.open(path)
        return type(image), type(image.convert("L")), type(to_tensor(image))

    def sample(path):
        thread = threading.Thread(target=lambda: seen.append(kinds(path)))
        thread.start()
        thread.join()
        return to_tensor(small(path))

    seen, code = [], (Image.open.__code__, to_tensor.__code__)
    with installed() as counts:
        for _ in DataLoader(Each(paths, sample), 2):
            seen.append(kinds(paths[0]))
            assert (Image.open.__code__, to_tensor.__code__) == code
    assert counts["recorded"] == 4
    assert seen == [(JpegImagePlugin.JpegImageFile, Image.Image, torch.Tensor)] * 6


@pytest.mark.parametrize("package", [PIL, torchvision, torch], ids=lambda module: module.__name__)
def test_an_unknown_release_is_not_recorded(package, paths, report, monkeypatch):
    monkeypatch.setattr(package, "__version__", "99.0.0")
    dataset = Each(paths, lambda path: to_tensor(small(path)))
    assert assert_like_pytorch(lambda: DataLoader(dataset, 2))[0] == 0
    assert "99.0.0" in report()


@pytest.mark.parametrize("workers", [0, 1])
def test_a_collate_fn_may_do_anything(paths, workers):
    def as_older_pytorch(tensors):
        memory = tensors[0]._typed_storage()._new_shared(sum(each.numel() for each in tensors))
        return torch.stack(tensors, out=tensors[0].new(memory).resize_(4, *tensors[0].shape))

    def with_an_object(images):
        return types.SimpleNamespace(rows=[to_tensor(image) for image in images], names={"a"})

    for sample, collate in [
        (lambda path: to_tensor(small(path)), as_older_pytorch),
        (lambda path: to_tensor(small(path)), lambda tensors: np.stack(tensors)),
        (small, with_an_object),
        (str, lambda names: torch.stack([to_tensor(small(name)) for name in names])),
    ]:
        dataset = Each(paths, sample)
        make = partial(DataLoader, dataset, 4, collate_fn=collate, num_workers=workers)
        assert assert_like_pytorch(make) == (8, 0)

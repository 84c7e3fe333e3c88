"""The device's JPEG decoder against the host's, on real files."""

import time

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from conftest import DEVICES, KINDS, device_id
from generated.pictures import assert_same_pixels, pillow, write_noise

TRAINING = [pf.RandomResizedCrop(224), pf.RandomHorizontalFlip()]


@pytest.fixture(params=[kind for kind in KINDS if kind != "cpu"])
def accelerator(request):
    return device_id(request.param)


def run_epoch(root, transforms, *, pause_s=0, **options):
    """Returns each batch's pixels or the text of its error, and the loader's stats."""
    source = pf.ImageFolder(root)
    with pf.Loader(source, transforms, fields=["image"], layout="nhwc", **options) as loader:
        batches, results = iter(loader), []
        for _ in range(len(loader)):
            try:
                results.append(next(batches)[0].copy())
            except pf.SampleError as error:
                results.append(str(error))
            time.sleep(pause_s)
        return results, loader.stats()


def compare(root, transforms, device, *, decode="device", pause_s=0, **options):
    """Asserts that the device gives the host's pixels and errors, and returns its stats."""
    expected, _ = run_epoch(root, transforms, **options)
    actual, stats = run_epoch(
        root, transforms, device=device, decode=decode, pause_s=pause_s, **options
    )
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        assert_same_pixels(ours, theirs, f"batch {number}")
    return stats


@pytest.mark.parametrize("allow_truncated", [False, True])
@pytest.mark.parametrize("transforms", [[], TRAINING], ids=["whole", "cropped"])
def test_odd_files_give_the_hosts_pixels_or_error(
    shared_data, tmp_path, accelerator, transforms, allow_truncated
):
    for path in shared_data.glob("formats/jpeg*/*"):
        (tmp_path / f"{path.name}.jpg").symlink_to(path.resolve())
    assert len(pf.ImageFolder(tmp_path)) >= 50
    stats = compare(
        tmp_path, transforms, accelerator, batch_size=1, allow_truncated=allow_truncated
    )
    assert stats["decoded_on_device"] >= 25
    assert set(stats["host_reasons"]) == {"format"}


@pytest.mark.parametrize(
    ("transforms", "batch_size"),
    [([], 1), (TRAINING, 64), ([pf.Resize(256), pf.CenterCrop(224)], 250)],
    ids=["whole", "training", "evaluation"],
)
def test_imagenet_is_decoded_on_the_device_with_the_hosts_pixels(
    shared_data, accelerator, transforms, batch_size
):
    stats = compare(shared_data / "imagenet", transforms, accelerator, batch_size=batch_size)
    assert stats["images"] == 250
    assert stats["decoded_on_device"] >= 0.99 * 250, stats["host_reasons"]


def write_photograph(path, width, height):
    """Broad shapes, finer texture and sensor grain, at about two bits a pixel."""
    random = np.random.default_rng(0)

    def layer(cell):
        levels = random.integers(0, 256, (height // cell, width // cell, 3), dtype=np.uint8)
        return Image.fromarray(levels).resize((width, height), Image.Resampling.BILINEAR)

    scene = Image.blend(layer(400), layer(8), 0.2)
    Image.blend(scene, layer(1), 0.06).save(path, quality=92, subsampling="4:2:0")
    return path


def test_a_24_megapixel_photograph_is_decoded_on_the_device(tmp_path, accelerator):
    path = write_photograph(tmp_path / "photograph.jpg", 6000, 4000)
    assert path.stat().st_size > 4e6
    (pixels,), stats = run_epoch(tmp_path, [], batch_size=1, device=accelerator, decode="device")
    assert stats["decoded_on_device"] == 1, stats["host_reasons"]
    assert np.array_equal(pixels[0], pillow(path))

    stats = compare(tmp_path, [pf.Resize(256), pf.CenterCrop(224)], accelerator, batch_size=1)
    assert stats["decoded_on_device"] == 1, stats["host_reasons"]


def test_decoding_on_the_device_needs_a_device(folder):
    with pytest.raises(ValueError, match="decode 'device' needs a device"):
        pf.Loader(pf.ImageFolder(folder), batch_size=1, device="cpu", decode="device")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "cpu"])
def test_auto_leaves_the_gpu_alone_while_the_consumer_is_slow(tmp_path, kind):
    if kind not in DEVICES or not DEVICES[kind].is_gpu:
        pytest.skip(f"{kind} has no GPU")
    for i in range(200):
        write_noise(tmp_path / f"{i}.jpg", 60 + i, 90)
    stats = compare(
        tmp_path, TRAINING, DEVICES[kind].id, decode="auto", pause_s=0.05, batch_size=4, threads=2
    )
    # The ring starts empty, so the first batches go to the device.
    assert stats["decoded_on_device"] > 0
    assert stats["host_reasons"]["keeping_up"] > stats["images"] / 2

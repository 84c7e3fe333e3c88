"""What runs on a device, and what happens to samples that do not fit its memory."""

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from conftest import KINDS, device_id
from generated.encoders import noise, saved

JITTER_FIRST = [pf.ColorJitter(contrast=(0.5, 0.6)), pf.RandomResizedCrop(32)]


@pytest.fixture(params=[kind for kind in KINDS if kind != "cpu"])
def on_device(request):
    """Checks one batch against the host's, and returns the device's statistics."""

    def run(files, transforms, **options):
        source = pf.FromSequence([(file, 0) for file in files])
        options |= {"batch_size": len(files), "depth": 1, "fields": ["image"]}
        batches = []
        for where in [{}, {"device": device_id(request.param), "decode": "device"}]:
            with pf.Loader(source, transforms, **options, **where) as loader:
                batches.append(next(iter(loader))[0].copy())
                stats = loader.stats()
        assert np.array_equal(*batches)
        return stats

    return run


def smooth(side, format="JPEG", **options):
    return saved(noise().resize((side, side), Image.Resampling.NEAREST), format, **options)


def test_the_device_resizes_whoever_decodes(on_device):
    files = [smooth(80), smooth(80, progressive=True), smooth(80, "PNG"), smooth(80, "BMP")]
    stats = on_device(files, JITTER_FIRST)
    assert (stats["decoded_on_device"], stats["resized_on_device"]) == (1, 4)
    assert stats["read_bytes"] == sum(map(len, files))
    assert on_device(files, [pf.CenterCrop(8)])["resized_on_device"] == 0


def test_a_lambda_keeps_the_resize_on_the_host(on_device):
    stats = on_device([smooth(80), smooth(80, "PNG")], [pf.Lambda(lambda a, _: a), *JITTER_FIRST])
    assert stats["host_reasons"] == {"transforms": 1, "format": 1}
    assert stats["resized_on_device"] == 0


def test_a_huge_image_with_a_colour_change_before_its_crop_goes_to_the_host(on_device):
    files = [
        saved(noise("L").resize((10_000, 10_000), Image.Resampling.NEAREST), "JPEG"),
        smooth(80),
    ]
    stats = on_device(files, JITTER_FIRST)
    assert (stats["host_reasons"], stats["resized_on_device"]) == ({"no_room": 1}, 1)
    assert stats["device_bytes"] < 2**30


def test_only_the_needed_part_of_a_huge_step_is_made(on_device):
    # Two whole images of this size would not fit the work area.
    transforms = [pf.Resize(6000), pf.RandomRotation(30), pf.GaussianBlur(3), pf.RandomCrop(16)]
    assert on_device([smooth(80)], transforms)["resized_on_device"] == 1


def test_rows_that_do_not_fit_the_work_area_together_take_turns(on_device):
    # A graph that seems to need no room between passes has 4 MiB, and each of these takes 1.
    files = [smooth(500 + i) for i in range(11)]
    assert on_device(files, [pf.CenterCrop(520)])["decoded_on_device"] == 11


@pytest.mark.parametrize("last", [[], [pf.Normalize(0.5, 0.2), pf.RandomErasing(1)]])
def test_rows_that_find_no_room_in_the_slot_still_arrive(on_device, last):
    # Nothing says how large these are, and their files are small.
    files = [smooth(1200, "PNG", compress_level=level) for level in range(1, 9)]
    stats = on_device(files, [pf.RandomVerticalFlip(), *last])
    assert stats["pinned_bytes"] < len(files) * 1200 * 1200 * 4

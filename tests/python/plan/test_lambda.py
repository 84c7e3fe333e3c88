"""The user's function on the decoder threads."""

import gc
import threading
import traceback
import weakref

import numpy as np
import pytest
from PIL import Image, ImageOps

import pinfeed as pf
from comparisons.twins import hwc, opened
from generated.pictures import assert_same_pixels, samples


def loader_of(folder, fn, **options):
    transforms = [pf.CenterCrop((6, 9)), pf.Lambda(fn)]
    return pf.Loader(pf.ImageFolder(folder), transforms, batch_size=5, **options)


def in_place(array, rng):
    array[:] = array[::-1].copy()


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize(
    "fn",
    [
        in_place,
        lambda array, rng: array[::-1],
        lambda array, rng: np.asfortranarray(array[::-1]),
        lambda array, rng: ImageOps.flip(Image.fromarray(array.squeeze())),
    ],
    ids=["in place", "view", "fortran", "pillow"],
)
def test_the_result_goes_on_through_the_graph(folder, device, fn, color):
    transforms = [pf.RandomInvert(1), pf.Lambda(fn), pf.CenterCrop(40), pf.RandomPosterize(4, 1)]
    reference = [pf.RandomVerticalFlip(1), *transforms[:1], *transforms[2:]]
    results = samples(folder, transforms, device=device, color=color, batch_size=4)
    for ours, theirs in zip(results, samples(folder, reference, color=color), strict=True):
        assert_same_pixels(ours[1], theirs[1])


@pytest.mark.parametrize(
    ("before", "color", "mode"),
    [([], "rgb", "rgb"), ([], "gray", "gray"), ([pf.Grayscale()], "rgb", "gray")],
)
def test_the_function_sees_the_whole_image_and_may_keep_it(folder, before, color, mode):
    seen = []
    transforms = [*before, pf.Lambda(lambda array, rng: seen.append(array)), pf.CenterCrop(2)]
    paths = [path for path, _, _ in samples(folder, transforms, color=color, threads=1)]
    for path, array in zip(paths, seen, strict=False):
        assert_same_pixels(array, hwc(opened(path, mode)))
    assert len(seen) >= len(paths) == 10


def test_a_change_in_place_does_not_reach_other_views(folder):
    crop = pf.CenterCrop(8)
    views = {"a": [crop], "blank": [pf.Lambda(lambda array, rng: array.fill(0)), crop], "b": [crop]}
    for a, blank, b, _ in pf.Loader(pf.ImageFolder(folder), views, batch_size=5):
        assert a.any() and not blank.any()
        assert_same_pixels(a, b)


def test_the_generator_is_keyed_by_seed_epoch_and_sample(folder):
    def noise(array, rng):
        return rng.integers(0, 256, array.shape, np.uint8)

    def two_epochs(**options):
        with loader_of(folder, noise, **options) as loader:
            return [image.tobytes() for _ in range(2) for images, _ in loader for image in images]

    assert two_epochs(threads=1) == two_epochs(threads=4)
    assert len({*two_epochs(), *two_epochs(seed=1)}) == 40


@pytest.mark.parametrize(
    ("fn", "error", "words"),
    [
        (lambda array, rng: array[1:], ValueError, r"Lambda.*\(6, 9, 3\).*\(5, 9, 3\)"),
        (lambda array, rng: array.transpose(1, 0, 2), ValueError, "Lambda.*shape"),
        (lambda array, rng: array[..., 0], ValueError, "Lambda.*shape"),
        (lambda array, rng: array / 255, TypeError, "Lambda.*uint8.*float64"),
        (lambda array, rng: {"image": array}, TypeError, "Lambda.*dict"),
        (lambda array, rng: next(iter([])), RuntimeError, "Lambda.*StopIteration"),
    ],
)
def test_a_wrong_result_is_an_error(folder, fn, error, words):
    with loader_of(folder, fn) as loader, pytest.raises(error, match=words):
        list(loader)


def test_an_exception_keeps_its_type_and_traceback_and_the_loop_can_go_on(folder, device):
    class OwnError(Exception):
        pass

    def picky(array, rng):
        if array.shape[1] == 40:  # the first image
            raise OwnError(42)

    transforms = [pf.Lambda(picky), pf.CenterCrop(8)]
    with pf.Loader(pf.ImageFolder(folder), transforms, batch_size=5, device=device) as loader:
        batches = iter(loader)
        with pytest.raises(OwnError) as caught:
            next(batches)
        assert caught.value.args == (42,)
        assert traceback.extract_tb(caught.tb)[-1].name == "picky"
        assert next(batches)[1].tolist() == [1, 1, 1, 2, 2]


def test_thread_local_values_last_as_long_as_the_thread(folder):
    local, made = threading.local(), []

    def fn(array, rng):
        if not hasattr(local, "state"):
            local.state = threading.Event()
            made.append(weakref.ref(local.state))

    with loader_of(folder, fn, threads=1) as loader:
        list(loader)
    assert [state() for state in made] == [None]


def test_the_loader_keeps_the_function_alive_and_no_longer(folder):
    def fn(array, rng):
        array.fill(7)

    transforms = [pf.CenterCrop(4), pf.RandomApply([pf.Lambda(fn)], 1)]
    loader = pf.Loader(pf.ImageFolder(folder), transforms, batch_size=10)
    alive = weakref.ref(fn)
    transforms.clear()
    del fn
    gc.collect()
    assert (next(iter(loader))[0] == 7).all()
    del loader
    assert alive() is None


def test_a_function_of_the_image_alone_is_refused_at_once():
    with pytest.raises(TypeError, match="lambda array, rng"):
        pf.Lambda(lambda image: image)

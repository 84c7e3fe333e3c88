"""Contact sheets, from `Loader.preview` and from `pinfeed preview`."""

import os
import subprocess
import sys
import types

import numpy as np
import pytest
from PIL import Image, ImageFont

import pinfeed as pf
from generated.pictures import assert_same_pixels, pillow, write_noise
from pinfeed import _preview
from pinfeed._cli import main
from pinfeed._preview import sheet as _sheet
from pinfeed._recipes import RECIPES, transforms_of

NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)


@pytest.fixture
def shown(monkeypatch):
    """Gives the pictures, captions and view names that a loader's preview is made of."""
    monkeypatch.setattr(_preview, "contact_sheet", lambda *parts: parts)

    def run(root, transforms=(), count=16, batch_size=4, **options):
        with pf.Loader(
            pf.ImageFolder(root), transforms, batch_size=batch_size, **options
        ) as loader:
            return loader.preview(count)

    return run


def test_normalize_is_undone_and_classes_are_named(folder, shown):
    samples, captions, _ = shown(folder, [NORMALIZE], batch_size=1)
    assert captions == [f"class{i // 4}" for i in range(10)]
    for (picture,), path in zip(samples, sorted(folder.glob("*/*")), strict=True):
        assert_same_pixels(np.asarray(picture), pillow(path))


def test_gray_images_without_labels_show_their_names(folder, shown):
    samples, captions, _ = shown(folder / "class1", count=1, color="gray")
    assert captions == ["4.jpg"]
    expected = pillow(folder / "class1/4.jpg").convert("L").convert("RGB")
    assert_same_pixels(np.asarray(samples[0][0]), expected)


def test_mixed_labels_show_the_loaders_weights(folder, shown):
    transforms = [pf.CenterCrop(32), pf.MixUp(alpha=5)]
    with pf.Loader(pf.ImageFolder(folder), transforms, batch_size=10) as loader:
        ((_, labels),) = loader
    _, captions, _ = shown(folder, transforms, batch_size=10)
    assert set(captions[4].split(" + ")) == {f"{labels[4, i]:.2f} class{i}" for i in (0, 1)}
    assert captions[5] == "1.00 class1"


@pytest.mark.parametrize(
    ("label", "caption"),
    [
        ("a cat", "a cat"),
        (np.int64(7), "7"),
        (np.int64(-1), "-1"),
        (np.float32(1), "1"),
        (np.float32([0.25, 0.05, 0.7]), "0.70 c + 0.25 a"),
        (np.float32([1, 0, 1]), "1, 0, 1"),
    ],
)
def test_each_kind_of_label_has_a_caption(label, caption):
    assert _preview.describe_label(label, ["a", "b", "c"]) == caption


def test_each_view_has_a_column(folder):
    crop = pf.RandomResizedCrop(128)
    transforms = {"big": [pf.Resize((128, 200))], "small": pf.Views([crop], 2)}
    options = {"batch_size": 3, "layout": "nhwc", "shuffle": True, "seed": 3}
    with pf.Loader(pf.ImageFolder(folder), transforms, **options) as loader:
        loader.set_epoch(5)
        sheet = np.asarray(loader.preview(3))
        big, small, _ = next(iter(loader))

    def place(view):
        rows = np.lib.stride_tricks.sliding_window_view(sheet, (1, 32, 3))
        for y, x, _ in np.argwhere((rows == view[:1, :32]).all((3, 4, 5))):
            if np.array_equal(sheet[y : y + view.shape[0], x : x + view.shape[1]], view):
                return y, x
        pytest.fail("a view is not on the sheet")

    tops, lefts = np.moveaxis([[place(v[i]) for v in (big, *small)] for i in range(3)], 2, 0)
    assert (tops == tops[:, :1]).all() and (np.diff(tops, axis=0) > 128).all()
    assert (lefts == lefts[0]).all() and (np.diff(lefts) > 128).all()


@pytest.mark.parametrize(
    "options",
    [
        {"framework": "torch", "dtype": "bfloat16", "layout": "channels_last", "as_dict": True},
        {"framework": "native", "fields": ["index"], "last_batch": "drop", "decode": "host"},
    ],
)
def test_the_output_settings_do_not_change_the_sheet(folder, route, options):
    def sheet(**options):
        transforms = [pf.RandomResizedCrop(32), NORMALIZE]
        with pf.Loader(pf.ImageFolder(folder), transforms, batch_size=4, **options) as loader:
            return loader.preview()

    assert sheet(**route, **options) == sheet()


def test_a_loaded_checkpoints_seed_counts(folder):
    source, ops = pf.ImageFolder(folder), [pf.RandomResizedCrop(8)]
    saved, loaded = (pf.Loader(source, ops, batch_size=4, seed=seed) for seed in (1, 2))
    loaded.load_state_dict(saved.state_dict())
    assert loaded.preview(4).tobytes() == saved.preview(4).tobytes()


def test_a_running_epoch_goes_on_undisturbed(folder):
    def run(between):
        options = {"batch_size": 4, "shuffle": True, "fields": ["image"]}
        with pf.Loader(pf.ImageFolder(folder), [pf.RandomCrop(16)], **options) as loader:
            seen = []
            for _ in range(2):
                for (images,) in loader:
                    between(loader)
                    seen.append((images.tobytes(), loader.epoch, loader.stats()["images"]))
            return seen

    assert run(pf.Loader.preview) == run(len)


@pytest.mark.parametrize(
    "text", ["word " * 10**5, "猫 кошка قطة 🐈", "caf\udce9", "a\0\n\x1b[2J"], ids=len
)
@pytest.mark.parametrize("bitmap_font", [False, True])
def test_any_caption_is_drawn_and_keeps_to_its_own_cell(text, bitmap_font, monkeypatch):
    if bitmap_font:  # all that older Pillows have
        monkeypatch.setattr(_sheet, "_fonts", lambda: [ImageFont.load_default_imagefont()])
    samples = [[Image.new("RGB", (128, 128))]] * 4
    blank, written = (
        np.asarray(_sheet.contact_sheet(samples, [first, "", "", ""], ["image"]))
        for first in ("", text)
    )
    ink = np.argwhere((blank != written).any(2))
    assert len(ink) > 0
    assert ink[:, 0].min() > 128
    assert (ink.max(0) <= np.array(blank.shape[:2]) // 2).all()


def test_a_class_name_need_not_be_utf8(tmp_path, shown):
    write_noise(tmp_path / os.fsdecode(b"caf\xe9") / "0.jpg")
    assert shown(tmp_path)[1] == ["caf\udce9"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_command_writes_the_loaders_preview(folder, tmp_path, recipe):
    flags = ["-o", str(tmp_path / "a.png"), "--recipe", recipe, "--count", "3", "--seed", "9"]
    assert main(["preview", str(folder), *flags]) == 0
    options = {"batch_size": 3, "shuffle": True, "seed": 9}
    with pf.Loader(pf.ImageFolder(folder), transforms_of(recipe), **options) as loader:
        assert_same_pixels(np.asarray(loader.preview(3)), pillow(tmp_path / "a.png"))


def test_the_command_skips_a_bad_file_and_shows_unequal_sizes(tmp_path, monkeypatch):
    write_noise(tmp_path / "data/wide.jpg", 300, 150)
    write_noise(tmp_path / "data/square.jpg", 150, 150)
    (tmp_path / "data/empty.jpg").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "unsized", types.SimpleNamespace(ops=[pf.Resize(140)]))
    with pytest.warns(UserWarning, match="empty.jpg"):
        assert main(["preview", "data", "--transforms", "unsized:ops"]) == 0
    assert (tmp_path / "sheet.png").exists()


def test_the_command_takes_transforms_from_a_module_in_this_folder(folder, tmp_path):
    (tmp_path / "mine.py").write_text("import pinfeed as pf\nops = [pf.Resize((140, 300))]\n")
    # As the console script, which does not put this folder on the path.
    script = (
        "import sys; sys.path[0] = sys.argv[1]; from pinfeed._cli import main; main(sys.argv[2:])"
    )
    command = [sys.executable, "-c", script, os.path.dirname(pf.__path__[0]), "preview", folder]
    subprocess.run([*command, "--transforms", "mine:ops", "--count", "1"], cwd=tmp_path, check=True)
    assert 300 < pillow(tmp_path / "sheet.png").width < 320


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--transforms", "[pf.Resize(8)]"], 2, "MODULE:NAME"),
        (["--transforms", "train.py:ops"], 2, "such as train:ops"),
        (["--suffix", "_gt"], 2, "add --masks"),
        (["--transforms", "absent:ops"], 2, "No module named 'absent'"),
        (["--transforms", "os:absent"], 2, "no attribute 'absent'"),
        (["--transforms", "os:getpid"], 2, "--transforms os:getpid: transforms"),
        (["--count", "0"], 2, "--count"),
        (["--seed", "-1"], 2, "seed"),
        (["-o", "absent/sheet.png"], 1, "cannot write absent/sheet.png"),
        (["-o", "sheet.what"], 1, "cannot write sheet.what"),
    ],
)
def test_a_wrong_flag_is_named(folder, tmp_path, monkeypatch, capsys, flags, status, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert main(["preview", str(folder), *flags]) == status
    assert cause in capsys.readouterr().err

import io
import itertools

import pytest
from PIL import Image, ImageFile

import pinfeed as pf
from generated.encoders import reference
from generated.pictures import assert_same_pixels, pillow, samples, write_noise


@pytest.fixture(scope="module")
def odd_files(shared_data):
    """Each public test JPEG with Pillow's pixels, or None if Pillow refuses it."""
    paths = sorted(shared_data.glob("formats/jpeg*/*"))
    files = {path: reference(path.read_bytes()) for path in paths}
    assert len(files) >= 50
    return files


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    root = tmp_path_factory.mktemp("generated")
    codings = [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("CMYK", 0)]
    sizes = itertools.cycle([(1, 1), (2, 3), (5, 1), (17, 16), (33, 47), (97, 50), (64, 81)])
    for i, ((mode, subsampling), progressive, orientation) in enumerate(
        itertools.product(codings, [False, True], range(1, 9))
    ):
        path = root / f"{i}-{mode}-{subsampling}-{progressive}-{orientation}.jpg"
        write_noise(
            path, *next(sizes), mode, orientation, subsampling=subsampling, progressive=progressive
        )
    return root


def assert_regions_match_whole_decodes(root, epochs):
    wholes = {path: Image.fromarray(reference(path.read_bytes())) for path in root.iterdir()}
    count = 0
    for size in [(1, 1), (7, 19), (40, 33)]:
        crop = pf.RandomCrop(size, pad_if_needed=True)
        for path, image, (x, y, width, height) in samples(root, [crop], epochs=epochs):
            assert_same_pixels(
                image, wholes[path].crop((x, y, x + width, y + height)), (path, x, y)
            )
            count += 1
    assert count == 3 * epochs * len(wholes)


def test_public_files_decode_as_in_pillow_or_are_refused_by_name(odd_files):
    for path, expected in odd_files.items():
        if expected is not None:
            assert_same_pixels(pf.decode(path), expected, path)
        else:
            with pytest.raises(pf.SampleError, match=path.name):
                pf.decode(path)


def test_regions_of_public_files_match_whole_decodes(odd_files, tmp_path):
    for path, expected in odd_files.items():
        if expected is not None:
            (tmp_path / f"{path.name}.jpg").symlink_to(path.resolve())
    assert_regions_match_whole_decodes(tmp_path, epochs=3)


def test_every_coding_and_orientation_decodes_as_in_pillow(generated):
    for path in generated.iterdir():
        assert_same_pixels(pf.decode(path), pillow(path), path)


def test_regions_of_every_coding_and_orientation_match_whole_decodes(generated):
    assert_regions_match_whole_decodes(generated, epochs=4)


def test_orientation_can_be_ignored(generated):
    for path, image, _ in samples(generated, exif_orientation=False):
        with Image.open(path) as stored:
            assert_same_pixels(image, stored.convert("RGB"), path)


@pytest.mark.parametrize("orientation", [0, 9, 65535])
def test_a_meaningless_orientation_is_ignored(tmp_path, orientation):
    path = write_noise(tmp_path / "a.jpg", 9, 5, orientation=orientation)
    assert_same_pixels(pf.decode(path), pillow(path))


def test_decode_takes_a_path_a_string_or_bytes(tmp_path):
    path = write_noise(tmp_path / "a.jpg")
    for argument in [path, str(path), path.read_bytes()]:
        assert_same_pixels(pf.decode(argument), pillow(path))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_truncated_file_is_bad_whatever_the_crop(tmp_path, progressive, share):
    path = write_noise(tmp_path / "cut.jpg", 64, 256, progressive=progressive)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(OSError, match="truncated"):
        pillow(path)
    with pf.Loader(pf.ImageFolder(tmp_path), [pf.RandomCrop(4)], batch_size=1) as loader:
        for _ in range(30):
            with pytest.raises(pf.SampleError, match=r"cut\.jpg.*truncated"):
                next(iter(loader))


def test_an_end_marker_inside_a_thumbnail_does_not_hide_truncation(tmp_path):
    thumbnail = io.BytesIO()
    Image.new("RGB", (8, 8)).save(thumbnail, "JPEG")
    path = write_noise(tmp_path / "a.jpg", 64, 64, comment=thumbnail.getvalue())
    with pytest.raises(pf.SampleError, match="truncated"):
        pf.decode(path.read_bytes()[:-200])


def test_allow_truncated_gives_pillows_pixels(tmp_path, monkeypatch):
    path = write_noise(tmp_path / "cut.jpg", 64, 128)
    path.write_bytes(path.read_bytes()[:3000])
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    [(_, image, _)] = samples(tmp_path, allow_truncated=True)
    assert_same_pixels(image, pillow(path))


def test_max_pixels_refuses_a_larger_image(tmp_path):
    write_noise(tmp_path / "large.jpg", 20, 10)
    assert len(list(samples(tmp_path, max_pixels=200))) == 1
    with pytest.raises(pf.SampleError, match=r"large\.jpg.*max_pixels"):
        list(samples(tmp_path, max_pixels=199))

"""Zip archives that Python's zipfile wrote, read in place."""

import io
import random
import struct
import zipfile
import zlib

import pytest

import pinfeed as pf
from comparisons.rows import field
from generated.folders import IMAGES, assert_same_dataset, write_dataset, zip_folder
from generated.pictures import assert_same_pixels, pillow, write_noise


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("zipped") / "data")


@pytest.fixture(scope="module")
def jpeg(data):
    return (data / IMAGES[0]).read_bytes()


def write_zip(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return path


def patch_last_entry(path, offset, number):
    """Overwrites four bytes in the directory's last entry."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + offset, number)
    path.write_bytes(content)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_is_the_folder_that_it_holds(data, tmp_path, method):
    archive = zip_folder(data, tmp_path / "data.zip", method=method)
    assert_same_dataset(pf.ImageFolder(archive), pf.ImageFolder(data))
    assert field(pf.ImageFolder(archive), "name") == [f"{archive}/{name}" for name in IMAGES]


def test_a_folder_in_a_zip_has_two_spellings(data, tmp_path, monkeypatch):
    zip_folder(data, tmp_path / "all.ZIP", "pets/train/")
    monkeypatch.chdir(tmp_path)
    sources = [pf.ImageFolder(root) for root in ("all.ZIP/pets/train", "zip://pets/train::all.ZIP")]
    with pytest.warns(UserWarning, match=r"only class is train.*open all\.ZIP/pets/train"):
        pf.ImageFolder("all.ZIP/pets")
    with pytest.raises(pf.SourceError, match=r"all\.ZIP/val/: there is no such folder"):
        pf.ImageFolder("all.ZIP/val")
    monkeypatch.chdir("/")
    for source in sources:
        assert_same_dataset(source, pf.ImageFolder(data))


@pytest.mark.parametrize("seed", range(8))
def test_any_tree_has_the_order_of_its_unpacked_copy(tmp_path, jpeg, seed):
    chance = random.Random(seed)
    words = ["a", "a-b", "a b", "a0", "B", "é", ".x", "a.zip"]
    names = {
        "/".join(chance.choices(words, k=chance.randint(1, 4))) + chance.choice([".jpg", ".txt"])
        for _ in range(40)
    }
    members = [(name, jpeg) for name in sorted(names)] + [("empty/", b"")]
    chance.shuffle(members)
    with zipfile.ZipFile(write_zip(tmp_path / "tree.zip", members)) as archive:
        archive.extractall(tmp_path / "tree")
    zipped, unpacked = pf.ImageFolder(tmp_path / "tree.zip"), pf.ImageFolder(tmp_path / "tree")
    assert (zipped.classes, zipped.labels) == (unpacked.classes, unpacked.labels)
    assert [name.replace("tree.zip", "tree") for name in field(zipped, "name")] == field(
        unpacked, "name"
    )


def test_listings_name_members(data, tmp_path):
    archive = zip_folder(data, tmp_path / "data.zip")
    rows = "".join(f"{name}\t{i}\n" for i, name in enumerate(IMAGES))
    with zipfile.ZipFile(archive, "a") as out:
        out.writestr("list.tsv", rows)
    labels = range(len(IMAGES))
    for source in [
        pf.FileList(archive / "list.tsv"),
        pf.FileList(f"zip://list.tsv::{archive}"),
        pf.FileList(IMAGES, labels, root=archive),
        pf.FileList([f"zip://{name}::data.zip" for name in IMAGES], labels, root=tmp_path),
    ]:
        assert_same_dataset(source, pf.FileList(IMAGES, labels, root=data))
    with pytest.raises(pf.SampleError, match="not in its archive"):
        field(pf.FileList([IMAGES[0], "gone.jpg"], root=archive), "image")


def test_a_table_names_members(data, tmp_path):
    pa = pytest.importorskip("pyarrow")
    archive = zip_folder(data, tmp_path / "data.zip")
    paths = [f"zip://{IMAGES[0]}::{archive}", f"{archive}/{IMAGES[1]}"]
    images = field(pf.Arrow(pa.table({"image": paths})), "image")
    for image, name in zip(images, IMAGES[:2], strict=True):
        assert_same_pixels(image, pillow(data / name))


def test_zip64_and_sizes_that_follow_the_data(tmp_path, jpeg, monkeypatch):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"a comment"
        for name in ("cat\\1.jpg", "./dog/2.jpg"):
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(jpeg)
    assert b"PK\6\6" in pipe.getvalue() and b"PK\7\10" in pipe.getvalue()
    (tmp_path / "a.zip").write_bytes(pipe.getvalue())
    source = pf.ImageFolder(tmp_path / "a.zip")
    assert source.classes == ["cat", "dog"]
    assert_same_pixels(field(source, "image"), [pillow(io.BytesIO(jpeg))] * 2)


def test_a_member_reaches_each_device(tmp_path, jpeg, device):
    source = pf.ImageFolder(write_zip(tmp_path / "a.zip", [("1.jpg", jpeg)]))
    options = {"device": device, "decode": "host" if device == "cpu" else "device"}
    with pf.Loader(source, batch_size=1, fields=["image"], layout="nhwc", **options) as loader:
        ((images,),) = loader
        assert_same_pixels(images[0], pillow(io.BytesIO(jpeg)))


def test_the_last_of_equal_names_counts(tmp_path, data, jpeg):
    with pytest.warns(UserWarning, match="Duplicate name"):
        path = write_zip(tmp_path / "a.zip", [("1.jpg", b"old"), ("1.jpg", jpeg)])
    with pytest.warns(UserWarning, match=r"same name, such as 1\.jpg"):
        source = pf.ImageFolder(path)
    assert_same_pixels(field(source, "image"), [pillow(data / IMAGES[0])])


def test_a_flipped_bit_is_a_bad_sample(tmp_path, jpeg):
    path = write_zip(tmp_path / "a.zip", [("1.jpg", jpeg)])
    content = bytearray(path.read_bytes())
    content[content.index(jpeg) + len(jpeg) - 9] ^= 1
    path.write_bytes(content)
    with pytest.raises(pf.SampleError, match=r"a\.zip/1\.jpg.*CRC-32 is wrong"):
        field(pf.ImageFolder(path), "image")


def test_a_rewritten_archive_is_an_error(tmp_path, jpeg):
    source = pf.ImageFolder(write_zip(tmp_path / "a.zip", [("1.jpg", jpeg)]))
    other = write_noise(tmp_path / "other.jpg", 30, 30).read_bytes()
    write_zip(tmp_path / "a.zip", [("1.jpg", other)])
    with pytest.raises(pf.SourceError, match="changed after it was opened"):
        field(source, "image")


def test_what_cannot_be_read_in_place_is_named(tmp_path, jpeg):
    path = write_zip(tmp_path / "a.zip", [("1.jpg", jpeg)], zipfile.ZIP_BZIP2)
    with pytest.raises(pf.SourceError, match=r"bzip2.*unpack the archive"):
        field(pf.ImageFolder(path), "image")
    patch_last_entry(write_zip(path, [("1.jpg", jpeg)]), 8, 1)  # the flags and the method
    with pytest.raises(pf.SourceError, match="encrypted"):
        field(pf.ImageFolder(path), "image")
    for content in (b"", jpeg, path.read_bytes()[:-30]):
        path.write_bytes(content)
        with pytest.raises(pf.SourceError, match="cannot be read as a zip archive"):
            pf.ImageFolder(path)


@pytest.mark.parametrize(
    ("stated_size", "words"),
    [(900 << 20, "zip bomb"), (100, "does not inflate to its stated size")],
)
def test_a_member_never_inflates_past_the_limit_or_its_stated_size(tmp_path, stated_size, words):
    path = write_zip(tmp_path / "a.zip", [("1.jpg", bytes(1 << 20))], zipfile.ZIP_DEFLATED)
    patch_last_entry(path, 24, stated_size)
    patch_last_entry(path, 16, zlib.crc32(bytes(100)))
    with pytest.raises(pf.SampleError, match=words):
        field(pf.ImageFolder(path), "image")


def test_members_that_share_their_bytes_are_refused(tmp_path, jpeg):
    path = write_zip(tmp_path / "a.zip", [("1.jpg", jpeg), ("2.jpg", jpeg)])
    patch_last_entry(path, 42, 0)  # its header's offset
    with pytest.raises(pf.SourceError, match=r"overlaps another.*zip bomb"):
        pf.ImageFolder(path)

"""What is impossible is refused when it is asked for, and messages are safe to print."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

import pinfeed as pf
from generated.shard_files import jpeg, labelled, read, write_tar
from optional import require
from pinfeed import _cli

pytestmark = pytest.mark.usefixtures("cache")

TEN = pf.Arrays(np.zeros((10, 4, 4, 3), np.uint8))
HUGE = pf.Resize((32768, 16384))


@pytest.mark.parametrize(
    "chain",
    [
        [HUGE],
        [pf.Resize(20000), pf.RandomHorizontalFlip()],
        [pf.CenterCrop(20000)],
        [pf.CenterCrop(4), pf.Pad(10000)],
        [HUGE, pf.ColorJitter(0.5), pf.CenterCrop(4)],
    ],
)
def test_a_view_that_is_too_large(chain):
    with pytest.raises(ValueError, match="the limit is 268435456 pixels"):
        pf.Loader(TEN, chain, batch_size=1)


def test_a_crop_of_a_huge_resize_is_possible():
    [(images,)] = pf.Loader(TEN, [HUGE, pf.CenterCrop(4)], batch_size=10)
    assert images.shape == (10, 3, 4, 4)


def test_a_batch_that_is_larger_than_the_memory():
    with pytest.raises(ValueError, match="lower batch_size"):
        pf.Loader(TEN, [pf.Resize((16384, 16384))], batch_size=60000, epoch_size=60000)


@pytest.mark.parametrize("sampler", [None, "torch"])
def test_a_checkpoint_past_the_epochs_end(sampler):
    sampler = sampler and require("torch.utils.data").RandomSampler(range(10))
    loader = pf.Loader(TEN, batch_size=4, sampler=sampler)
    with pytest.raises(ValueError, match="position is 11"):
        loader.load_state_dict({**loader.state_dict(), "position": 11})
    assert len(list(loader)) == 3


def test_a_checkpoint_past_the_end_of_a_sampler_that_has_no_length():
    class Three:
        def __iter__(self):
            return iter(range(3))

    loader = pf.Loader(TEN, batch_size=2, sampler=Three())
    loader.load_state_dict({**loader.state_dict(), "position": 8})
    with pytest.raises(ValueError, match=r"position is 8.*set_epoch"):
        list(loader)
    loader.set_epoch(1)
    assert len(list(loader)) == 2


@pytest.mark.parametrize("fault", ["text", "zeros", "cut", "no images", "no such label"])
@pytest.mark.parametrize("source", [pf.WebDataset, pf.TFRecord])
def test_refused_shards_leave_nothing_in_the_cache(source, fault, tmp_path, cache):
    members = {"0.txt": b"x"} if fault == "no images" else labelled(range(3))
    tar = write_tar(tmp_path / "a.tar", members).read_bytes()
    content = {"text": b"a,b\n" * 9999, "zeros": bytes(9999), "cut": tar[:1800]}.get(fault, tar)
    (tmp_path / "a.gz").write_bytes(gzip.compress(content))
    with pytest.raises(pf.SourceError):
        source(tmp_path / "a.gz", label="none" if fault == "no such label" else None)
    assert [path for path in cache.rglob("*") if path.is_file()] == []


def test_many_columns_of_one_name_are_numbered(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(0))
    cells = ",".join(map(str, range(20000)))
    (tmp_path / "a.csv").write_text("path" + ",c" * 20000 + f"\na.jpg,{cells}\n")
    source = pf.Concat([pf.FileList(tmp_path / "a.csv", label_column=[])] * 2)
    assert read(source, "column:c", "column:c.19999")[0] == (0, 19999)


def test_a_listing_whose_every_row_has_a_column_of_its_own(tmp_path):
    rows = "".join(f'{{"path": "a.jpg", "key{i}": 1}}\n' for i in range(30000))
    (tmp_path / "a.jsonl").write_text(rows)
    with pytest.raises(pf.SourceError, match="nearly all blank"):
        pf.FileList(tmp_path / "a.jsonl")


@pytest.mark.parametrize("count", [2, 10_001])
def test_images_that_a_folder_leaves_out_are_counted(count, tmp_path):
    for name in ["cat/a.HEIC", "dog/b.heic", "dog/deep/c.jxl", "cat/notes.txt", "cat/.d.heic"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(pf.SourceError, match=r"no images.*3 file"):
        pf.ImageFolder(tmp_path)
    for i in range(count):
        (tmp_path / f"cat/{i}.jpg").hardlink_to(tmp_path / "cat/notes.txt")
    for _ in range(2):  # a large folder's scan then comes from the cache
        with pytest.warns(UserWarning, match=r"3 file\(s\) .*\.heic, \.jxl"):
            assert len(pf.ImageFolder(tmp_path)) == count


@pytest.mark.parametrize("extension", ["bmp", "TIF", "gif", "ppm", "jfif"])
def test_check_takes_one_image_of_any_format(extension, tmp_path):
    (tmp_path / f"one.{extension}").write_bytes(jpeg(0))
    assert _cli.main(["check", str(tmp_path / f"one.{extension}")]) == 0


NASTY, ESCAPED = "a\x1b[31m\n\x9b\u202eb", r"a\x1b[31m\n\x9b\u202eb"


def test_control_characters_are_escaped_in_every_message(tmp_path, capfd):
    (bad := tmp_path / NASTY / "x.jpg").parent.mkdir()
    bad.write_bytes(b"no image")
    (tmp_path / NASTY / "y.jpg").write_bytes(jpeg(0))
    failures = [
        lambda: pf.decode(bad),
        lambda: read(pf.ImageFolder(tmp_path), "image"),
        lambda: pf.ImageFolder(tmp_path / (NASTY + "x")),
        lambda: pf.ImageFolder(tmp_path, classes=["other"]),
        lambda: pf.ImageFolder(tmp_path, classes=[NASTY, NASTY]),
        lambda: pf.FileList(bad.with_name("none.csv")),
        lambda: pf.WebDataset(bad),
        lambda: pf.Loader(TEN, batch_size=1, fields=[NASTY]),
    ]
    for failure in failures:
        with pytest.raises((pf.Error, ValueError)) as raised:
            failure()
        assert ESCAPED in str(raised.value)
    with pytest.warns(UserWarning) as caught:
        loader = pf.Loader(pf.ImageFolder(tmp_path), batch_size=2, on_error="replace")
        list(loader)
    assert ESCAPED in str(caught[0].message)
    assert loader.errors[0].name == str(bad)

    pf.WebDataset(write_tar(bad.with_name("a.tgz"), labelled([0]), "w:gz"))
    with pytest.warns(UserWarning) as caught:
        _cli.main(["preview", str(tmp_path), "-o", str(tmp_path / "sheet.png")])
    printed = capfd.readouterr().err + str(caught[0].message)
    assert printed.count(ESCAPED) == 2 and "\x1b" not in printed


LEASE = """
import fcntl, os, signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fcntl.fcntl(os.open(sys.argv[1], os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(flush=True)
signal.sigtimedwait([signal.SIGIO], 20)
time.sleep(1)  # longer than the retries of a failed read
"""


def test_a_leased_file_is_waited_for(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(jpeg(0))
    with subprocess.Popen([sys.executable, "-c", LEASE, path], stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this file system has no leases")
        assert read(pf.FileList([path], [4]), "label") == [(4,)]

"""`pinfeed index`, and `index=`."""

import base64
import os
import shutil

import pytest
from served_shards import EACH, SHARDS, TARS, epoch, expected, write_shard, write_shards

import pinfeed as pf
from pinfeed._cli import main

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def publish(tmp_path, cache):
    """A function that indexes shards, and forgets all but the index, whose path it returns."""

    def run(shards):
        assert main(["index", str(shards), "-o", str(tmp_path / "index")]) == 0
        shutil.rmtree(cache)
        return tmp_path / "index"

    return run


@pytest.mark.parametrize(("extension", "kind"), [("tar", pf.WebDataset), ("tfrecord", pf.TFRecord)])
def test_an_index_of_local_shards_opens_them_on_a_server_unread(
    tmp_path, publish, nginx, proxy, extension, kind
):
    paths = write_shards(
        tmp_path / "here", extension, each=12, side=256 if extension == "tar" else 112
    )
    pattern = "{0..2}." + extension
    index, whole = publish(tmp_path / "here" / pattern), epoch(kind(paths))
    size = sum(path.stat().st_size for path in paths)
    shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copyfile)
    shutil.rmtree(tmp_path / "here")
    assert epoch(kind(tmp_path / "there" / pattern, index=index)) == whole
    for is_url in (False, True):
        front = proxy(nginx)
        url = front.url(tmp_path / "there" / pattern)
        source = kind(url, index=front.url(index) if is_url else index)
        of_shards = [each for each in front.requests if extension in each.path.split("/")[-1]]
        assert len(of_shards) <= 3 * SHARDS
        assert sum(each.sent for each in of_shards) <= size / 3
        assert epoch(source) == whole


def test_an_index_of_a_bucket_holds_there_and_in_a_folder(tmp_path, publish, bucket):
    write_shards(tmp_path / "shards")
    url = bucket.put_folder(tmp_path / "shards")
    index = bucket.put("shards.index", publish(url))
    for shards in (url, tmp_path / "shards"):
        assert epoch(pf.WebDataset(shards, index=index)) == expected()


def replace(path):
    write_shard(path, range(100, 100 + EACH))


def lengthen(path):
    write_shard(path, range(100, 100 + 3 * EACH))


def swap(path):
    other = path.with_name("0.tar")
    contents = path.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0])
    path.write_bytes(contents[1])


def relabel(path):
    """Changes one digit in the middle of the shard."""
    before = path.read_bytes()
    path.write_bytes(before.replace(b"\x0012" + bytes(510), b"\x0099" + bytes(510)))
    assert path.read_bytes() != before


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("change", [replace, lengthen, swap, relabel])
@pytest.mark.parametrize("is_served", [False, True], ids=["local", "served"])
def test_a_stale_index_is_never_believed(tmp_path, publish, nginx, change, is_served):
    path = write_shards(tmp_path)[1]
    shards = nginx.url(tmp_path / TARS) if is_served else tmp_path / TARS
    index = publish(shards)
    change(path)
    os.utime(path, (0, path.stat().st_mtime + 5))
    try:
        delivered = epoch(pf.WebDataset(shards, index=index))
    except pf.Error as error:
        assert "index" in str(error).replace(str(tmp_path.name), "")
    else:
        assert delivered == epoch(pf.WebDataset(tmp_path / TARS))


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_or_missing_index_is_named(tmp_path, publish, nginx):
    write_shards(tmp_path)
    whole = publish(tmp_path / TARS).read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for number, content in enumerate([None, b"", b"<html>", whole[:middle], flipped]):
        path = tmp_path / f"bad{number}"
        if content is not None:
            path.write_bytes(content)
        for index in (path, nginx.url(path)):
            with pytest.raises(pf.SourceError, match=path.name):
                pf.WebDataset(tmp_path / TARS, index=index)


def test_credentials_are_not_in_an_index_or_a_commands_output(tmp_path, nginx, capfd):
    write_shards(tmp_path)
    url = nginx.url(tmp_path / TARS).replace("://", "://user:hunter2@") + "?token=hunter2"
    assert main(["index", url, "-o", str(tmp_path / "index")]) == 0
    assert main(["check", url]) == 0
    assert main(["check", url.replace("0..2", "0..3")]) != 0
    written = str([(tmp_path / "index").read_bytes(), capfd.readouterr()])
    assert "hunter2" not in written
    assert base64.b64encode(b"user:hunter2").decode() not in written

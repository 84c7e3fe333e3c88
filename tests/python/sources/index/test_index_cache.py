import fcntl
import os
import resource
import signal
import subprocess
import sys

import pytest

import pinfeed as pf
from generated.shard_files import jpeg, labelled, read, write_tar

pytestmark = pytest.mark.usefixtures("cache")


def files(folder):
    """What is there, and which copy of it."""
    return {path: path.stat().st_ctime_ns for path in folder.rglob("*") if path.is_file()}


def test_an_index_is_kept_until_its_shard_changes(tmp_path, cache):
    path = write_tar(tmp_path / "a.tar", labelled([1, 2]))
    pf.WebDataset(path)
    kept = files(cache)
    assert pf.WebDataset(path).labels == [1, 2]
    assert files(cache) == kept
    before = path.stat()
    write_tar(path, labelled([3, 4]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pf.WebDataset(path).labels == [3, 4]
    assert (len(files(cache)), os.listdir(tmp_path)) == (1, ["a.tar"])


def test_a_damaged_index_is_rebuilt(tmp_path, cache):
    path = write_tar(tmp_path / "a.tar", labelled([1, 2]))
    pf.WebDataset(path)
    [entry] = files(cache)
    whole = entry.read_bytes()
    flips = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 13)]
    for damaged in [b"", whole[:9], whole[:-1], whole + b"x", *flips]:
        entry.write_bytes(damaged)
        assert pf.WebDataset(path).labels == [1, 2]
        assert entry.read_bytes() == whole


def test_a_gzipped_shard_is_unpacked_once_and_again_if_the_copy_is_cut(tmp_path, cache, capfd):
    path = write_tar(tmp_path / "a.tar", labelled([1, 2]), "w:gz")
    for unpacks, cut in [(1, False), (0, True), (1, False)]:
        assert read(pf.WebDataset(path), "label") == [(1,), (2,)]
        assert capfd.readouterr().err.count("unpacking") == unpacks
        if cut:
            os.truncate(*files(cache / "unpacked"), 1000)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_cache_that_is_full_or_unwritable_is_done_without(tmp_path, cache, monkeypatch, mode):
    path = write_tar(tmp_path / "a.tar", labelled([1, 2]), mode)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        source = pf.WebDataset(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (read(source, "label"), files(cache)) == ([(1,), (2,)], {})
    monkeypatch.setenv("PINFEED_CACHE", str(path / "below a file"))
    assert read(pf.WebDataset(path), "label") == [(1,), (2,)]


def test_ranks_that_open_at_once_share_the_work(tmp_path, cache):
    path = write_tar(tmp_path / "a.tgz", labelled(range(20)), "w:gz")
    code = (
        "import pinfeed, sys; print(); input(); print(sum(pinfeed.WebDataset(sys.argv[1]).labels))"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-u", "-c", code, path]
    ranks = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        print(file=rank.stdin, flush=True)
    outputs, messages = zip(*(rank.communicate() for rank in ranks), strict=True)
    assert outputs == ("190\n",) * 4
    assert "".join(messages).count("unpacking") == 1
    assert [entry.name for entry in files(cache)] == ["data", "data"]


def test_a_signal_ends_the_wait_for_another_process(tmp_path, cache):
    path = write_tar(tmp_path / "a.tar", labelled([1]))
    pf.WebDataset(path)
    [entry] = files(cache)
    entry.unlink()
    lock = os.open(entry.parent, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        pf.WebDataset(path)
    signal.signal(signal.SIGALRM, handler)
    os.close(lock)
    assert pf.WebDataset(path).labels == [1]


def test_a_large_folder_is_cached_and_every_change_to_it_is_seen(tmp_path, cache, monkeypatch):
    root = tmp_path / "root"
    deep = root / "a/x/y"
    for folder in [deep, root / "b"]:
        folder.mkdir(parents=True)
    (deep / "0.jpg").write_bytes(jpeg(0))
    (root / "c").symlink_to(tmp_path / "later")
    assert (len(pf.ImageFolder(root)), files(cache)) == (1, {})
    for i in range(10_000):
        os.link(deep / "0.jpg", root / f"b/{i}.jpg")

    def opened():
        source = pf.ImageFolder(root)
        [name], _ = next(iter(pf.Loader(source, batch_size=1, fields=["name", "label"])))
        return len(source), os.path.basename(name), source.classes

    assert opened() == (10_001, "0.jpg", ["a", "b"])
    kept = files(cache)
    assert opened() == (10_001, "0.jpg", ["a", "b"])
    assert len(kept) == 1 and files(cache) == kept
    before = deep.stat()
    (deep / "0.jpg").rename(deep / "2.jpg")
    os.utime(deep, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert opened() == (10_001, "2.jpg", ["a", "b"])
    os.link(deep / "2.jpg", deep / "1.AVIF")
    assert opened() == (10_002, "1.AVIF", ["a", "b"])
    (deep / "1.AVIF").unlink()
    assert opened() == (10_001, "2.jpg", ["a", "b"])
    (tmp_path / "later").mkdir()
    assert opened() == (10_001, "2.jpg", ["a", "b", "c"])

    monkeypatch.setenv("PINFEED_CACHE", str(root / "cache"))
    assert opened() == (10_001, "2.jpg", ["a", "b", "c"])
    assert not (root / "cache").exists()

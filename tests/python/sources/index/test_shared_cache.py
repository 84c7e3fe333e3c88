"""Two machines that have one cache folder, on a stand-in for NFS."""

import contextlib
import os
import time

import pytest

import stand_ins
from generated.shard_files import labelled, write_tar
from processes.training import finish, run, started

OPEN = """
import os, sys, time, pinfeed
while not os.path.exists(sys.argv[1]):
    time.sleep(0.001)
source = pinfeed.WebDataset(sys.argv[1])
print(sum(int(labels.sum()) for _, labels in pinfeed.Loader(source, batch_size=1)))
print("mapped" if "/indexes/" in open("/proc/self/maps").read() else "copied")
"""


@pytest.fixture(scope="module")
def nfs(tmp_path_factory):
    return stand_ins.build("nfs.cpp", tmp_path_factory.mktemp("nfs") / "nfs.so")


def large_shard(folder):
    members = {**labelled(range(4)), "3.bin": bytes(100 << 20)}
    return write_tar(folder / "large.tgz", members, "w:gz", compresslevel=1)


def names_in(cache):
    return [path.name for path in cache.rglob("*") if path.is_file()]


@pytest.mark.parametrize("locks", [{}, {"NO_LOCKS": 1}], ids=["file locks", "no locks"])
def test_all_open_one_gzipped_shard_at_once(nfs, locks, tmp_path, cache):
    shard = large_shard(tmp_path)
    with contextlib.ExitStack() as stack:
        jobs = [started("-c", OPEN, tmp_path / "a.tgz", LD_PRELOAD=nfs, **locks) for _ in range(3)]
        jobs = list(map(stack.enter_context, jobs))
        time.sleep(1)
        shard.rename(tmp_path / "a.tgz")
        printed = [finish(job) for job in jobs]
    assert [each.splitlines()[-2:] for each in printed] == [["6", "copied"]] * 3
    assert locks or "".join(printed).count("unpacking") == 1
    assert names_in(cache) == ["data", "data"]


def test_an_index_on_a_local_disk_is_mapped(tmp_path, cache):
    assert run("-c", OPEN, write_tar(tmp_path / "a.tar", labelled([5]))) == "5\nmapped\n"


def test_drafts_of_killed_writers_go_and_those_of_other_machines_stay(nfs, tmp_path, cache):
    shard = large_shard(tmp_path)
    with started("-c", OPEN, shard, LD_PRELOAD=nfs) as job:
        while not (drafts := list(cache.glob("unpacked/*/draft-*"))):
            assert job.poll() is None, finish(job)
            time.sleep(0.001)
        job.kill()
    drafts[0].with_name("draft-elsewhere-1-2").touch()
    drafts[0].with_name("draft").touch()
    os.utime(drafts[0].with_name("draft"), (0, 0))
    run("-c", OPEN, shard, LD_PRELOAD=nfs)
    assert sorted(names_in(cache)) == ["data", "data", "draft-elsewhere-1-2"]

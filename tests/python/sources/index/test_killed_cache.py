"""A job that is killed while it writes to the cache."""

import os
import time

import pinfeed as pf
from generated.shard_files import labelled, read, write_tar
from processes.training import finish, started


def is_writing(process, cache):
    """A draft may have no name, so it is looked for among the descriptors."""
    for link in os.scandir(f"/proc/{process.pid}/fd"):
        try:
            if os.readlink(link).startswith(str(cache)) and link.is_file() and link.stat().st_size:
                return True
        except FileNotFoundError:
            continue
    return False


def test_the_next_job_finds_no_half_entry_and_leaves_no_draft(tmp_path, cache):
    members = {**labelled(range(3)), "2.bin": bytes(100 << 20)}  # slow enough to be caught at
    shard = write_tar(tmp_path / "only.tar.gz", members, "w:gz", compresslevel=1)
    with started("-c", "import sys, pinfeed; pinfeed.WebDataset(sys.argv[1])", shard) as job:
        while not is_writing(job, cache):
            assert job.poll() is None, finish(job)
            time.sleep(0.001)
        job.kill()
    assert not list(cache.glob("indexes/*/data")), "it was killed too late"

    assert read(pf.WebDataset(str(shard)), "label") == [(0,), (1,), (2,)]
    assert [path.name for path in cache.rglob("*") if path.is_file()] == ["data", "data"]

"""Ranks that share a cache, ranks that are killed, and a disk that fails."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cached import PLENTY, digests, epochs, make, uncached, write_photos

import pinfeed as pf
from pinfeed._cli import main

RANK = """
import json, sys
import pinfeed as pf
from cached import digests, make

with make(pf.ImageFolder(sys.argv[1]), cache=pf.Cache(**json.loads(sys.argv[2])),
          **json.loads(sys.argv[3])) as loader:
    for command in sys.stdin:
        while command.strip() == "for ever":
            for batch in loader:
                print("a batch", flush=True)
        print(json.dumps({"digests": digests(loader), **loader.stats()}), flush=True)
"""


class Rank(subprocess.Popen):
    def __init__(self, folder, sizes, prelude="", **options):
        super().__init__(
            [sys.executable, "-c", prelude + RANK, folder, json.dumps(sizes), json.dumps(options)],
            env={
                **os.environ,
                "PYTHONPATH": f"{Path(__file__).parent}:{os.getenv('PYTHONPATH', '')}",
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def tell(self, command="an epoch"):
        print(command, file=self.stdin, flush=True)

    def answer(self):
        line = self.stdout.readline()
        assert line, self.stderr.read()
        return json.loads(line)

    def epoch(self):
        self.tell()
        return self.answer()


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    write_photos(root, 64, ["jpg", "jpg", "progressive-jpg", "png"])
    return root


def entries(cache):
    return sorted(path for path in cache.glob("samples/*/*") if path.name != "usage")


@pytest.mark.parametrize(("tier", "count"), [("memory", 2), ("disk", 8)])
def test_ranks_keep_one_copy_and_read_each_others_samples(photos, cache, tier, count):
    source = pf.ImageFolder(photos)
    with contextlib.ExitStack() as stack:
        shares = [{"rank": rank, "world_size": count} for rank in range(count)]
        ranks = [stack.enter_context(Rank(photos, {tier: PLENTY}, **share)) for share in shares]
        for epoch in range(3):
            for rank in ranks:
                rank.tell()
            for rank, share in zip(ranks, shares, strict=True):
                assert rank.answer()["digests"] == uncached(source, 3, **share)[epoch]
        with make(source, cache=pf.Cache(**{tier: PLENTY})) as late:
            list(late)
            shared = late.stats()
    assert (shared["cache_hits"], shared["read_bytes"]) == (64, 0)
    with make(source, cache=pf.Cache(memory="65MiB")) as alone:
        list(alone)
        # Ranks that meet a sample at the same moment may both keep it.
        assert shared["cache_bytes"][tier] < 1.5 * alone.stats()["cache_bytes"]["memory"]


@pytest.mark.parametrize("tier", ["memory", "disk"])
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_rank_that_dies_or_stops_while_it_fills_harms_no_other(photos, cache, tier, blow):
    source = pf.ImageFolder(photos)
    in_shm = set(os.listdir("/dev/shm"))
    with Rank(photos, {tier: PLENTY}) as victim:
        try:
            victim.tell("for ever")
            victim.stdout.readline()
            with make(source, cache=pf.Cache(**{tier: PLENTY})) as survivor:
                victim.send_signal(blow)
                assert epochs(survivor, 2) == uncached(source, 2)
                if blow == signal.SIGKILL:
                    assert survivor.stats()["cache_hits"] > 64
        finally:
            victim.kill()
    assert not [name for name in set(os.listdir("/dev/shm")) - in_shm if "pinfeed" in name]
    with make(source, cache=pf.Cache(memory=PLENTY)) as afterwards:
        assert afterwards.stats()["cache_bytes"]["memory"] == 0


def test_damaged_entries_cost_only_time_and_are_written_again(photos, cache, device):
    source, options = pf.ImageFolder(photos), {"cache": pf.Cache(disk=PLENTY)}
    with make(source, device, **options) as loader:
        list(loader)
    rng = random.Random(0)
    for i, path in enumerate(entries(cache)[:40]):
        data = bytearray(path.read_bytes())
        if i % 4 == 0:
            del data[rng.randrange(len(data)) :]
        elif i % 4 == 1:
            data = bytearray(entries(cache)[-1].read_bytes())
        else:
            data[rng.randrange(80 if i % 4 == 2 else len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
    next(cache.glob("samples/*/usage")).write_bytes(b"nonsense")
    for hits in (24, 64):
        with make(source, device, **options) as loader:
            assert epochs(loader, 1) == uncached(source, 1)
            assert loader.stats()["cache_hits"] == hits


def test_a_full_disk_gives_one_warning_and_the_same_batches(photos, cache):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))"
    with Rank(photos, {"disk": PLENTY}, limit) as rank:
        assert [rank.epoch()["digests"] for _ in range(2)] == uncached(pf.ImageFolder(photos), 2)
        _, warnings = rank.communicate()
    assert warnings.count("the disk cache stops") == 1


def test_a_folder_that_cannot_be_made_gives_one_warning(photos, tmp_path):
    (tmp_path / "file").touch()
    source, sizes = pf.ImageFolder(photos), pf.Cache(disk=PLENTY, folder=tmp_path / "file")
    with (
        pytest.warns(UserWarning, match="cannot be written") as caught,
        make(source, cache=sizes) as loader,
    ):
        assert digests(loader) == uncached(source, 1)[0]
    assert len(caught) == 1


def test_a_smaller_limit_shrinks_what_is_on_disk(photos, cache):
    for limit in (64 << 20, 300_000):
        with make(pf.ImageFolder(photos), cache=pf.Cache(disk=limit)) as loader:
            list(loader)
        assert 200_000 < sum(path.stat().st_blocks * 512 for path in entries(cache)) <= limit


def test_the_command_lists_and_clears_only_what_is_pinfeeds(photos, cache, capsys):
    with make(pf.ImageFolder(photos), cache=pf.Cache(disk=PLENTY)) as loader:
        list(loader)
    (cache / "notes.txt").write_text("mine")
    (cache / "samples" / "my-own").mkdir()

    def listed(*flags):
        assert main(["cache", "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    (entry,) = [each for each in listed()["entries"] if each["kind"] == "samples"]
    assert str(photos) in entry["dataset"]
    assert entry["bytes"] == sum(path.stat().st_size for path in Path(entry["path"]).iterdir())
    assert main(["cache", "--folder", str(cache)]) == 0
    assert str(photos) in capsys.readouterr().out
    listed("--clear")
    assert listed() == {"folder": str(cache), "bytes": 0, "entries": []}
    assert sorted(path.name for path in cache.rglob("*")) == ["my-own", "notes.txt", "samples"]


def test_clearing_under_a_running_loader_loses_no_batch(photos, cache):
    source = pf.ImageFolder(photos)
    with make(source, cache=pf.Cache(disk=PLENTY)) as loader:
        list(loader)
        assert main(["cache", "--clear"]) == 0
        assert epochs(loader, 2) == uncached(source, 3)[1:]

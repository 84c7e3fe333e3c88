"""`pinfeed bench --sources`, `--formats` and `--scripts`. No test depends on speed."""

import json
import shutil
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from PIL import Image
from test_bench import QUICK

import pinfeed as pf
from comparisons.rows import field
from conftest import missing
from optional import require
from pinfeed._bench import copies, formats, loader, remote, shares
from pinfeed._bench.parquet_copies import write_parquet
from pinfeed._bench.server import Server
from pinfeed._cli import main


@pytest.mark.parametrize(
    "copy", [copies.tar, copies.tfrecord, copies.arrow, copies.record_io, copies.lmdb]
)
def test_a_copy_has_the_folders_samples(folder, tmp_path, monkeypatch, copy):
    require("lmdb" if copy is copies.lmdb else "pyarrow")
    monkeypatch.setattr(copies, "_SHARD_FILES", 4)
    original = pf.ImageFolder(folder)
    labels = [i * 100 for i in range(10)]
    source = copy(
        [(folder / n, i) for n, i in zip(field(original, "name"), labels, strict=True)], tmp_path
    )
    assert field(source, "label") == labels
    np.testing.assert_equal(field(source, "image"), field(original, "image"))


@pytest.mark.filterwarnings("ignore:.*BlockSampler")
def test_a_zip_and_linked_parquet_files_have_the_folders_samples(folder, tmp_path, monkeypatch):
    require("pyarrow")
    monkeypatch.setattr(copies, "_SHARD_FILES", 20)
    original = pf.ImageFolder(folder)
    files = list(zip(sorted(folder.glob("*/*")), original.labels, strict=True))
    for source, repeats in [
        (copies.stored_zip(files, tmp_path), 1),
        (copies.parquet(files, tmp_path, 30, hub_style=True), 4),
    ]:
        assert field(source, "label") == original.labels * repeats
        np.testing.assert_equal(field(source, "image"), field(original, "image") * repeats)


def test_the_web_mix_has_its_shares_of_each_format(folder, tmp_path):
    mix = formats.write_copies(sorted(folder.glob("*/*")) * 2, tmp_path)["web-mix"]
    kinds = []
    for path in mix:
        with Image.open(path) as image:
            kinds.append("progressive" if image.info.get("progressive") else image.format)
    assert [kinds.count(kind) for kind in ["JPEG", "progressive", "PNG", "WEBP"]] == [13, 5, 1, 1]


def test_every_format_has_a_row(folder, capsys):
    flags = ["--json", "--formats", "--recipe", "torchvision"]
    assert main(["bench", str(folder), *QUICK, *flags]) == 0
    names = [row["name"] for row in json.loads(capsys.readouterr().out)["results"]]
    assert names == [
        "pinfeed",
        *(f"pinfeed-{n}" for n in ["progressive", "png", "webp", "web-mix"]),
    ]


@pytest.mark.pillow_13
def test_every_script_has_a_row_with_and_without_recording(folder, capsys):
    require("timm")
    before = pf.torch.stats()
    flags = ["--json", "--scripts", "--batch-size", "1"]
    assert main(["bench", str(folder), *QUICK, *flags]) == 0
    rows = [(row["recipe"], row["name"]) for row in json.loads(capsys.readouterr().out)["results"]]
    scripts = ["crop", "randaugment", "moco", "dino", "opencv"]
    assert rows[1:] == [
        (f"script-{s}", who) for s in scripts for who in ("pinfeed-run", "dataloader")
    ]
    assert all(pf.torch.stats()[kind] > before[kind] for kind in ("recorded", "plain"))


@pytest.fixture
def run(folder, tmp_path, monkeypatch, capsys):
    """Runs the command on small copies, and returns what it printed."""
    monkeypatch.setattr(copies, "_SHARD_FILES", 20)
    monkeypatch.setattr(remote, "_MOST_SAMPLES", 100)
    monkeypatch.setattr(loader, "WINDOW", 16)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def run(*flags):
        assert main(["bench", str(folder), *QUICK, *flags]) == 0
        assert not list(tmp_path.glob("pinfeed-bench-*"))
        return capsys.readouterr().out

    return run


def test_every_source_has_a_row_unless_its_package_is_missing(run, monkeypatch):
    for package in ("torchvision", "pyarrow"):
        require(package)
    monkeypatch.setitem(sys.modules, "lmdb", None)
    report = json.loads(run("--json", "--sources"))
    results = report["results"]
    local = ["tar", "tfrecord", "arrow", "zip", "recordio", "sequence", "sequence-5ms"]
    local += ["parquet-hub", "parquet-snappy", "shards-local"]
    assert [(row["recipe"], row["name"]) for row in results] == [
        ("basic", "pinfeed"),
        *(("basic", f"pinfeed-{name}") for name in [*local, "shards-remote"]),
        ("cifar", "pinfeed-arrays"),
        ("cifar", "dataloader-pillow"),
    ]
    ours, theirs = results[-2:]
    assert theirs["pinfeed_ratio"] == pytest.approx(ours["images_per_s"] / theirs["images_per_s"])
    assert report["left_out"] == [
        {"name": "pinfeed-lmdb", "threads": 1, "reason": "lmdb is not installed"}
    ]
    rates = [row["images_per_s"] for row in results]
    assert [each["share"] for each in report["shares"][: len(local)]] == pytest.approx(
        [rate / rates[0] for rate in rates[1 : len(local) + 1]]
    )
    served = report["remote"]
    assert served["samples"] == 100
    assert 0.4 < served["epoch_bytes"] / served["dataset_bytes"] <= 1.1


def test_data_may_be_a_url_whose_secret_is_not_shown(folder, tmp_path, nginx, proxy, cache, capsys):
    (shard,) = copies.write_shards([(path, 0) for path in sorted(folder.glob("*/*"))], tmp_path)
    front = proxy(nginx)
    command = ["bench", front.url(shard) + "?token=hunter2", *QUICK]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["settings"]["data"], report["settings"]["files"]) == (front.url(shard), 10)
    smallest = min(path.stat().st_size for path in folder.glob("*/*"))
    assert front.sent > shard.stat().st_size + 10 * smallest
    assert main([*command, "--compare"]) == 2
    message = capsys.readouterr().err
    assert "--compare needs a local folder" in message and "hunter2" not in message


@pytest.mark.filterwarnings("ignore:.*BlockSampler")
@pytest.mark.parametrize("name", ["data.zip", "data.rec", "data.lmdb", "data.parquet"])
def test_data_may_be_in_another_format(folder, tmp_path, cache, monkeypatch, capsys, name):
    require("lmdb" if name == "data.lmdb" else "pyarrow")
    monkeypatch.setattr(loader, "WINDOW", 16)
    files = [(path, 0) for path in sorted(folder.glob("*/*"))]
    {
        "data.zip": lambda: copies.stored_zip(files, tmp_path),
        "data.rec": lambda: copies.record_io(files, tmp_path),
        "data.lmdb": lambda: copies.lmdb(files, tmp_path),
        "data.parquet": lambda: write_parquet(files, tmp_path / name, hub_style=False),
    }[name]()
    assert main(["bench", str(tmp_path / name), *QUICK, "--json", "--blocks"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["settings"]["files"] == len(files)
    assert [row["name"] for row in report["results"]] == ["pinfeed", "pinfeed-blocks"]


def test_a_peer_streams_from_the_same_server(run):
    require("webdataset")
    shutil.which("curl") or missing("the program curl")
    *_, table, summary = run("--source", "remote", "--against", "webdataset").split("\n\n")
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [(row[0], row[5]) for row in rows] == [
        ("pinfeed-shards-local", "pinfeed"),
        ("pinfeed-shards-remote", "pinfeed-shards-local"),
        ("webdataset-remote", "pinfeed-shards-remote"),
    ]
    assert "behind 50 ms" in summary


def test_bytes_that_came_before_the_clock_started_earn_no_share():
    def share(fetched):
        results = [
            {"name": name, "images_per_s": 100, "fetched_bytes_per_image": each}
            | {"recipe": "basic", "threads": 1}
            for name, each in [(remote.LOCAL, 0), (remote.REMOTE, fetched)]
        ]
        return shares.entries_of(results, {remote.REMOTE}, image_bytes=1000)[0]["share"]

    assert [share(600), share(1000), share(1200)] == pytest.approx([0.6, 1, 1])


def test_the_server_gives_ranges_late_and_counts_them(tmp_path):
    content = np.random.default_rng(0).bytes(3_000_000)
    (tmp_path / "served").mkdir()
    for path in (tmp_path / "served/a", tmp_path / "outside"):
        path.write_bytes(content)
    with (
        closing(Server(tmp_path / "served", 0.02)) as server,
        closing(HTTPConnection(server.endpoint.removeprefix("http://"))) as connection,
    ):

        def ask(part=None, method="GET", path="/a"):
            start = time.monotonic()
            connection.request(method, path, headers={"Range": f"bytes={part}"} if part else {})
            reply = connection.getresponse()
            assert time.monotonic() - start >= 0.02
            return reply.status, reply.getheader("Content-Range"), reply.read()

        assert ask() == (200, None, content)
        assert ask("2-5") == (206, "bytes 2-5/3000000", content[2:6])
        for tail in ("-3", "2999997-", "2999997-4000000"):
            assert ask(tail) == (206, "bytes 2999997-2999999/3000000", content[-3:])
        assert ask("3000000-") == (416, "bytes */3000000", b"")
        assert ask(method="HEAD") == (200, None, b"")
        assert [ask(path=path)[0] for path in ("/b", "/", "/../outside")] == [404] * 3
        assert server.sent() == len(content) + 4 + 3 * 3

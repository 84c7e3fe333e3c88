"""Other loaders in `pinfeed bench`, the distance from Pillow, and the chart."""

import itertools
import json
import multiprocessing
import sys
import tempfile
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from test_bench import QUICK, write_jpegs

import pinfeed as pf
from optional import require
from pinfeed._bench import distance, peers
from pinfeed._bench.contender import Feed
from pinfeed._cli import main

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def run(tmp_path, capsys):
    folder = write_jpegs(tmp_path / "images")

    def run(*flags):
        assert main(["bench", str(folder), *QUICK, *map(str, flags)]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in flags else printed

    return run


@pytest.fixture
def webdataset():
    require("webdataset")
    require("torchvision")
    from pinfeed._bench.peers import webdataset

    return webdataset


def test_a_peer_has_a_row_and_a_bar_and_leaves_nothing(run, webdataset, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    report = run("--against", "webdataset", "--json", "--chart", tmp_path / "chart.svg")
    ours, theirs = report["results"]
    assert theirs["name"] == "webdataset"
    assert theirs["rounds"][0]["images"] == 8 * theirs["rounds"][0]["batches"]
    assert theirs["levels_from_pillow"]["largest"] <= 2
    assert report["left_out"] == []
    assert multiprocessing.active_children() == []
    assert not list(tmp_path.glob("pinfeed-bench-*"))

    chart = ElementTree.parse(tmp_path / "chart.svg")
    words = {each.text for each in chart.iter(SVG + "text")}
    assert {ours["cpu"], "webdataset", f"{theirs['images_per_s']:,.0f}"} <= words
    widths = [
        float(chart.find(f"{SVG}rect[@class='{c}']").get("width")) for c in ("ours", "theirs")
    ]
    rates = np.array([ours["images_per_s"], theirs["images_per_s"]])
    assert widths == pytest.approx(rates / rates.max() * max(widths), abs=0.06)


def test_compare_lists_each_peer_that_is_not_installed(run, monkeypatch):
    require("torchvision")
    monkeypatch.setattr(peers, "PACKAGES", {"ffcv": "absent", "dali": "absent.too"})
    lines = run("--compare").splitlines()
    assert lines[-2:] == [f"{name} is left out: it is not installed" for name in ("ffcv", "dali")]


def test_a_peer_that_cannot_be_imported_is_listed(run, webdataset, monkeypatch):
    monkeypatch.setitem(sys.modules, webdataset.__name__, None)
    (entry,) = run("--against", "webdataset", "--json")["left_out"]
    assert "failed with ModuleNotFoundError" in entry["reason"]


def stand_in(error):
    """A black uint8 batch for the check of its pixels, and `error` in a round."""

    def batches(work):
        yield (np.zeros((work.batch_size, 224, 224, 3), np.uint8),)
        if error:
            raise error
        yield from itertools.repeat((range(work.batch_size),))

    return lambda work, shards, workers: Feed(batches(work), prefetch=0)


def test_a_row_says_what_its_batches_lack(run, webdataset, monkeypatch):
    monkeypatch.setattr(webdataset, "_open", stand_in(None))
    _, theirs = run("--against", "webdataset", "--json")["results"]
    assert theirs["note"].endswith("gives uint8, not float32; leaves channels last")
    assert theirs["levels_from_pillow"]["mean"] > 100


def test_a_failure_in_a_round_ends_only_its_row(run, webdataset, monkeypatch, tmp_path):
    monkeypatch.setattr(webdataset, "_open", stand_in(OSError("<b>&\n\x1b[2J")))
    flags = "--against", "webdataset,libjpeg-turbo", "--threads", "1,2", "--json"
    report = run(*flags, "--chart", tmp_path / "chart.svg")
    assert [row["name"] for row in report["results"]] == ["pinfeed", "libjpeg-turbo"] * 2
    ours, bare = report["results"][2:]
    assert bare["pinfeed_ratio"] == pytest.approx(ours["images_per_s"] / bare["images_per_s"])
    reason = r"it failed with OSError: <b>& \x1b[2J"
    assert [entry["reason"] for entry in report["left_out"]] == [reason] * 2
    chart = ElementTree.parse(tmp_path / "chart.svg").getroot()
    assert f"webdataset is left out: {reason}" in chart.itertext()


def test_ctrl_c_in_a_peer_ends_the_run(webdataset, monkeypatch, tmp_path):
    monkeypatch.setattr(webdataset, "_open", stand_in(KeyboardInterrupt()))
    assert main(["bench", str(write_jpegs(tmp_path)), *QUICK, "--against", "webdataset"]) == 130


def test_distance_is_in_levels_whatever_the_batchs_form(tmp_path):
    Image.new("RGB", (300, 50), (10, 100, 200)).save(tmp_path / "flat.png")
    paths = [tmp_path / "flat.png"] * 2
    levels = np.full((2, 224, 224, 3), (10, 100, 200), np.uint8)
    levels[0, :, :, 1] -= 6
    normalized = ((levels / 255 - pf.IMAGENET_MEAN) / pf.IMAGENET_STD).astype(np.float16)
    assert distance.from_pillow(levels, paths) == (1, 6)
    assert distance.from_pillow(normalized.transpose(0, 3, 1, 2), paths) == (1, 6)

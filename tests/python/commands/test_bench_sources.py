"""`pinfeed bench --sources`. No test depends on how fast anything is."""

import json
import sys
import tempfile

import numpy as np
import pytest
from test_bench import QUICK

import pinfeed as pf
from optional import require
from pinfeed._bench import copies
from pinfeed._cli import main
from rows import field


@pytest.mark.parametrize("copy", [copies.tar, copies.tfrecord, copies.arrow])
def test_a_copy_has_the_folders_samples(folder, tmp_path, monkeypatch, copy):
    require("pyarrow")
    monkeypatch.setattr(copies, "_SHARD_FILES", 4)
    original = pf.ImageFolder(folder)
    labels = [i * 100 for i in range(10)]
    source = copy(
        [(folder / n, i) for n, i in zip(field(original, "name"), labels, strict=True)], tmp_path
    )
    assert field(source, "label") == labels
    np.testing.assert_equal(field(source, "image"), field(original, "image"))


def test_every_source_has_a_row_unless_its_package_is_missing(
    folder, tmp_path, monkeypatch, capsys
):
    require("torchvision")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main(["bench", str(folder), *QUICK, "--json", "--sources"]) == 0
    report = json.loads(capsys.readouterr().out)
    results = report["results"]
    assert [(row["recipe"], row["name"]) for row in results] == [
        ("basic", "pinfeed"),
        ("basic", "pinfeed-tar"),
        ("basic", "pinfeed-tfrecord"),
        ("basic", "pinfeed-sequence"),
        ("basic", "pinfeed-sequence-5ms"),
        ("cifar", "pinfeed-arrays"),
        ("cifar", "dataloader-pillow"),
    ]
    ours, theirs = results[-2:]
    assert theirs["pinfeed_ratio"] == pytest.approx(ours["images_per_s"] / theirs["images_per_s"])
    assert report["left_out"] == [
        {"name": "pinfeed-arrow", "threads": 1, "reason": "pyarrow is not installed"}
    ]
    assert not list(tmp_path.glob("pinfeed-bench-*"))

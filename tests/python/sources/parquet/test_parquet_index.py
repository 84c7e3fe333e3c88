"""Parquet: the index in the cache and beside the files, and files that change."""

import os
import shutil

import pytest

import pinfeed as pf
from generated.parquet_files import expected, labelled, write_parquet
from generated.shard_files import read
from pinfeed._sources.parquet import source as parquet_source

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def files(tmp_path):
    (root := tmp_path / "files").mkdir()
    for i in range(2):
        write_parquet(root / f"{i}.parquet", labelled(range(i * 4, i * 4 + 4)), compression="none")
    return root


@pytest.fixture
def index(files, tmp_path):
    pf.Parquet(files)._publish_index(str(tmp_path / "index"))
    return tmp_path / "index"


def forbid_indexing(monkeypatch):
    monkeypatch.setattr(
        parquet_source, "index_sections", lambda *_: pytest.fail("it indexed the files")
    )


def test_the_index_is_made_once_and_again_after_a_change(files, monkeypatch):
    pf.Parquet(files)
    with monkeypatch.context() as patched:
        forbid_indexing(patched)
        assert read(pf.Parquet(files), "image", "label") == expected(range(8))
    write_parquet(files / "1.parquet", labelled([9]))
    assert read(pf.Parquet(files), "image", "label") == expected([0, 1, 2, 3, 9])


def test_without_a_cache_the_index_stays_in_memory(files, monkeypatch):
    monkeypatch.setenv("PINFEED_CACHE", str(files / "0.parquet" / "cache"))
    assert read(pf.Parquet(files), "image", "label") == expected(range(8))


def test_a_published_index_holds_wherever_the_files_lie(files, index, tmp_path, monkeypatch):
    moved = shutil.copytree(files, tmp_path / "moved")
    forbid_indexing(monkeypatch)
    assert read(pf.Parquet(moved, index=index), "image", "label") == expected(range(8))


def test_a_published_index_is_only_for_its_files_and_columns(files, index):
    with pytest.raises(pf.SourceError, match=r"stale.*2 file"):
        pf.Parquet(files / "0.parquet", index=index)
    with pytest.raises(pf.SourceError, match=r"stale.*1.parquet"):
        pf.Parquet([files / "1.parquet", files / "0.parquet"], index=index)
    with pytest.raises(pf.SourceError, match="label='label'"):
        pf.Parquet(files, index=index, label=None)
    index.write_bytes(index.read_bytes()[:-1])
    with pytest.raises(pf.SourceError, match="not a whole index"):
        pf.Parquet(files, index=index)


def test_a_published_index_is_stale_if_only_labels_have_changed(files, index):
    size = (files / "0.parquet").stat().st_size
    relabelled = labelled(range(4)) | {"label": [0, 2, 1, 3]}
    assert write_parquet(files / "0.parquet", relabelled, compression="none").stat().st_size == size
    with pytest.raises(pf.SourceError, match=r"stale.*other labels"):
        read(pf.Parquet(files, index=index), "label")


def test_an_open_file_may_be_touched_but_not_rewritten(files):
    source = pf.Parquet(files)
    os.utime(files / "0.parquet", (1, 1))
    assert read(source, "image", "label") == expected(range(8))
    write_parquet(files / "0.parquet", labelled(range(10, 14)), compression="none")
    with pytest.raises(pf.SampleError, match=r"0.parquet was changed"):
        read(source, "image", "label")

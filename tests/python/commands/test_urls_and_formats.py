"""`check`, `preview` and `index` tell a dataset's format by its names, on a disk or at a URL."""

import gzip
import json
import shutil

import pytest
from PIL import Image

import pinfeed as pf
from generated.shard_files import jpeg, write_tar
from optional import require
from pinfeed._bench.parquet_copies import write_parquet
from pinfeed._bench.record_copies import write_lmdb, write_record_io
from pinfeed._cli import main

pytestmark = pytest.mark.usefixtures("cache")
LABELS = [0, 0, 0, 1, 1]
AT_ANY_URL = ["pets.zip", "pets.zip/.", "pets/list.csv", "tar/0.tar", "rec/a.rec", "pq/a.parquet"]
FOLDERS_AND_PATTERNS = ["pets", "tar", "rec/", "pq", "tar/*", "pq/*.parquet"]


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """One dataset in every format."""
    require("pyarrow")
    require("lmdb")
    root = tmp_path_factory.mktemp("copies")
    files = [(root / "pets" / str(label) / f"{i}.jpg", label) for i, label in enumerate(LABELS)]
    members = {}
    for i, (path, label) in enumerate(files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(i))
        members |= {f"{i}.jpg": jpeg(i), f"{i}.cls": b"%d" % label, f"{i}.kind": b"1"}
    shutil.make_archive(root / "pets", "zip", root / "pets")
    (root / "pets/list.csv").write_text("".join(f"{n}/{path.name},{n}\n" for path, n in files))
    for folder in "tar", "rec", "pq":
        (root / folder).mkdir()
    write_tar(root / "tar/0.tar", members)
    write_record_io(files, root / "rec/a.rec")
    write_parquet(files, root / "pq/a.parquet", hub_style=True)
    write_lmdb(files, root / "db")
    return root


def class_counts(capsys, *arguments):
    assert main(["check", "--json", *map(str, arguments)]) == 0
    return [row["count"] for row in json.loads(capsys.readouterr().out)["classes"]]


def test_check_reads_each_format_from_a_disk(copies, capsys):
    for name in [*AT_ANY_URL, *FOLDERS_AND_PATTERNS, "db", "db/data.mdb"]:
        assert class_counts(capsys, f"{copies}/{name}") == [3, 2], name


def test_check_knows_the_sources_other_extensions(copies, tmp_path, capsys):
    shutil.copy(copies / "pq/a.parquet", tmp_path / "a.pq")
    (tmp_path / "a.rec.gz").write_bytes(gzip.compress((copies / "rec/a.rec").read_bytes()))
    for name in "a.pq", "a.rec.gz":
        assert class_counts(capsys, tmp_path / name) == [3, 2], name


def test_an_index_serves_shards_that_are_named_for_their_class(copies, tmp_path):
    shards, index = str(copies / "tar"), str(tmp_path / "index")
    assert main(["index", shards, "--label-from", "shard", "-o", index]) == 0
    assert pf.WebDataset(shards, label_from="shard", index=index).classes == ["0"]


def test_check_reads_each_format_from_a_web_server(copies, nginx, capsys):
    for name in AT_ANY_URL:
        assert class_counts(capsys, f"{nginx.url(copies)}/{name}?token=a.b") == [3, 2], name


def test_check_reads_each_format_from_a_bucket(copies, bucket, capsys):
    root = bucket.put_folder(copies)
    for name in [*AT_ANY_URL, *FOLDERS_AND_PATTERNS]:
        assert class_counts(capsys, root + name) == [3, 2], name


def test_preview_takes_a_url_and_a_header(copies, nginx, proxy, tmp_path):
    front, sheets = proxy(nginx), [tmp_path / "local.png", tmp_path / "remote.png"]
    for data, sheet in zip(
        [copies / "rec/a.rec", front.url(copies / "rec/a.rec")], sheets, strict=True
    ):
        assert main(["preview", str(data), "--header", "X-Token: 12", "-o", str(sheet)]) == 0
    assert Image.open(sheets[0]).size == Image.open(sheets[1]).size
    assert {request.headers["x-token"] for request in front.requests} == {"12"}


@pytest.mark.parametrize("name", ["tar", "rec", "pq"])
def test_check_uses_what_index_wrote(copies, tmp_path, capsys, name):
    assert main(["index", str(copies / name), "-o", str(tmp_path / "index")]) == 0
    assert "5 samples" in capsys.readouterr().out
    assert class_counts(capsys, copies / name, "--index", tmp_path / "index") == [3, 2]


def test_an_index_is_for_the_options_that_made_it(copies, tmp_path, capsys):
    index, options = tmp_path / "index", ["--label", "kind", "--classes", "cat", "dog"]
    assert main(["index", str(copies / "tar"), "-o", str(index), *options]) == 0
    source = pf.WebDataset(copies / "tar", label="kind", classes=["cat", "dog"], index=index)
    assert source.labels == [1] * 5
    with pytest.raises(pf.SourceError, match="other options"):
        pf.WebDataset(copies / "tar", index=index)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "pets", "-o", "index"], "names no tar"),
        (["index", "tar", "-o", "s3://bucket/index"], "a local file"),
        (["index", "tar", "-o", "nowhere/index"], "no such folder"),
        (["check", "pets", "--image", "jpg"], "--image does not apply to ImageFolder"),
        (["check", "tar", "--header", "secret"], "a colon"),
    ],
)
def test_wrong_arguments_are_named(copies, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(copies)
    assert main(arguments) == 2
    assert message in capsys.readouterr().err

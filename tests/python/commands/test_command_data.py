"""What the commands take as DATA."""

import json
import tarfile

import pytest

import pinfeed as pf
from pinfeed._cli import main
from pinfeed._commands.source import open_source


def test_each_kind_is_told_by_its_name(folder, tmp_path):
    files = sorted(folder.glob("*/*.jpg"))
    (tmp_path / "shards").mkdir()
    for number in range(2):
        with tarfile.open(tmp_path / "shards" / f"{number}.tar", "w") as shard:
            for file in files[number::2]:
                shard.add(file, file.name)
    (tmp_path / "list.csv").write_text("path,label\n" + "".join(f"{file},1\n" for file in files))
    for data, kind in [
        (folder, pf.ImageFolder),
        (tmp_path / "shards", pf.WebDataset),
        (tmp_path / "shards" / "{0..1}.tar", pf.WebDataset),
        (tmp_path / "shards" / "*", pf.WebDataset),
        (tmp_path / "list.csv", pf.FileList),
    ]:
        source = open_source(data)
        assert (type(source), len(source)) == (kind, len(files))
    with pytest.raises(pf.SourceError, match="absent"):
        open_source(tmp_path / "absent")


def test_one_image_is_a_dataset(folder, capsys):
    assert main(["check", str(next(folder.glob("*/*.jpg"))), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["formats"] == {"JPEG": 1}


@pytest.mark.parametrize(("other", "are_splits"), [("val", True), ("bus", False)])
def test_splits_that_are_read_as_classes_are_pointed_out(
    folder, tmp_path, capsys, other, are_splits
):
    for name in "train", other:
        (tmp_path / name).symlink_to(folder / "class0")
    assert main(["check", str(tmp_path)]) == 0
    assert ("look like splits" in capsys.readouterr().err) == are_splits


def test_a_flag_cannot_be_abbreviated(folder, capsys):
    with pytest.raises(SystemExit):
        main(["check", str(folder), "--js"])
    assert "unrecognized arguments: --js" in capsys.readouterr().err


def test_records_are_told_by_their_names(shared_data):
    assert isinstance(open_source(shared_data / "formats" / "tfrecord"), pf.TFRecord)

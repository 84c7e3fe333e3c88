import os
import pickle

import pytest
import torchvision

import pinfeed as pf
from comparisons.rows import field
from generated.pictures import write_noise


def plant(root, *names):
    for name in names:
        write_noise(root / name)


def listing(root, **options):
    """Each sample's path within root, and its label."""
    source = pf.ImageFolder(root, **options)
    [(names, labels)] = pf.Loader(source, batch_size=len(source), fields=["name", "label"])
    assert list(source.labels) == labels.tolist()
    paths = [str((root / name).relative_to(root)) for name in names]
    return list(zip(paths, labels.tolist(), strict=True))


def test_order_and_labels_are_torchvisions(tmp_path):
    root = tmp_path / "root"
    plant(root, "b/10.jpg", "b/9.JPG", "b/Z.jpeg", "b/a.JPEG", "B/x.jpg", "é/ü.jpg", "a b/x.jpg")
    # Sorting whole paths, or folders part by part, puts these in other orders.
    plant(
        root, "a/z.jpg", "a/s/1.jpg", "a/s/t/1.jpg", "a/s-t/1.jpg", "a/s.t/1.jpg", "a/d.jpg/1.jpg"
    )
    plant(tmp_path, "root/stray.jpg", "elsewhere/1.jpg")
    (root / "a" / "notes.txt").write_text("not an image")
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "b" / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "b" / "link.jpg").symlink_to(root / "stray.jpg")

    theirs = torchvision.datasets.ImageFolder(root)
    assert list(pf.ImageFolder(root).classes) == theirs.classes
    assert listing(root) == [(os.path.relpath(path, root), label) for path, label in theirs.samples]


def test_hidden_files_and_folders_are_skipped(tmp_path):
    root = tmp_path / ".cache"
    plant(root, "a/1.jpg", "a/._1.jpg", "a/.thumbs/1.jpg", ".checkpoints/1.jpg", "b/1.jpg")
    assert listing(root) == [("a/1.jpg", 0), ("b/1.jpg", 1)]


def test_link_loops_are_skipped(tmp_path):
    plant(tmp_path, "a/1.jpg", "a/deep/2.jpg", "b/3.jpg")
    (tmp_path / "a" / "deep" / "up").symlink_to(tmp_path / "a")
    (tmp_path / "b" / "root").symlink_to(tmp_path)
    (tmp_path / "b" / "self").symlink_to("self")
    assert listing(tmp_path) == [("a/1.jpg", 0), ("a/deep/2.jpg", 0), ("b/3.jpg", 1)]


def test_a_flat_folder_is_unlabelled(tmp_path):
    plant(tmp_path, "1.jpg", "2.jpg")
    source = pf.ImageFolder(tmp_path)
    assert (len(source), source.labels, source.classes) == (2, None, None)
    [batch] = pf.Loader(source, batch_size=2, as_dict=True)
    assert list(batch) == ["image"]
    with pytest.raises(ValueError, match="label"):
        pf.Loader(source, batch_size=2, fields=["image", "label"])


def test_classes_make_splits_agree(tmp_path):
    plant(tmp_path, "cat/1.jpg", "dog/1.jpg")
    classes = ["dog", "bird", "cat"]
    assert sorted(listing(tmp_path, classes=classes)) == [("cat/1.jpg", 2), ("dog/1.jpg", 0)]
    assert list(pf.ImageFolder(tmp_path, classes=classes).classes) == classes
    with pytest.raises((pf.SourceError, ValueError), match="cat"):
        pf.ImageFolder(tmp_path, classes=["dog"])


def test_a_name_that_is_not_utf8_comes_back_as_python_spells_it(tmp_path):
    name = os.fsdecode(b"caf\xe9/\xff.jpg")
    plant(tmp_path, name)
    assert listing(tmp_path) == [(name, 0)]
    assert list(pf.ImageFolder(tmp_path).classes) == [os.path.dirname(name)]
    (tmp_path / name).write_bytes(b"junk")
    with pytest.raises(pf.SampleError) as caught:
        list(pf.Loader(pf.ImageFolder(tmp_path), batch_size=1))
    assert caught.value.name.endswith(name)


def test_a_relative_root_survives_a_change_of_directory(tmp_path, monkeypatch):
    plant(tmp_path, "data/a/1.jpg")
    monkeypatch.chdir(tmp_path)
    source = pf.ImageFolder("data")
    monkeypatch.chdir("data")
    assert len(list(pf.Loader(source, batch_size=1))) == 1


@pytest.mark.parametrize("name", ["missing", "empty", "no_images", "a_file.jpg"])
def test_a_root_without_images_is_named(tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "no_images" / "class").mkdir(parents=True)
    plant(tmp_path, "a_file.jpg")
    with pytest.raises(pf.SourceError, match=str(tmp_path / name)):
        pf.ImageFolder(tmp_path / name)


def test_what_a_zip_from_macos_leaves_is_no_class(tmp_path):
    for name in ["cat/1.jpg", "__MACOSX/cat/._1.jpg"]:
        write_noise(tmp_path / name, 8, 8)
    source = pf.ImageFolder(tmp_path)
    assert (source.classes, source.labels) == (["cat"], [0])


def test_extensions_replace_the_usual_ones(tmp_path):
    for name in ["cat/1.jpg", "cat/2.HEIC", "cat/3.seg.png", "dog/4.png", "dog/5.txt", "dog/heic"]:
        write_noise(tmp_path / name, 8, 8)
    with pytest.warns(UserWarning, match=r"2 file\(s\) .*\(\.jpg, \.png\)") as warned:
        source = pf.ImageFolder(tmp_path, extensions=["Heic", ".seg.png"])
    assert len(warned) == 1
    assert field(source, "name") == [f"{tmp_path}/cat/{name}" for name in ("2.HEIC", "3.seg.png")]
    with pytest.warns(UserWarning, match=r"1 file\(s\) .*\(\.heic\).*extensions="):
        assert len(pf.ImageFolder(tmp_path)) == 3


@pytest.mark.parametrize("extensions", [[], [""], ["*.jpg"], "jpg,png"])
def test_extensions_that_no_file_has_are_refused(folder, extensions):
    with pytest.raises(ValueError, match="extensions must"):
        pf.ImageFolder(folder, extensions=extensions)


def test_pickling_a_source_says_what_to_do_instead(folder):
    with pytest.raises(TypeError, match="open it in each process"):
        pickle.dumps(pf.ImageFolder(folder))


def test_a_stray_folder_that_hides_most_images_is_reported(tmp_path, capfd):
    plant(tmp_path, "0.jpg", "extra/t.jpg")
    assert (len(pf.ImageFolder(tmp_path)), capfd.readouterr().err) == (1, "")
    plant(tmp_path, "1.jpg")
    assert len(pf.ImageFolder(tmp_path)) == 1
    assert "2 images in" in capfd.readouterr().err

import io
import traceback

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from comparisons.rows import field
from generated.pictures import pillow
from optional import require

DOT = np.zeros((1, 1), np.uint8)


class Items:
    def __init__(self, get, size=4):
        self.get, self.size = get, size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.get(index)


def failing(error, at=2):
    def get(index):
        if index == at:
            raise error
        return DOT, index

    return pf.FromSequence(Items(get))


def test_bytes_arrays_and_pil_images_give_the_same_pixels(folder):
    path = folder / "class0" / "1.jpg"
    data, pixels = path.read_bytes(), np.array(pillow(path))
    planar = require("torch").from_numpy(pixels.transpose(2, 0, 1).copy())
    images = [data, bytearray(data), memoryview(data), np.frombuffer(data, np.uint8), pixels]
    images += [planar.permute(1, 2, 0), Image.open(io.BytesIO(data))]
    source = pf.FromSequence(images)
    np.testing.assert_array_equal(field(source, "image"), [pixels] * len(images))
    assert (source.labels, source.classes) == (None, None)
    assert len(next(iter(pf.Loader(source, batch_size=2)))) == 1


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGBA", "CMYK"])
def test_a_pil_image_is_converted_as_pillow_does(folder, mode):
    image = pillow(folder / "class0" / "1.jpg").convert(mode)
    np.testing.assert_array_equal(field(pf.FromSequence([image]), "image")[0], image.convert("RGB"))


def test_sixteen_bit_gray_is_scaled():
    image = Image.fromarray(np.array([[0, 128 * 257, 65535]], np.uint16))
    assert field(pf.FromSequence([image]), "image")[0][0, :, 0].tolist() == [0, 128, 255]


def test_a_torchvision_dataset_reads_like_its_folder(folder):
    source = pf.FromSequence(require("torchvision.datasets").ImageFolder(folder))
    for name in "image", "label":
        np.testing.assert_equal(field(source, name), field(pf.ImageFolder(folder), name))


@pytest.mark.parametrize(
    ("label", "delivered"),
    [(3, 3), (np.uint8(3), 3), (True, 1), (2.0, 2.0), ("é", "é"), ([1, 0], [1.0, 0.0]), ([], [])],
)
def test_labels_keep_their_kind(label, delivered):
    assert repr(field(pf.FromSequence([(DOT, label)]), "label")) == repr([delivered])


def test_classes_turn_names_into_ids():
    source = pf.FromSequence([(DOT, "a"), (DOT, "b")], classes=["b", "a"])
    assert (source.classes, field(source, "label")) == (["b", "a"], [1, 0])
    with pytest.raises(pf.SourceError, match="item 1 has the class 'b'"):
        field(pf.FromSequence([(DOT, "a"), (DOT, "b")], classes=["a"]), "label")


@pytest.mark.parametrize("at", [0, 2])
def test_a_sample_error_is_a_bad_sample(at):
    source = failing(pf.SampleError("smudged"), at)
    with pytest.raises(pf.SampleError) as caught:
        field(source, "label")
    assert (caught.value.index, caught.value.reason) == (at, "smudged")


def test_missing_parts_and_damaged_images_are_bad_samples(folder):
    cut = Image.open(io.BytesIO((folder / "class0" / "1.jpg").read_bytes()[:900]))
    for item, words in [((cut, 0), "truncated"), ((None, 0), "None"), (DOT, "no 'label'")]:
        with pytest.raises(pf.SampleError, match=words):
            field(pf.FromSequence([(DOT, 0), item]), "label")


def test_other_exceptions_reach_the_loop_as_they_are_in_their_turn():
    error = KeyError("lost")
    batches = iter(pf.Loader(failing(error), batch_size=1))
    assert [next(batches)[1].item() for _ in range(2)] == [0, 1]
    with pytest.raises(KeyError) as caught:
        next(batches)
    assert caught.value is error
    assert traceback.extract_tb(caught.tb)[-1].name == "get"
    assert next(batches)[1].item() == 3


def test_stop_iteration_does_not_end_the_epoch_in_silence():
    with pytest.raises(RuntimeError, match="item 2 raised StopIteration"):
        field(failing(StopIteration()), "label")


@pytest.mark.parametrize(
    ("items", "error", "words"),
    [
        (iter([DOT]), TypeError, "len and indexing"),
        ([(DOT, 0, 0)], TypeError, "has 3 parts"),
        ([("a.jpg", 0)], TypeError, "FileList reads paths"),
        ([{"img": DOT}], TypeError, "must have 'image'"),
        ([np.zeros((3, 8, 8), np.uint8)], ValueError, r"CHW, pass .transpose\(1, 2, 0\)"),
        ([np.zeros((8, 8, 3))], TypeError, "not float64"),
        ([(DOT, {})], TypeError, "label of item 0"),
    ],
)
def test_wrong_items_are_refused_at_construction(items, error, words):
    with pytest.raises(error, match=words):
        pf.FromSequence(items)


def test_an_id_beyond_the_classes_given_is_a_bad_sample():
    source = pf.FromSequence([(np.zeros((4, 4), np.uint8), 2)], classes=["a", "b"])
    with pytest.raises(pf.SampleError, match="label 2 is not among the 2 classes"):
        list(pf.Loader(source, batch_size=1))

import gc
import weakref

import numpy as np
import pytest

import pinfeed as pf
from comparisons.rows import field


def dots(labels, **options):
    return pf.Arrays(np.zeros((len(labels), 1, 1), np.uint8), labels, **options)


@pytest.mark.parametrize("indices", [[9, 0, 9, 4], np.array([5, 1], np.uint8), range(2, 9, 3)])
def test_a_subset_has_the_chosen_samples_under_its_own_indices(folder, indices):
    whole = pf.ImageFolder(folder)
    part = pf.Subset(whole, indices)
    for name in "image", "label", "name":
        every = field(whole, name)
        np.testing.assert_equal(field(part, name), [every[i] for i in indices])
    assert field(part, "index") == list(range(len(indices)))
    assert (part.labels, part.classes) == ([i // 4 for i in indices], whole.classes)


@pytest.mark.parametrize(
    ("indices", "error", "words"),
    [
        ([0, 2], ValueError, r"indices\[1\] is 2, but the source has 2"),
        ([-1], ValueError, "negative"),
        ([True, False], TypeError, "flatnonzero"),
        ([0.0], TypeError, "integers"),
        (1, TypeError, "integers"),
    ],
)
def test_wrong_indices_are_refused(indices, error, words):
    with pytest.raises(error, match=words):
        pf.Subset(dots([0, 1]), indices)


def test_concat_matches_classes_by_name(folder):
    parts = [dots(["zebra", "class1"]), pf.Subset(dots(["ant"]), []), pf.ImageFolder(folder)]
    joined = pf.Concat(parts)
    assert joined.classes == ["ant", "class0", "class1", "class2", "zebra"]
    assert joined.labels == field(joined, "label") == [4, 2] + [1 + i // 4 for i in range(10)]
    assert field(joined, "index") == list(range(12))
    np.testing.assert_equal(field(joined, "image")[2:], field(parts[2], "image"))


def test_concat_keeps_an_order_that_is_shared_or_given():
    ba = dots(["a", "b"], classes=["b", "a"])
    assert pf.Concat([ba, ba]).labels == [1, 0, 1, 0]
    assert pf.Concat([dots([7]), dots([3])]).labels == [7, 3]
    assert pf.Concat([ba, dots([0])], classes=["c", "a", "b"]).labels == [1, 2, 0]


def test_concat_refuses_what_cannot_agree():
    with pytest.raises(ValueError, match="source 1 has class names and source 0 has none"):
        pf.Concat([dots([0]), dots(["a"])])
    with pytest.raises(ValueError, match="source 0 has labels and source 1 has none"):
        pf.Concat([dots([0]), pf.Arrays(np.zeros((1, 1, 1), np.uint8))])
    with pytest.raises(pf.SourceError, match="source 1: the class 'b' is not among"):
        pf.Concat([dots(["a"]), dots(["b"])], classes=["a"])
    with pytest.raises(pf.SourceError, match="cannot be renumbered"):
        field(pf.Concat([dots([[1.0]], classes=["b"]), dots([[1.0]], classes=["a"])]), "label")
    with pytest.raises(ValueError, match="no sources"):
        pf.Concat([])
    with pytest.raises(TypeError, match=r"sources\[1\] must be a pinfeed source"):
        pf.Concat([dots([0]), "folder"])
    with pytest.raises(TypeError, match="list of pinfeed sources"):
        pf.Concat(dots([0]))


def test_a_bad_sample_has_the_outer_index_and_the_inner_name():
    inner = pf.FromSequence([(np.zeros((1, 1), np.uint8), 0)] * 3 + [(b"", 0)])
    with pytest.raises(pf.SampleError) as caught:
        field(pf.Concat([dots([0]), pf.Subset(inner, [3])]), "image")
    assert (caught.value.index, caught.value.name) == (1, "3")


def test_wrapped_sources_live_as_long_as_the_wrapper():
    inner = pf.FromSequence([(np.zeros((1, 1), np.uint8), 5)])
    alive, outer = weakref.ref(inner), pf.Concat(pf.Subset(inner, [0]) for _ in range(2))
    inner = None
    gc.collect()
    assert field(outer, "label") == [5, 5]
    del outer
    assert alive() is None


def test_whole_labels_become_floats_beside_floats():
    joined = pf.Concat([dots([1.5, 2.0]), dots([3, 2])])
    for size in 2, 4:
        batches = [labels for _, labels in pf.Loader(joined, batch_size=size)]
        assert {labels.dtype.name for labels in batches} == {"float32"}
        assert np.concatenate(batches).tolist() == [1.5, 2, 3, 2]


def test_labels_that_cannot_share_a_batch_are_refused_at_once():
    with pytest.raises(ValueError, match="a vector of 2 in one source and a vector of 3"):
        pf.Concat([dots(np.eye(2)), dots(np.eye(3))])


def test_every_fold_mixes_over_the_classes_of_the_whole():
    whole = dots([0, 1, 2, 3])
    low = pf.Subset(whole, [0, 1])
    for fold in low, pf.Concat([low, dots([0, 0])]):
        _, labels = next(iter(pf.Loader(fold, [pf.MixUp()], batch_size=2)))
        assert labels.shape == (2, 4)

"""Views, and the printed form of a graph."""

import numpy as np
import pytest
import torch

import pinfeed as pf

VIEWS = {
    "large": pf.Views([pf.RandomResizedCrop(24)], 2),
    "plain": [pf.CenterCrop(5)],
    "small": pf.Views([pf.RandomResizedCrop(8), pf.Grayscale()], 3),
}


def first(folder, transforms=VIEWS, **options):
    with pf.Loader(pf.ImageFolder(folder), transforms, batch_size=4, **options) as loader:
        return next(iter(loader))


def test_views_are_one_field_that_is_a_list(folder, device):
    large, plain, small, labels = first(folder, device=device, framework="torch")
    assert isinstance(large, list)
    assert [view.shape for view in large] == [torch.Size([4, 3, 24, 24])] * 2
    assert [view.shape for view in small] == [torch.Size([4, 1, 8, 8])] * 3
    assert (plain.shape, labels.tolist()) == ((4, 3, 5, 5), [0, 0, 0, 0])


def test_views_draw_as_separate_entries_would(folder):
    chain = [pf.RandomResizedCrop(16), pf.ColorJitter(0.4)]
    views, _ = first(folder, {"views": pf.Views(iter(chain), 3)})
    np.testing.assert_array_equal(views, first(folder, dict.fromkeys("abc", chain))[:3])
    assert len({image.tobytes() for view in views for image in view}) == 12


def test_one_view_is_still_a_list(folder):
    views, _ = first(folder, {"only": pf.Views([pf.CenterCrop(5)], 1)})
    assert isinstance(views, list)
    assert len(views) == 1


def test_fields_choose_and_order_views(folder):
    everything = first(folder, as_dict=True)
    assert list(everything) == ["large", "plain", "small", "label"]
    chosen = first(folder, fields=["name", "small", "index"], as_dict=True)
    assert list(chosen) == ["name", "small", "index"]
    assert chosen["name"] == [f"{folder}/class0/{i}.jpg" for i in range(4)]
    np.testing.assert_array_equal(chosen["small"], everything["small"])


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: {"a": pf.Views([], 0)}, ValueError, "Views: n"),
        (lambda: {"a": pf.Views([], 2.0)}, TypeError, "Views: n"),
        (lambda: {"a": pf.Views([print], 2)}, TypeError, "Views: ops"),
        (lambda: {"label": pf.Views([], 2)}, ValueError, "'label'"),
        (lambda: pf.Views([], 2), TypeError, "Views must be a value in a dict"),
        (lambda: [pf.Views([], 2)], TypeError, "Views must be a value in a dict"),
    ],
)
def test_wrong_views_are_refused(folder, make, error, words):
    with pytest.raises(error, match=words):
        first(folder, make())


def test_a_loader_prints_its_views_and_operators(folder, device):
    with pf.Loader(pf.ImageFolder(folder), VIEWS, batch_size=4, device=device) as loader:
        for word in [*VIEWS, "RandomResizedCrop", "CenterCrop", "Grayscale"]:
            assert word in str(loader)

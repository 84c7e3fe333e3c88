"""Files and shards that are deleted or shortened in the middle of an epoch."""

import os

import numpy as np
import pytest

import pinfeed as pf
from generated.shard_files import example, jpeg, labelled, pixels, write_records, write_tar

COUNT = 60


def as_files(root):
    paths = [root / f"{i}.jpg" for i in range(COUNT)]
    for i, path in enumerate(paths):
        path.write_bytes(jpeg(i))
    return pf.FileList(paths, range(COUNT)), paths[-10:]


def as_tars(root):
    paths = [write_tar(root / f"{i}.tar", labelled(range(i, i + 10))) for i in range(0, COUNT, 10)]
    return pf.WebDataset(paths), paths[-1:]


def as_records(root):
    records = [example({"image/encoded": jpeg(i), "image/class/label": i}) for i in range(COUNT)]
    paths = [write_records(root / f"{i}.rec", records[i : i + 10]) for i in range(0, COUNT, 10)]
    return pf.TFRecord(paths), paths[-1:]


def shorten(path):
    os.truncate(path, 300)


@pytest.mark.filterwarnings("ignore:.*it is replaced")
@pytest.mark.parametrize("harm", [os.remove, shorten])
@pytest.mark.parametrize("store", [as_files, as_tars, as_records])
def test_what_is_gone_is_reported_and_the_rest_is_right(tmp_path, cache, device, store, harm):
    source, last_ten = store(tmp_path)
    options = {"fields": ["image", "label", "valid"], "layout": "nhwc", "on_error": "replace"}
    delivered = []
    with pf.Loader(source, [pf.CenterCrop(8)], batch_size=4, device=device, **options) as loader:
        for step, (images, labels, valid) in enumerate(loader):
            for path in last_ten if step == 0 else []:  # which prefetching has not reached
                harm(path)
            assert np.array_equal(images, [pixels(jpeg(label)) for label in labels])
            delivered += labels[valid].tolist()
        reported = sorted(bad.index for bad in loader.errors)
    assert delivered + reported == list(range(COUNT))
    # A deleted shard can still be read through a descriptor that was open.
    assert len(reported) in ([0, 10] if harm is os.remove and store is not as_files else [10])

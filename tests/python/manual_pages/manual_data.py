"""The datasets that the manual's examples name, a few images each."""

import json

import numpy as np

from generated.pictures import write_noise
from generated.shard_files import example, jpeg, labelled, write_records, write_tar
from generated.target_files import HEIGHT, WIDTH, png, write_files
from optional import require
from pinfeed._bench.record_copies import write_lmdb, write_record_io


def write_datasets(root):
    for folder in ["imagenet/train", "imagenet/val"]:
        for i in range(4):
            write_noise(root / folder / ["cat", "dog"][i % 2] / f"{i}.jpg", 40 + i, 50 - i)
    write_listings(root)
    write_shards(root)
    write_databases(root)
    write_tables(root)
    write_scenes(root)
    np.save(root / "images.npy", np.zeros((4, 8, 8, 3), np.uint8))
    np.save(root / "labels.npy", np.arange(4))


def write_listings(root):
    for name in ["007", "008"]:
        write_noise(root / "train" / f"{name}.jpg")
    rows = [{"file_name": "007.jpg", "label": "cat"}, {"file_name": "008.jpg", "label": "dog"}]
    (root / "train/metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (root / "train.txt").write_text("007.jpg 0\n008.jpg 1\n")
    (root / "ids.csv").write_text("id,label\n007,cat\n008,dog\n")
    (root / "leaves.csv").write_text("path,rust,scab\ntrain/007.jpg,0,1\ntrain/008.jpg,1,1\n")


def write_shards(root):
    for folder in ["shards", "cc3m", "records"]:
        (root / folder).mkdir()
    for i in range(4):
        write_tar(root / f"shards/train-{i:03}.tar", labelled([i]))
    write_tar(root / "cc3m/0.tar", {"0.jpg": jpeg(0), "0.txt": b"a cat", "0.json": b"{}"})
    record = example({"image/encoded": jpeg(0), "image/class/label": 1})
    write_records(root / "records/train-00000-of-00001", [record])


def write_databases(root):
    require("lmdb")
    files = [(root / "imagenet/train/cat/0.jpg", 0), (root / "imagenet/train/dog/1.jpg", 1)]
    (root / "faces").mkdir()
    write_record_io(files, root / "faces/train.rec")
    write_lmdb(files, root / "ilsvrc12_train_lmdb")


def write_scenes(root):
    instances = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [2, 2, 9, 9]}],
    }
    files = {"images/a.png": 9, "masks/a_gt.png": 1, "x2/a.png": png(9, (2 * HEIGHT, 2 * WIDTH))}
    files |= {"labels/a.txt": "0 0.5 0.5 0.5 0.5", "instances.json": instances}
    write_files(root / "scenes", files)


def write_tables(root):
    datasets = require("datasets")
    food = datasets.Dataset.from_dict({"image": [jpeg(0), jpeg(1)], "label": [0, 1]})
    datasets.DatasetDict(train=food).save_to_disk(root / "food101")
    birds = datasets.Dataset.from_dict({"jpg": [jpeg(0), jpeg(1)], "species": ["jay", "owl"]})
    birds.to_parquet(root / "birds.parquet")
    food.to_parquet(root / "food101/train-00000-of-00001.parquet")

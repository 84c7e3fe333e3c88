"""Parquet files behind URLs."""

import pytest

import pinfeed as pf
from generated.parquet_files import PLAIN_PAGES, expected, incompressible, write_parquet
from generated.shard_files import jpeg, read
from optional import require

pytestmark = pytest.mark.usefixtures("cache")

COUNT = 256
LAYOUTS = {
    "pages": {**PLAIN_PAGES, "compression": "none", "write_page_index": True},
    "row groups": {"row_group_size": 8},
}


@pytest.fixture(params=LAYOUTS.values(), ids=LAYOUTS)
def files(request, tmp_path):
    halves = range(COUNT // 2), range(COUNT // 2, COUNT)
    return [
        write_parquet(tmp_path / f"{i}.parquet", incompressible(half, 20_000), **request.param)
        for i, half in enumerate(halves)
    ]


def test_an_epoch_equals_the_local_one_and_fetches_each_image_once(files, nginx, proxy):
    server, size = proxy(nginx), sum(file.stat().st_size for file in files)
    source = pf.Parquet(server.url(files[0].with_name("{0..1}.parquet")))
    assert server.sent < 0.1 * size
    server.clear()
    options = {"sampler": pf.BlockSampler(64), "seed": 1}
    rows = read(source, "image", "label", **options)
    assert rows == read(pf.Parquet(files), "image", "label", **options)
    assert sorted(rows, key=lambda row: row[1]) == expected(range(COUNT))
    assert 0.9 * size < server.sent < 1.1 * size


def test_an_index_and_a_checkpoint_from_local_files_hold_on_s3(files, bucket, tmp_path):
    local = pf.Parquet(files)
    local._publish_index(str(tmp_path / "index"))
    bucket.put_folder(tmp_path)
    remote = pf.Parquet(bucket.url("*.parquet"), index=bucket.url("index"))
    options = {"batch_size": 64, "shuffle": True, "fields": ["label"]}
    with pf.Loader(local, **options) as first, pf.Loader(remote, **options) as second:
        batches = iter(first)
        next(batches)
        second.load_state_dict(first.state_dict())
        rest = [labels.tolist() for (labels,) in batches]
        assert [labels.tolist() for (labels,) in second] == rest
    assert len(rest) == 3


def test_a_file_that_is_replaced_is_never_mixed_in(files, nginx):
    source = pf.Parquet([nginx.url(file) for file in files])
    write_parquet(files[1], incompressible(range(COUNT), 20_000))
    with pytest.raises(pf.SourceError, match=r"1.parquet"):
        read(source, "image")


@pytest.mark.parametrize("first_bytes", [None, jpeg(0)], ids=["only paths", "mixed"])
def test_the_storage_settings_reach_images_that_are_urls(first_bytes, nginx, proxy, tmp_path):
    server, images = proxy(nginx), []
    for i, content in enumerate([first_bytes, None]):
        (tmp_path / f"{i}.jpg").write_bytes(jpeg(i))
        images.append({"bytes": content, "path": server.url(tmp_path / f"{i}.jpg")})
    pa = require("pyarrow")
    column = pa.array(images, pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    path = write_parquet(tmp_path / "a.parquet", {"image": column, "label": [0, 1]})
    source = pf.Parquet(path, storage=pf.Storage(headers={"X-Team": "birds"}))
    assert read(source, "image", "label") == expected([0, 1])
    assert {request.headers.get("x-team") for request in server.requests} == {"birds"}

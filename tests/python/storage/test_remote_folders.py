"""ImageFolder, FileList and Arrow on real servers, against a local copy."""

import shutil
import unicodedata

import pytest
from PIL import Image

import pinfeed as pf
from comparisons.rows import field
from generated.folders import (
    IMAGES,
    assert_same_dataset,
    delivered,
    loader_of,
    write_dataset,
    zip_folder,
)
from generated.pictures import assert_same_pixels, pillow, write_noise
from processes.snippets import run
from servers import faults

LABELS = range(len(IMAGES))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = write_dataset(tmp_path_factory.mktemp("remote") / "data")
    (root / "list.tsv").write_text("".join(f"{name}\t{i}\n" for i, name in enumerate(IMAGES)))
    return root


@pytest.fixture(scope="module")
def uploaded(data, new_bucket):
    """The dataset's s3:// URL, and the settings that reach it."""
    bucket = new_bucket()
    return bucket.put_folder(data, "data"), pf.Storage(endpoint=bucket.endpoint)


def test_a_bucket_is_its_local_copy(data, uploaded):
    url, storage = uploaded
    source = pf.ImageFolder(url, storage=storage)
    assert_same_dataset(source, pf.ImageFolder(data))
    assert field(source, "name") == [f"{url}/{name}" for name in IMAGES]
    flat = pf.ImageFolder(f"{url}/cat-big/", storage=storage)
    assert flat.labels is None
    assert_same_pixels(field(flat, "image"), [pillow(data / IMAGES[5])])
    assert_same_dataset(
        pf.FileList(f"{url}/list.tsv", storage=storage), pf.FileList(data / "list.tsv")
    )
    with pytest.raises(pf.SourceError, match="nothing/: there is no such folder"):
        pf.ImageFolder(f"{url}/nothing", storage=storage)


def test_another_scheme_goes_through_fsspec(data):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.put(str(data), "/remote-folders", recursive=True)
    url = "memory://remote-folders"
    assert_same_dataset(pf.ImageFolder(url), pf.ImageFolder(data))
    assert_same_dataset(pf.FileList(f"{url}/list.tsv"), pf.FileList(data / "list.tsv"))


def test_listed_images_are_fetched_ahead(data, nginx, proxy):
    front = proxy(nginx)
    source = pf.FileList(IMAGES * 4, root=front.url(data))
    front.clear()
    front.fault = faults.delay(0.1)
    with loader_of(source, threads=1) as loader:
        next(iter(loader))
    assert front.peak > 4


def test_opening_a_folder_only_lists_it(bucket, proxy, data):
    url, front = bucket.put_folder(data / "cat", "cat"), proxy(bucket)
    source = pf.ImageFolder(url, storage=pf.Storage(endpoint=front.endpoint))
    assert len(source) == 3
    assert all("list-type=2" in request.path for request in front.requests)
    bucket.delete("cat/a/2.jpg")
    with pytest.raises(pf.SampleError, match=r"a/2\.jpg.*404"):
        field(source, "image")


def test_a_listing_on_a_web_server_is_its_local_copy(data, nginx):
    local = pf.FileList(data / "list.tsv")
    for source in [
        pf.FileList(nginx.url(data / "list.tsv")),
        pf.FileList(data / "list.tsv", root=nginx.url(data)),
        pf.FileList([nginx.url(data / name) for name in IMAGES], LABELS),
        pf.FileList(IMAGES, LABELS, path_template=nginx.url(data) + "/{}"),
        pf.FileList([f"../{name}" for name in IMAGES], LABELS, root=nginx.url(data / "cat")),
    ]:
        assert_same_dataset(source, local)


def test_a_remote_zip_takes_one_request_for_a_member(data, nginx, proxy, tmp_path):
    front = proxy(nginx)
    url = front.url(zip_folder(data, tmp_path / "data.zip", "train/"))
    assert_same_dataset(pf.ImageFolder(url + "/train"), pf.ImageFolder(data))
    assert_same_dataset(pf.FileList(url + "/train/list.tsv"), pf.FileList(data / "list.tsv"))
    source = pf.FileList([IMAGES[5]], root=url + "/train")
    front.clear()
    assert_same_pixels(field(source, "image"), [pillow(data / IMAGES[5])])
    assert len({request.headers["range"] for request in front.requests}) == 1
    with pytest.raises(pf.SourceError, match="no such archive"):
        pf.ImageFolder(front.url(tmp_path / "gone.zip"))


def test_a_table_of_urls(data, nginx):
    pa = pytest.importorskip("pyarrow")
    remote = pa.table({"image": [nginx.url(data / name) for name in IMAGES]})
    local = pa.table({"image": [str(data / name) for name in IMAGES]})
    assert_same_dataset(pf.Arrow(remote), pf.Arrow(local))


def test_parquet_asks_for_a_path_only_if_it_lacks_the_image(data, nginx, proxy, tmp_path):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    front = proxy(nginx)
    rows = [
        {"bytes": (data / IMAGES[0]).read_bytes(), "path": front.url(data / "origin.zip/0.jpg")},
        {"bytes": None, "path": front.url(data / IMAGES[1])},
    ]
    parquet.write_table(pa.table({"image": rows}), tmp_path / "a.parquet")
    source = pf.Parquet(tmp_path / "a.parquet", storage=pf.Storage(headers={"x-team": "pets"}))
    assert_same_pixels(field(source, "image")[1], pillow(data / IMAGES[1]))
    asked = {(request.path, request.headers.get("x-team")) for request in front.requests}
    assert asked == {(nginx.target(data / IMAGES[1]), "pets")}


def test_a_missing_image_is_a_bad_sample_and_a_refusal_is_not(data, nginx, proxy):
    front = proxy(nginx)
    source = pf.FileList([IMAGES[0], "gone.jpg"], root=front.url(data))
    with pytest.raises(pf.SampleError, match=r"gone\.jpg.*404"):
        field(source, "image")
    front.fault = faults.status(403)
    with pytest.raises(pf.SourceError, match="403"):
        field(source, "image")
    with pytest.raises(pf.SourceError, match="403"):
        pf.FileList(IMAGES, root=front.url(data))
    with pytest.raises(pf.SourceError, match=r"gone\.csv: .*404"):
        pf.FileList(nginx.url(data / "gone.csv"))


def test_accents_may_be_spelled_otherwise_on_the_server(data, nginx):
    source = pf.FileList([unicodedata.normalize("NFD", IMAGES[-1])], root=nginx.url(data))
    assert_same_pixels(field(source, "image"), [pillow(data / IMAGES[-1])])


def test_bare_ids_are_looked_up_together(nginx, proxy, tmp_path):
    for i in range(2):
        write_noise(tmp_path / f"id{i}.jpg", 8, 8 + i)
    rows = [[*"abcdefghij", "label", "code"], [*"klmnopqrst", "0", "id0"], [*"k" * 10, "1", "id1"]]
    (tmp_path / "ids.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    front = proxy(nginx, faults.delay(0.1))
    source = pf.FileList(front.url(tmp_path / "ids.csv"), path_template="{}.jpg")
    assert front.peak > 4
    front.fault = faults.forward
    assert_same_dataset(source, pf.FileList(tmp_path / "ids.csv", path_template="{}.jpg"))


def test_a_column_of_origins_is_never_asked_for(data, nginx, proxy, tmp_path):
    front = proxy(nginx)
    (tmp_path / "a.csv").write_text(f"origin,copy,label\n{front.endpoint}/1.jpg,{IMAGES[0]},1\n")
    assert field(pf.FileList(tmp_path / "a.csv", root=data), "name") == [str(data / IMAGES[0])]
    assert not front.requests


def test_signed_links_are_used_and_never_shown(data, nginx, proxy, tmp_path):
    front = proxy(nginx, faults.when("Signature=secret", faults.forward, faults.status(403)))
    links = [front.url(data / name) + "?Signature=secret" for name in IMAGES[:2]]
    (tmp_path / "links.csv").write_text("".join(f"{link},{i}\n" for i, link in enumerate(links)))
    source = pf.FileList(front.url(tmp_path / "links.csv") + "?Signature=secret")
    assert_same_dataset(source, pf.FileList(IMAGES[:2], [0, 1], root=data))
    assert "secret" not in repr([source, field(source, "name"), field(source, "column:0")])


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_cache_keeps_a_remote_image_until_it_changes(bucket, proxy, tmp_path, cache, is_listed):
    local, front = tmp_path / "data", proxy(bucket)
    for i in range(3):
        write_noise(local / f"{i}.jpg", 16 + i, 16)
    url, storage = bucket.put_folder(local, "data"), pf.Storage(endpoint=front.endpoint)

    def downloads_of_a_run():
        front.clear()
        names = ["0.jpg", "1.jpg", "2.jpg"]
        source = (
            pf.ImageFolder(url, storage=storage)
            if is_listed
            else pf.FileList(names, root=url, storage=storage)
        )
        with loader_of(source, cache=pf.Cache(disk="128MiB")) as loader:
            batches = delivered(loader)
        with loader_of(pf.ImageFolder(local)) as loader:
            assert batches == delivered(loader)
        paths = {request.path for request in front.requests if request.method == "GET"}
        return {path.rpartition("/")[2] for path in paths if path.endswith(".jpg")}

    assert downloads_of_a_run() == {"0.jpg", "1.jpg", "2.jpg"}
    assert downloads_of_a_run() == set()
    shutil.copy(local / "0.jpg", local / "1.jpg")
    bucket.put("data/1.jpg", local / "1.jpg")
    assert downloads_of_a_run() == {"1.jpg"}


def test_a_later_run_does_not_trust_an_image_that_has_no_version(nginx, proxy, tmp_path, cache):
    def without_versions(exchange):
        reply = exchange.ask_upstream()
        del reply.headers["etag"], reply.headers["last-modified"]
        exchange.send(reply)

    script = """
        source = pf.FileList([sys.argv[1]])
        with pf.Loader(source, batch_size=1, cache=pf.Cache(disk="1MB")) as loader:
            print(*[batch[0].max() for batch in loader])
    """
    url = proxy(nginx, without_versions).url(tmp_path / "a.bmp")
    for level in (1, 2):
        Image.new("L", (4, 4), level).save(tmp_path / "a.bmp")
        assert run(script, url) == [str(level)]

"""Shards behind a URL give what the same shards give from a folder."""

import gzip
import itertools
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from served_shards import (
    COUNT,
    TARS,
    epoch,
    expected,
    loader,
    samples,
    write_shard,
    write_shards,
)

import pinfeed as pf
from optional import require
from processes.training import PROGRAMS, run

pytestmark = pytest.mark.usefixtures("cache")
SOURCES = {"tar": pf.WebDataset, "tfrecord": pf.TFRecord}


@pytest.fixture(params=["http", "https", "s3"])
def publish(request, tmp_path, monkeypatch):
    """A function that serves tmp_path as it is now, and returns its URL, which ends in a slash."""
    if request.param == "s3":
        bucket = request.getfixturevalue("bucket")
        return lambda: bucket.put_folder(tmp_path)
    nginx = request.getfixturevalue("nginx")
    trust(monkeypatch, SSL_CERT_FILE=nginx.ca)
    return lambda: nginx.url(tmp_path, tls=request.param == "https") + "/"


def trust(monkeypatch, **variables):
    for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    for name, path in variables.items():
        monkeypatch.setenv(name, str(path))


@pytest.mark.parametrize("extension", SOURCES)
def test_the_bytes_and_checkpoints_are_those_of_local_shards(tmp_path, publish, extension):
    write_shards(tmp_path, extension)
    pattern = "{0..2}." + extension
    local, remote = SOURCES[extension](tmp_path / pattern), SOURCES[extension](publish() + pattern)
    assert epoch(remote) == expected()

    options = {"transforms": [pf.RandomResizedCrop(9)], "shuffle": True, "seed": 7}
    whole = epoch(local, **options)
    for before, after in [(local, remote), (remote, local)]:
        with loader(before, **options) as first, loader(after, **options) as second:
            start = samples(itertools.islice(first, 2))
            second.load_state_dict(json.loads(json.dumps(first.state_dict())))
            assert start + samples(second) == whole


def test_gzipped_shards(tmp_path, publish):
    write_shards(tmp_path, "tar.gz", mode="w:gz")
    records = write_shard(tmp_path / "a.tfrecord", range(5))
    records.write_bytes(gzip.compress(records.read_bytes()))
    root = publish()
    assert epoch(pf.WebDataset(root + "{0..2}.tar.gz")) == expected()
    assert epoch(pf.TFRecord(root + "a.tfrecord")) == expected(range(5))


def test_the_class_can_be_the_shards_stem(tmp_path, publish):
    write_shard(tmp_path / "dog.tar", [7, 8])
    write_shard(tmp_path / "cat.tar", [9])
    source = pf.WebDataset(publish() + "{dog,cat}.tar", label_from="shard")
    assert source.classes == ["cat", "dog"]
    assert [label for label, _ in epoch(source)] == [1, 1, 0]


def test_a_missing_shard_is_named(tmp_path, publish):
    write_shards(tmp_path)
    root = publish()
    with pytest.raises(pf.SourceError, match="404") as caught:
        pf.WebDataset(root + "{0..3}.tar")
    assert root + "3.tar" in str(caught.value)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"])
def test_a_variable_says_whom_to_trust(tmp_path, nginx, monkeypatch, variable):
    write_shards(tmp_path)
    trust(monkeypatch, **{variable: nginx.ca})
    assert epoch(pf.WebDataset(nginx.url(tmp_path / TARS, tls=True))) == expected()


def test_a_certificate_from_a_stranger_or_for_another_host_is_refused(tmp_path, nginx, monkeypatch):
    url = nginx.url(write_shards(tmp_path)[0], tls=True)
    trust(monkeypatch)
    with pytest.raises(pf.SourceError, match=r"0\.tar.*certificate.*SSL_CERT_FILE"):
        pf.WebDataset(url)
    trust(monkeypatch, SSL_CERT_FILE=nginx.ca)
    with pytest.raises(pf.SourceError, match=r"0\.tar.*certificate"):
        pf.WebDataset(url.replace(f":{nginx.tls_port}/", f":{nginx.misnamed_port}/"))


def test_wildcards_and_folders_of_a_bucket_match_as_local_ones_do(tmp_path, bucket):
    names = ["a/0.tar", "a/1.tar", "a/10.tar", "a/deep/2.tar", "a-b/3.tar", "ab/4.tar"]
    for key, name in enumerate(names):
        write_shard(tmp_path / name, [key])
    (tmp_path / "a/README.md").write_text("no shard")
    root = bucket.put_folder(tmp_path)
    for pattern in ["a", "a/", "a/*.tar", "a/?.tar", "a/[01].tar", "*/*.tar", "{ab,a}/*.tar"]:
        local = pf.WebDataset(f"{tmp_path}/{pattern}")
        assert epoch(pf.WebDataset(root + pattern)) == epoch(local), pattern
    with pytest.raises(pf.SourceError, match="match"):
        pf.WebDataset(root + "a/z*.tar")


def test_a_wildcard_over_http_is_refused_with_the_remedy(tmp_path, nginx):
    write_shards(tmp_path)
    with pytest.raises(pf.SourceError, match=r"braces|\{"):
        pf.WebDataset(nginx.url(tmp_path / "*.tar"))


ODD_NAMES = ["a b", "a%20b", "a&b<c>", "a+b", "a=b", "a~#b", "é犬"]


def test_keys_are_literal(tmp_path, bucket):
    paths = [write_shard(tmp_path / "x +=%é" / f"{n}.tar", [i]) for i, n in enumerate(ODD_NAMES)]
    folder = bucket.put_folder(tmp_path) + "x +=%é/"
    for shards in [[folder + path.name for path in paths], folder, folder + "*.tar"]:
        assert epoch(pf.WebDataset(shards)) == expected(range(len(paths)))


def test_http_urls_are_already_encoded(tmp_path, nginx):
    paths = [write_shard(tmp_path / f"{name}.tar", [i]) for i, name in enumerate(ODD_NAMES)]
    urls = [nginx.url(path) + "?download=true" for path in paths]
    assert epoch(pf.WebDataset(urls)) == expected(range(len(paths)))


def test_a_listing_goes_on_past_a_thousand_keys(tmp_path, bucket):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: bucket.put(f"1-{i}+.txt", b""), range(1001)))
    write_shards(tmp_path)
    assert epoch(pf.WebDataset(bucket.put_folder(tmp_path))) == expected()


@pytest.mark.parametrize("scheme", ["memory", "file"])
def test_other_schemes_go_through_fsspec(tmp_path, scheme):
    paths = write_shards(tmp_path) + write_shards(tmp_path, "tfrecord")
    root = f"{scheme}://{tmp_path}"
    if scheme == "memory":
        files = require("fsspec").filesystem("memory")
        files.pipe({str(path): path.read_bytes() for path in paths})
    for pattern in ["/" + TARS, "/*.tar", ""]:
        assert epoch(pf.WebDataset(root + pattern)) == expected(), pattern
    assert epoch(pf.TFRecord(root + "/*.tfrecord")) == expected()
    with pytest.raises(pf.SourceError, match=r"3\.tar"):
        pf.WebDataset(root + "/3.tar")


def test_an_unknown_scheme_is_named():
    with pytest.raises(pf.SourceError, match="nonesuch"):
        pf.WebDataset("nonesuch://bucket/a.tar")


def test_two_ranks_with_their_own_cache_folders_see_each_sample_once(tmp_path, bucket):
    write_shards(tmp_path / "shards")
    url = bucket.put_folder(tmp_path / "shards")
    shutil.rmtree(tmp_path / "shards")
    for rank in range(2):
        run(PROGRAMS / "remote_rank.py", url, tmp_path, RANK=rank, WORLD_SIZE=2)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for first, second in zip(*ranks, strict=True):
        assert len(first) == len(second) == COUNT // 2
        assert sorted((key, bytes.fromhex(image)) for key, image in first + second) == expected()
    assert all(os.listdir(tmp_path / f"cache{rank}") for rank in range(2))


FORKING = """
import os, sys
sys.path[:0] = sys.argv[2:]
import pinfeed as pf
from served_shards import epoch, expected

source = pf.WebDataset(sys.argv[1])
assert epoch(source) == expected()
child = os.fork()
assert epoch(source) == epoch(pf.WebDataset(sys.argv[1])) == expected()
if child:
    assert os.waitpid(child, 0)[1] == 0
    assert epoch(source) == expected()
"""


def test_a_source_serves_both_sides_of_a_fork(tmp_path, nginx, monkeypatch):
    write_shards(tmp_path)
    trust(monkeypatch, SSL_CERT_FILE=nginx.ca)
    run("-c", FORKING, nginx.url(tmp_path / TARS, tls=True), *Path(__file__).parents[:2])

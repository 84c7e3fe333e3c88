"""A server's passing faults lose nothing, and its lasting ones are reported."""

import contextlib
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from served_shards import EACH, TARS, epoch, expected, loader, samples, write_shard, write_shards

import pinfeed as pf
from processes.training import started
from servers import faults
from servers.programs import closed_port
from servers.proxy import Reply, forward

pytestmark = pytest.mark.usefixtures("cache")
IMPATIENT = pf.Storage(timeout=0.5)


@pytest.fixture
def shards(tmp_path):
    write_shards(tmp_path)
    return tmp_path / TARS


def side_by_side(function, cases):
    """The cases mostly wait. Returns each one's result by its name."""
    with ThreadPoolExecutor(len(cases)) as pool:
        results = {name: pool.submit(function, case) for name, case in cases.items()}
        return {name: result.result() for name, result in results.items()}


def test_passing_faults_lose_nothing(shards, nginx, proxy):
    def outcome(fault):
        front = proxy(nginx, faults.first_tries(1, fault))
        source = pf.WebDataset(front.url(shards), storage=IMPATIENT)
        front.fault = faults.first_tries(2, fault)
        front.clear()
        delivered = epoch(source, shuffle=True)
        return sorted(delivered) == expected() and len(front.requests) >= 9

    cases = {str(code): faults.status(code, b"busy") for code in (429, 500, 502, 503, 504)}
    for fault in (faults.reset, faults.short_body, faults.stall, faults.stall_in_body):
        cases[fault.__name__] = fault
    assert side_by_side(outcome, cases) == dict.fromkeys(cases, True)


def test_a_long_shard_that_is_cut_again_and_again_is_indexed(tmp_path, nginx, proxy):
    path = write_shard(tmp_path / "long.tar", range(40), side=200)
    front = proxy(nginx, faults.first(4, faults.short_body))
    assert epoch(pf.WebDataset(front.url(path))) == epoch(pf.WebDataset(path))


def test_retries_wait_as_long_as_the_server_asks(shards, nginx, proxy):
    def gap(code):
        front = proxy(nginx, faults.first(1, faults.status(code, retry_after=1)))
        assert len(pf.WebDataset(front.url(shards.with_name("0.tar")))) == EACH
        return front.requests[1].time - front.requests[0].time

    assert min(side_by_side(gap, {"503": 503, "429": 429}).values()) >= 1


def test_s3s_slow_down_is_retried(tmp_path, shards, bucket, proxy):
    front = proxy(bucket, faults.first_tries(1, faults.s3_error(503, "SlowDown")))
    source = pf.WebDataset(bucket.put_folder(tmp_path), storage=pf.Storage(front.endpoint))
    assert epoch(source) == expected()
    assert any("list-type" in each.path and each.status == 503 for each in front.requests)


def test_a_server_may_restart(shards, nginx):
    source = pf.WebDataset(nginx.url(shards))
    assert epoch(source) == expected()
    nginx.stop()
    restart = threading.Timer(0.5, nginx.start)
    restart.start()
    try:
        assert epoch(source) == expected()
    finally:
        restart.join()


def test_a_lasting_failure_names_the_url_and_the_cause(shards, nginx, proxy):
    path = shards.with_name("0.tar")

    def opening(url):
        with pytest.raises(pf.SourceError) as caught:
            pf.WebDataset(url, storage=IMPATIENT)
        assert url in str(caught.value)
        return str(caught.value)

    def iterating(fault):
        front = proxy(nginx)
        source = pf.WebDataset(front.url(path), storage=IMPATIENT)
        front.fault = fault
        # Replacing is for bad samples, and must not hide storage that fails.
        with pytest.raises(pf.SourceError) as caught:
            epoch(source, on_error="replace")
        assert front.url(path) in str(caught.value)
        return str(caught.value)

    busy = proxy(nginx, faults.status(503))
    with closed_port() as nobody:
        cases = {  # by words that the message must have
            "503": lambda: opening(busy.url(path)),
            "connect": lambda: opening(f"http://127.0.0.1:{nobody.getsockname()[1]}/0.tar"),
            "500": lambda: iterating(faults.status(500)),
            "429": lambda: iterating(faults.status(429)),
            "403": lambda: iterating(faults.status(403)),
            "404": lambda: iterating(faults.status(404)),
            "reset": lambda: iterating(faults.reset),
            "time": lambda: iterating(faults.stall),
        }
        for words, message in side_by_side(lambda case: case(), cases).items():
            assert words in message.partition("0.tar")[2].lower(), message
    gaps = [b.time - a.time for a, b in itertools.pairwise(busy.requests)]
    assert 3 <= len(gaps) <= 40, "retries back off"


WAITING = """
import sys
import pinfeed as pf

try:
    source = pf.WebDataset(sys.argv[1], storage=pf.Storage(timeout=3600))
    print("opened", flush=True)
    open(sys.argv[2]).read()
    with pf.Loader(source, batch_size=4) as loader:
        list(loader)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    ("stage", "fault"),
    [
        ("opening", faults.stall),
        ("opening", faults.status(503, retry_after=3000)),
        ("iterating", faults.stall_in_body),
    ],
    ids=["opening", "backing off", "iterating"],
)
def test_ctrl_c_ends_any_wait(shards, nginx, proxy, stage, fault):
    front = proxy(nginx, fault if stage == "opening" else forward)
    go_on = shards.with_name("go on")
    os.mkfifo(go_on)
    with started("-c", WAITING, front.url(shards), go_on) as process:
        if stage == "iterating":
            assert process.stdout.readline() == "opened\n"
            front.fault = fault
            front.clear()
            go_on.write_text("")
        while not front.requests and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20)[0] == "interrupted\n"
        assert process.returncode == 0


def replace_shard(path):
    """With one of the same size, whose samples are others."""
    before = path.stat()
    write_shard(path, range(100, 100 + EACH))
    assert path.stat().st_size == before.st_size
    os.utime(path, (before.st_atime, before.st_mtime + 5))


def assert_never_mixed(source, url):
    seen = []
    with (
        pytest.raises(pf.SourceError, match=r"changed|replaced") as caught,
        loader(source, on_error="replace") as steps,
    ):
        for step in steps:
            seen += samples([step])
    assert url in str(caught.value)
    assert seen == expected()[: len(seen)]


@pytest.mark.parametrize("fault", [forward, faults.ignore("if-match")], ids=["412", "other ETag"])
def test_a_replaced_shard_is_never_mixed_in(shards, nginx, proxy, fault):
    front = proxy(nginx, fault)
    source = pf.WebDataset(front.url(shards))
    replace_shard(shards.with_name("2.tar"))
    assert_never_mixed(source, front.url(shards.with_name("2.tar")))
    assert epoch(pf.WebDataset(front.url(shards)))[-EACH:] == expected(range(100, 100 + EACH))


def test_a_replaced_object_of_s3_is_never_mixed_in(tmp_path, shards, bucket):
    source = pf.WebDataset(bucket.put_folder(tmp_path))
    replace_shard(tmp_path / "2.tar")
    assert_never_mixed(source, bucket.put("2.tar", tmp_path / "2.tar"))


def test_a_server_without_ranges_sends_a_shard_once_or_is_refused(shards, nginx, proxy):
    front = proxy(nginx, faults.ignore("range"))
    try:
        delivered = epoch(pf.WebDataset(front.url(shards)), shuffle=True)
    except pf.SourceError as error:
        assert "range" in str(error).partition(".tar")[2].lower()
    else:
        assert sorted(delivered) == expected()
    assert front.sent <= 2 * sum(path.stat().st_size for path in shards.parent.glob("*.tar"))


def test_another_range_than_was_asked_for_is_not_believed(shards, nginx, proxy):
    def shifted(exchange):
        first, last = exchange.asked.headers["range"].removeprefix("bytes=").split("-")
        exchange.asked.headers["range"] = f"bytes={int(first) + 1}-{int(last) + 1}"
        forward(exchange)

    front = proxy(nginx)
    source = pf.WebDataset(front.url(shards))
    front.fault = faults.first(1, shifted)
    with contextlib.suppress(pf.SourceError):
        assert epoch(source) == expected()


def test_redirects_are_followed(shards, nginx, proxy):
    elsewhere = proxy(nginx).endpoint
    for fault in [faults.redirect_relative, *(faults.redirect(elsewhere, c) for c in (301, 308))]:
        assert epoch(pf.WebDataset(proxy(nginx, fault).url(shards))) == expected()


def test_a_redirect_in_a_circle_or_to_a_local_file_is_refused(shards, nginx, proxy):
    def to_file(exchange):
        exchange.send(Reply(302, {"location": shards.with_name("0.tar").as_uri()}))

    for fault in [faults.redirect(""), to_file]:
        with pytest.raises(pf.SourceError, match=r"\.tar.*redirect"):
            pf.WebDataset(proxy(nginx, fault).url(shards))


def test_a_link_is_kept_until_it_expires(shards, nginx, proxy):
    files = proxy(nginx)
    hub = faults.Hub(files.endpoint)
    front, files.fault = proxy(nginx, hub.resolve), hub.serve
    source = pf.WebDataset(front.url(shards))
    front.clear()
    assert epoch(source) == expected()
    assert not front.requests
    hub.expire_links()
    assert sorted(epoch(source, shuffle=True)) == expected()
    assert len(front.requests) == 3, "each shard is resolved once more"


@pytest.mark.parametrize("code", [301, 400])
def test_a_buckets_region_is_found_out_once(tmp_path, shards, bucket, proxy, code):
    front = proxy(bucket, faults.region("eu-west-3", code))
    source = pf.WebDataset(bucket.put_folder(tmp_path), storage=pf.Storage(front.endpoint))
    assert front.requests[0].status == code
    front.clear()
    assert epoch(source) == expected()
    assert code not in [each.status for each in front.requests]

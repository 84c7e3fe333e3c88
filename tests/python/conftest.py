"""Devices, data and servers for the tests.

CI                      a missing OpenCL device, data folder or server fails, instead of skipping
PINFEED_SEAWEEDFS       the folder with bin/weed, if not build/servers/seaweedfs
PINFEED_SHARED          where the folder with data/ is, if not ../shared
PINFEED_REQUIRE_GPU=1   the devices under test must be GPUs
"""

import contextlib
import gc
import importlib.util
import multiprocessing
import os
from pathlib import Path

import pytest

import pinfeed as pf
from comparisons import old_pillow
from generated.pictures import write_noise, write_texture
from servers import environment, programs, seaweedfs
from servers.nginx import Nginx
from servers.proxy import Proxy, forward

environment.isolate()
# The default until Python 3.14. Many datasets of the tests are closures, which cannot be pickled.
multiprocessing.set_start_method("fork", force=True)
if old_pillow.IS_INSTALLED:
    old_pillow.resize_as_pillow_13()
# For the processes that tests start. Idle threads of PyTorch and OpenBLAS spin, and slow the rest.
os.environ["OMP_NUM_THREADS"] = "1"

S3_SERVER = pytest.StashKey[seaweedfs.SharedServer]()
SHARED = Path(os.environ.get("PINFEED_SHARED") or Path(__file__).parents[3] / "shared")
REQUIRE_GPU = os.environ.get("PINFEED_REQUIRE_GPU") == "1"


def first_of_each_back_end():
    firsts = {}
    for info in pf.devices():
        firsts.setdefault(info.kind, info)
    return firsts


DEVICES = first_of_each_back_end()
# OpenCL is always asked for, so that its absence shows.
KINDS = list(dict.fromkeys([*DEVICES, "opencl"]))
ROUTES = [
    (kind, transfer)
    for kind in KINDS
    for transfer in (DEVICES[kind].transfers if kind in DEVICES else ["auto"])
]


def pytest_configure(config):
    from_first_process = getattr(config, "workerinput", {}).get("s3_server", ())
    config.stash[S3_SERVER] = server = seaweedfs.SharedServer(*from_first_process)
    config.add_cleanup(server.close)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    server = node.config.stash[S3_SERVER]
    node.workerinput["s3_server"] = server.owner, str(server.folder)


def pytest_collection_finish(session):
    """SeaweedFS holds up writes for its first 15 s, which can pass during other tests."""
    program = programs.find_seaweedfs()
    is_wanted = any("new_bucket" in test.fixturenames for test in session.items)
    if program and is_wanted and not session.config.option.collectonly:
        session.config.stash[S3_SERVER].start(program)


def pytest_report_header():
    return [f"device {info.id}: {info.name}" for info in DEVICES.values()]


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing", allow_module_level=True)


def pytest_runtest_setup(item):
    if old_pillow.IS_INSTALLED and item.get_closest_marker("pillow_13"):
        missing("Pillow 13")


def device_id(kind):
    info = DEVICES.get(kind)
    if REQUIRE_GPU and kind != "cpu" and not (info and info.is_gpu):
        pytest.fail(f"PINFEED_REQUIRE_GPU is set, but {kind} has no GPU")
    if info is None:
        missing("an OpenCL device")
    return info.id


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """The frameworks bring millions of objects, which each collection would otherwise visit.

    In a forked worker it would also copy their pages.
    """
    gc.collect()
    gc.freeze()


@pytest.fixture(params=KINDS)
def device(request):
    return device_id(request.param)


@pytest.fixture(params=ROUTES, ids="-".join)
def route(request):
    """Loader arguments for each transfer of each device."""
    kind, transfer = request.param
    return {"device": device_id(kind), "transfer": "auto" if kind == "cpu" else transfer}


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    """An empty cache folder, which subprocesses use too."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PINFEED_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        missing(SHARED / "data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Ten images of unequal sizes, at least 40 pixels a side. Image i is in class i // 4."""
    root = tmp_path_factory.mktemp("folder")
    for i in range(10):
        write_noise(root / f"class{i // 4}" / f"{i}.jpg", 40 + i * 13 % 47, 41 + i * 29 % 53)
    return root


@pytest.fixture(scope="session")
def assorted(tmp_path_factory):
    """Noise, from one pixel up."""
    root = tmp_path_factory.mktemp("assorted")
    for size in [(1, 1), (2, 7), (31, 32), (32, 31), (33, 50), (75, 40), (101, 67), (260, 197)]:
        write_noise(root / "{}x{}.jpg".format(*size), *size)
    return root


@pytest.fixture(scope="session")
def textures(tmp_path_factory):
    """Images whose histograms differ: noise, dim and bright textures, and one flat colour."""
    root = tmp_path_factory.mktemp("textures")
    write_noise(root / "noise.jpg", 67, 45)
    write_noise(root / "square.jpg", 32, 32)
    write_texture(root / "dim.jpg", 33, 50, 10, 90)
    write_texture(root / "bright.jpg", 131, 78, 120, 240)
    write_texture(root / "flat.jpg", 21, 23, 100, 100)
    return root


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    """Starts PyTorch scripts with PyTorch already imported: `launcher.start([script], ranks)`."""
    from processes.forked_ranks import launching  # which imports this file

    with launching(tmp_path_factory.mktemp("logs")) as started:
        yield started


@pytest.fixture(scope="session")
def nginx(tmp_path_factory):
    """Serves all of pytest's temporary files: `nginx.url(tmp_path / "a.tar", tls=False)`."""
    program = programs.find_nginx() or missing("nginx (run make needs-test)")
    server = Nginx(program, tmp_path_factory.getbasetemp(), tmp_path_factory.mktemp("nginx"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def new_bucket(pytestconfig):
    """A function that makes a `Bucket`, for fixtures that outlast a test."""
    program = programs.find_seaweedfs() or missing("SeaweedFS (run make needs-test)")
    if importlib.util.find_spec("botocore") is None:
        missing("the package botocore")
    port = pytestconfig.stash[S3_SERVER].port(program)
    client = seaweedfs.client(port)
    return lambda: seaweedfs.Bucket(port, client)


@pytest.fixture
def bucket(new_bucket, monkeypatch):
    """An empty place on the S3 server, which s3:// URLs now reach, in subprocesses too."""
    made = new_bucket()
    monkeypatch.setenv("AWS_ENDPOINT_URL", made.endpoint)
    return made


@pytest.fixture
def proxy():
    """A function that puts a `Proxy` before `nginx` or a `bucket`."""
    with contextlib.ExitStack() as stack:
        yield lambda server, fault=forward: stack.enter_context(
            contextlib.closing(Proxy(server, fault))
        )

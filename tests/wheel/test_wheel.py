"""Checks the wheel that PINFEED_WHEEL names, installed in new environments outside the checkout."""

import ctypes.util
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image

HERE = Path(__file__).parent
RUNTIME = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")
NEIGHBOURS = ["PIL.Image", "cv2", "torchvision", "pyopencl"]
SYSTEM_LIBRARIES = [
    "jpeg",
    "png16",
    "webp",
    "webpdemux",
    "z",
    "deflate",
    "isal",
    "zip",
    "utf8proc",
    "lmdb",
    "snappy",
    "zstd",
    "hwy",
    "curl",
    "crypto",
    "OpenCL",
]


def run(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(wheel, folder, *options):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *options, wheel)
    return python


def site_packages(python):
    return next(python.parents[1].glob("lib/python*/site-packages"))


@pytest.fixture(scope="module")
def wheel():
    if not os.environ.get("PINFEED_WHEEL"):
        pytest.fail("PINFEED_WHEEL names no wheel. `make check-wheel` builds one and sets it.")
    return Path(os.environ["PINFEED_WHEEL"]).resolve(strict=True)


@pytest.fixture(scope="module")
def alone(wheel, tmp_path_factory):
    """A Python with the wheel and what it requires."""
    return install(wheel, tmp_path_factory.mktemp("alone"))


@pytest.fixture(scope="module")
def crowded(wheel, tmp_path_factory):
    """A Python with the wheel, and behind it the test packages, which are too large to copy."""
    python = install(wheel, tmp_path_factory.mktemp("crowded"), "--no-deps")
    folders = [folder for folder in sys.path if folder.endswith("-packages")]
    (site_packages(python) / "neighbours.pth").write_text("\n".join(folders))
    return python


@pytest.fixture(scope="module")
def extension(alone):
    return next(site_packages(alone).glob("pinfeed/_native*.so"))


def symbols(file, kind):
    return {line.split()[-1] for line in run("nm", "--dynamic", kind, file).splitlines()}


def test_the_extension_exports_only_its_entry_point(extension):
    assert symbols(extension, "--defined-only") == {"PyInit__native"}


def test_no_other_copy_of_a_codec_can_answer_the_wheels_calls(extension):
    for file in (extension, *extension.parents[1].glob("pinfeed.libs/*")):
        wanted = symbols(file, "--undefined-only")
        assert not [name for name in wanted if re.match("jpeg_|png_|WebP|inflate|_ZN3hwy", name)]


def test_it_loads_only_the_c_and_cxx_runtimes_from_the_system(extension, alone):
    linked = re.findall(r"(\S+) => (.*)", run("ldd", extension))
    outside = {name for name, path in linked if not path.startswith(str(alone.parents[1]))}
    assert "libc.so.6" in outside
    assert not [name for name in outside if not RUNTIME.match(name)]


@pytest.mark.parametrize(
    "package",
    [
        "jpeg",
        "png",
        "webp",
        "zlib",
        "deflate",
        "isal",
        "libzip",
        "utf8proc",
        "lmdb",
        "snappy",
        "zstd",
        "hwy",
        "curl",
        "ssl",
        "pugixml",
        "ocl-icd",
        "opencl-c-",
        "opencl-clhpp",
        "boost",
        "nlohmann",
        "pybind11",
    ],
)
def test_it_holds_the_licence_of(package, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        found = [name for name in names if re.search(f"/licenses/[^/]*{package}[^/]*/.", name)]
        assert found
        text = archive.read(found[0]).decode()
    assert "copyright" in text.lower()
    for reference in re.findall(r"/common-licenses/[\w.-]*\w", text):
        assert any(name.endswith(reference) for name in names)


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_the_demo_learns_without_an_opencl_driver_and_with_one(device, alone, tmp_path):
    shutil.copytree(HERE.parents[1] / "examples/demo", tmp_path / "demo")
    (tmp_path / "vendors").mkdir()
    variables = {"OCL_ICD_VENDORS": str(tmp_path / "vendors")} if device == "cpu" else {}
    output = run(alone, "demo/main.py", cwd=tmp_path, **variables)
    assert "It learned the classes" in output
    # pinfeed finds NVIDIA's driver even where nothing registers it.
    if not ctypes.util.find_library("nvidia-opencl"):
        assert re.search(rf"^Device: .*\({device}(:\d+)?\)$", output, re.M)


@pytest.mark.parametrize(
    "order",
    [
        ["pinfeed", *NEIGHBOURS],
        [*NEIGHBOURS[::-1], "pinfeed"],
        [*(f"global:{name}" for name in SYSTEM_LIBRARIES), "pinfeed"],
    ],
    ids=["first", "last", "after the system's libraries"],
)
def test_it_works_beside_other_copies_of_its_libraries(order, crowded, tmp_path):
    output = run(crowded, "-I", HERE / "neighbours.py", *order, cwd=tmp_path)
    assert Path(output.strip()).is_relative_to(site_packages(crowded))


def test_its_benchmark_runs(alone, tmp_path):
    (tmp_path / "class").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "class/image.jpg")
    flags = ["--seconds", "0.01", "--rounds", "1", "--batch-size", "2", "--json"]
    output = run(alone, "-m", "pinfeed", "bench", tmp_path, "--against", "libjpeg-turbo", *flags)
    assert [row["name"] for row in json.loads(output)["results"]] == ["pinfeed", "libjpeg-turbo"]


@pytest.fixture
def secure_url(tmp_path):
    """Of an orange image on a server whose certificate, cert.pem, nobody has signed."""
    Image.new("RGB", (4, 4), (255, 128, 0)).save(tmp_path / "image.png")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    run("openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1", cwd=tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"https://127.0.0.1:{server.server_port}/image.png"
        server.shutdown()


def test_it_verifies_tls(alone, secure_url, tmp_path, monkeypatch):
    program = """
import sys, pinfeed as pf
try:
    (batch,) = pf.Loader(pf.FileList([sys.argv[1]], labels=[0]), [pf.Resize((1, 1))], batch_size=1)
    print(batch[0].ravel().tolist())
except pf.SourceError as error:
    print(error)
"""
    for name in "SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert re.search("cannot be verified .*self.signed", run(alone, "-c", program, secure_url))
    trusted = run(alone, "-c", program, secure_url, SSL_CERT_FILE=str(tmp_path / "cert.pem"))
    assert trusted == "[255, 128, 0]\n"

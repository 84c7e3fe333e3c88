"""Large images take memory only while they are worked on. Each test measures a new process."""

import pytest
from PIL import Image

from generated.shard_files import jpeg
from processes.training import run

MEASURE = """
import pathlib, re, sys
import pinfeed as pf
def mebibytes(key):
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(key + r":\\s*(\\d+)", status)[1]) >> 10
before = mebibytes("VmRSS")
"""
SIDE = 4000
DECODED = 4 * SIDE * SIDE >> 20


@pytest.mark.parametrize("kind", ["png", "jpg", "ppm"])
def test_threads_free_what_a_huge_image_took(kind, tmp_path):
    Image.new("RGB", (SIDE, SIDE), "navy").save(tmp_path / f"big.{kind}")
    (tmp_path / "small.jpg").write_bytes(jpeg(0))
    program = """
source = pf.FileList([sys.argv[1]] + [sys.argv[2]] * 200)
loader = pf.Loader(source, [pf.Resize((8, 8))], batch_size=4, shuffle=True, threads=16)
for _ in range(12):
    list(loader)
print(mebibytes("VmRSS") - before)
"""
    added = int(run("-c", MEASURE + program, tmp_path / f"big.{kind}", tmp_path / "small.jpg"))
    assert added <= 5 * DECODED


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "I;16"])
def test_an_image_that_pillow_decodes_is_held_twice_at_most(mode, tmp_path):
    Image.new(mode, (SIDE, SIDE)).save(tmp_path / "big.tif", compression="tiff_lzw")
    program = """
list(pf.Loader(pf.FileList(sys.argv[1:]), [pf.Resize((8, 8))], batch_size=1, threads=1, depth=1))
print(mebibytes("VmHWM") - before)
"""
    assert int(run("-c", MEASURE + program, tmp_path / "big.tif")) <= 2.4 * DECODED

"""Threads, descriptors and memory stay flat. Each test has a process of its own."""

import io

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from processes.snippets import run

GROWTH = """
        import ctypes, gc, pathlib

        def threads_at_work():
            time.sleep(0.05)  # a joined thread leaves /proc a moment later
            stats = [stat.read_text() for stat in pathlib.Path("/proc/self/task").glob("*/stat")]
            return sum(stat.rsplit(") ")[-1][0] in "RD" for stat in stats)

        def usage():
            gc.collect()
            while threads_at_work() > 1:  # prefetching has a file open
                pass
            ctypes.CDLL(None).malloc_trim(0)
            with open("/proc/self/statm") as statm:
                memory = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd")), memory

        def print_growth(step, count):
            for _ in range(count // 10):
                step()
            before = usage()
            for _ in range(count):
                step()
            print(*(now - then for now, then in zip(usage(), before)))

        # Without added readers, a loader's threads do not depend on the machine's load.
        steady = {"threads": 2, "readers": 0}
        steady["decode"] = "host" if sys.argv[2] == "cpu" else "device"
"""


def assert_flat(script, folder, device):
    threads, descriptors, memory = map(int, run(GROWTH + script, folder, device))
    assert (threads, descriptors) == (0, 0)
    assert memory < 2 << 20


def test_a_thousand_abandoned_iterators(folder, device):
    script = """
        loader = make(8, batch_size=2, **steady)
        print_growth(lambda: next(iter(loader)), 1000)
    """
    assert_flat(script, folder, device)


def test_two_hundred_loaders(folder, device):
    script = """
        print_growth(lambda: next(iter(make(8, batch_size=2, **steady))), 200)
    """
    assert_flat(script, folder, device)


def broken_files():
    """Each has a good header, so that its decoder has memory to lose when it gives up."""
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8))

    def encoded(kind, **options):
        image.save(out := io.BytesIO(), kind, **options)
        return bytearray(out.getvalue())

    jpeg, png, webp = encoded("JPEG"), encoded("PNG"), encoded("WEBP", lossless=True)
    jpeg[jpeg.index(b"\xff\xda") + 6] = 0x33  # Huffman tables that the file does not define
    png[png.index(b"IDAT") + 6] = 0xFF  # no kind of deflate block
    webp[25:] = b"\xff" * (len(webp) - 25)
    return {"jpg": jpeg, "png": png, "webp": webp, "bmp": encoded("BMP")[:-100]}


def test_a_hundred_thousand_failed_decodes(tmp_path, device):
    for suffix, content in broken_files().items():
        for copy in range(1 if suffix == "bmp" else 3):  # Pillow takes far longer to fail
            (tmp_path / f"{copy}.{suffix}").write_bytes(content)
        with pytest.raises(pf.SampleError):
            pf.decode(bytes(content))
    script = """
        batches = make(8, batch_size=200, epoch_size=200, **steady).repeat()

        def fail():
            try:
                next(batches)
            except pf.SampleError:
                return
            sys.exit("a broken file was decoded")

        print_growth(fail, 500)
    """
    assert_flat(script, tmp_path, device)

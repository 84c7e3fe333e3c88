"""The benchmark's method and output. No test depends on how fast anything is."""

import itertools
import json
import multiprocessing
import os
import pty
import select
import signal
import statistics
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from optional import require
from pinfeed._bench import core
from pinfeed._bench.contender import Contender, Feed, device_name
from pinfeed._cli import main

QUICK = ["--seconds", "0.05", "--rounds", "1", "--batch-size", "8", "--threads", "1"]
COMMAND = [sys.executable, "-m", "pinfeed", "bench"]


def write_jpegs(root):
    rng = np.random.default_rng(0)
    for i, mode in enumerate(["RGB", "RGB", "L", "RGB", "RGB", "RGB"]):
        path = root / f"class{i % 2}" / f"{i}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(0, 256, (40 + 9 * i, 90 - 7 * i, 3), dtype=np.uint8)
        Image.fromarray(pixels).convert(mode).save(path)
    return root


@pytest.fixture
def jpegs(tmp_path):
    return write_jpegs(tmp_path / "images")


@pytest.fixture
def report(capsys):
    def run(folder, *flags):
        assert main(["bench", str(folder), *QUICK, "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def measure(jpegs):
    """Runs stand-in feeds through the core, and gives its rows."""

    def run(feeds, **changes):
        settings = core.Settings()
        chosen = {"data": jpegs, "threads": [1], "seconds": 0.05, "rounds": 1}
        for name, value in (chosen | changes).items():
            setattr(settings, name, value)
        contenders = [Contender(name, "stand-in", opens) for name, opens in feeds.items()]
        return json.loads(core.run(settings, core.Dataset(settings), contenders).json)["results"]

    return run


def paced(sizes):
    for size in sizes:
        time.sleep(0.002)
        yield (range(size),)


def test_prefetched_batches_never_count(measure):
    sizes = itertools.chain([10**6] * (1 + 5), itertools.repeat(1))
    (row,) = measure({"feed": lambda threads: Feed(paced(sizes), prefetch=5)})
    (timed,) = row["rounds"]
    assert timed["images"] == timed["batches"] > 0
    assert timed["seconds"] >= 0.05


def test_the_clock_starts_and_stops_between_bursts(measure):
    numbers = itertools.count()
    (row,) = measure({"feed": lambda threads: Feed(paced(numbers), prefetch=14, burst=7)})
    (timed,) = row["rounds"]
    assert timed["batches"] % 7 == 0
    assert timed["images"] == sum(range(21, 21 + timed["batches"]))


def test_stage_times_cover_the_timed_batches_alone(measure):
    delivered = []

    def sizes():
        for batch in paced(itertools.repeat(4)):
            delivered.append(batch)
            yield batch

    feed = Feed(sizes(), prefetch=3, stage_seconds=lambda: {"work": 2.0 * len(delivered)})
    (row,) = measure({"feed": lambda threads: feed})
    assert row["stage_s_per_image"] == {"work": 0.5}


def test_rounds_are_interleaved_and_each_feed_ends_before_the_next(measure):
    events = []

    def sizes(name):
        events.append(name)
        try:
            yield from paced(itertools.repeat(1))
        finally:
            events.append("closed")

    feeds = {n: lambda threads, n=n: Feed(sizes(f"{n}{threads}"), prefetch=0) for n in "ab"}
    measure(feeds, threads=[1, 3], rounds=2, seconds=0.01)
    assert events == ["a1", "closed", "b1", "closed", "a3", "closed", "b3", "closed"] * 2


WORKER = """
import sys, time
held = b"x" * (100 << 20)
while sys.stdin.readline():
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
    print(flush=True)
"""


def test_cpu_time_and_memory_include_worker_processes(measure):
    def sizes():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([sys.executable, "-c", WORKER], **pipes) as worker:
            while True:
                worker.stdin.write(b"\n")
                worker.stdout.readline()
                yield (range(1),)

    (row,) = measure({"feed": lambda threads: Feed(sizes(), prefetch=0)}, seconds=0.3)
    (timed,) = row["rounds"]
    assert timed["cpu_seconds"] >= 0.1 * timed["batches"] - 0.02  # two clock ticks
    assert row["peak_memory_bytes"] - row["idle_memory_bytes"] > 90 << 20


def test_json_has_a_row_for_each_thread_count_with_the_medians_of_its_rounds(report, jpegs):
    output = report(jpegs, "--threads", "1,2", "--rounds", "3")
    assert output["settings"]["files"] == 6
    assert output["settings"]["train"] is None
    assert [row["threads"] for row in output["results"]] == [1, 2]
    for row in output["results"]:
        assert row["name"] == "pinfeed"
        assert row["device"] == row["cpu"] != ""
        assert {"read", "decode", "augment"} <= row["stage_s_per_image"].keys()
        assert 0 < row["wait_median_s"] <= row["wait_p99_s"]
        assert isinstance(row["peak_memory_bytes"], int)
        assert len(row["rounds"]) == 3
        for figure in ["images_per_s", "images_per_cpu_s", "first_batch_s", "peak_memory_bytes"]:
            assert row[figure] == statistics.median(each[figure] for each in row["rounds"]) > 0
        for each in row["rounds"]:
            assert each["images"] == 8 * each["batches"]  # full, from only 6 files
            assert each["images_per_s"] == pytest.approx(each["images"] / each["seconds"])


@pytest.mark.parametrize(("dtype", "layout"), [("float32", "nchw"), ("uint8", "channels_last")])
def test_compare_gives_each_peer_and_its_ratio(report, jpegs, dtype, layout):
    pytest.importorskip("torchvision")
    names = ["pinfeed", "pinfeed-torch", "dataloader-pillow", "dataloader-v2", "libjpeg-turbo"]
    against = ",".join(names[1:])
    rows = report(jpegs, "--against", against, "--dtype", dtype, "--layout", layout)["results"]
    assert [row["name"] for row in rows] == names
    for row in rows:
        assert row["pinfeed_ratio"] == pytest.approx(rows[0]["images_per_s"] / row["images_per_s"])
    *loaders, bare = (row["levels_from_pillow"] for row in rows)
    assert all(0 <= each["mean"] <= each["largest"] <= 2 for each in loaders)
    assert loaders[2] == {"mean": 0, "largest": 0}  # Pillow itself
    assert bare is None
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize("has_timm", [True, False])
def test_a_dataloader_that_cannot_run_timm_is_left_out(report, jpegs, monkeypatch, has_timm):
    require("timm")
    if not has_timm:
        monkeypatch.setitem(sys.modules, "timm", None)
    names = ["dataloader-pillow", "dataloader-v2"]
    found = report(jpegs, "--recipe", "timm", "--against", ",".join(names))
    assert [row["name"] for row in found["results"]] == ["pinfeed", *names[:has_timm]]
    assert [row["name"] for row in found["left_out"]] == [f"{n}-timm" for n in names[has_timm:]]


def test_files_are_spread_over_the_folder(jpegs):
    settings = core.Settings()
    settings.data, settings.files = jpegs, 2
    assert core.Dataset(settings).paths() == [jpegs / "class0/0.jpg", jpegs / "class1/1.jpg"]


def test_an_odd_path_stays_text(report, tmp_path):
    folder = write_jpegs(tmp_path / 'a "b"\\\n\x1b[2Jé')
    assert report(folder)["settings"]["data"] == str(folder)


def test_the_table_names_the_hardware_and_a_pipe_gets_no_progress_bar(jpegs):
    done = subprocess.run([*COMMAND, jpegs, *QUICK], capture_output=True, text=True, check=True)
    rows = [line for line in done.stdout.splitlines() if line.startswith("pinfeed")]
    assert rows
    assert all(row.endswith(device_name("cpu")) for row in rows)
    assert done.stderr == ""


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_ends_the_run(jpegs):
    screen, terminal = pty.openpty()
    command = [*COMMAND, jpegs, *QUICK, "--seconds", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        try:
            assert select.select([screen], [], [], 60)[0]
            assert b"% pinfeed" in os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            assert process.stdout.read() == b""
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--threads", "1,x"),
        ("--batch-size", "0"),
        ("--depth", "-1"),
        ("--seconds", "nan"),
        ("--dtype", "float8"),
        ("--layout", "chw"),
        ("--transfer", "post"),
        ("--chart", "chart.png"),
        ("--chart", "absent/chart.svg"),
    ],
)
def test_a_wrong_flag_is_named(jpegs, capsys, flag, value):
    with pytest.raises(SystemExit) as stopped:
        sys.exit(main(["bench", str(jpegs), flag, value]))
    assert stopped.value.code == 2
    assert flag in capsys.readouterr().err.splitlines()[-1]


def test_a_missing_folder_is_named(tmp_path, capsys):
    assert main(["bench", str(tmp_path / "absent")]) == 1
    assert "absent" in capsys.readouterr().err


def test_a_broken_file_is_named(jpegs, capsys):
    (jpegs / "class0" / "broken.jpg").write_bytes(b"not an image")
    assert main(["bench", str(jpegs), *QUICK]) == 1
    assert "broken.jpg" in capsys.readouterr().err


def test_the_bare_decoder_takes_only_the_jpegs_and_says_so(report, jpegs, tmp_path):
    (tmp_path / "pngs").mkdir()
    for folder in jpegs / "class0", tmp_path / "pngs":
        Image.new("RGB", (8, 8)).save(folder / "other.jpg", format="PNG")
    _, bare = report(jpegs, "--against", "libjpeg-turbo")["results"]
    assert bare["note"].endswith("takes only 6 of the files")
    (entry,) = report(tmp_path / "pngs", "--against", "libjpeg-turbo")["left_out"]
    assert entry["reason"] == "it takes none of these files"


def test_contenders_that_lack_the_recipe_are_listed_and_spoil_no_ratio(report, jpegs):
    absent = ["pinfeed-torch", "dali", "libjpeg-turbo"]
    output = report(jpegs, "--recipe", "eval", "--threads", "1,2", "--against", ",".join(absent))
    assert [row["pinfeed_ratio"] for row in output["results"]] == [1, 1]
    assert [entry["name"] for entry in output["left_out"]] == absent * 2


def test_cached_rows_are_labelled_and_timed_after_the_cache_is_full(jpegs, report, device):
    tiers = ["memory"] if device == "cpu" else ["memory", "device"]
    flags = ["--device", device, "--cache", ",".join(tiers), "--batch-size", "2"]
    plain, *cached = report(jpegs, *flags)["results"]
    assert (plain["name"], plain["cached"], plain["cached_share"]) == ("pinfeed", False, 0)
    assert [row["name"] for row in cached] == [f"pinfeed-cached-{tier}" for tier in tiers]
    for row in cached:
        assert (row["cached"], row["cached_share"]) == (True, 1)
        assert row["filling_images_per_s"] > 0


def test_a_bare_read_is_measured_beside_a_device(jpegs, report, device):
    results = report(jpegs, "--device", device, "--against", "bare-read")["results"]
    assert [row["name"] for row in results] == ["pinfeed", "bare-read"][: 1 + (device != "cpu")]
    assert results[-1]["images_per_s"] > 0


def test_no_other_command_loads_the_benchmark(jpegs):
    program = (
        "import sys; from pinfeed._cli import main; main(sys.argv[1:]); "
        "print('loaded:', [name for name in sys.modules if name.startswith('pinfeed._bench')])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, "check", jpegs], text=True)
    assert printed.endswith("loaded: []\n")

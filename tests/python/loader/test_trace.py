import itertools
import json
import os
import time
from collections import Counter, defaultdict

import pytest

import pinfeed as pf
from generated.pictures import write_noise


def make(root, **options):
    return pf.Loader(pf.ImageFolder(root), [pf.CenterCrop(8)], batch_size=4, **options)


def tracks_of(path):
    """Each track's slices in order, by its name. None may overlap."""
    events = json.loads(path.read_bytes().decode("utf-8"))["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        assert event["pid"] == os.getpid() and event["ts"] >= 0 and event["dur"] > 0
        tracks[names[event["tid"]]].append(event)
    for slices in tracks.values():
        assert all(a["ts"] + a["dur"] < b["ts"] for a, b in itertools.pairwise(slices))
    return tracks


def of_first_epoch(tracks, *prefixes):
    chosen = (slices for name, slices in tracks.items() if name.startswith(prefixes))
    return [e for e in itertools.chain(*chosen) if e["args"]["epoch"] == 0]


def test_it_holds_each_sample_and_step_with_the_times_of_the_stats(folder, device, tmp_path):
    with make(folder, device=device, decode="host", threads=2) as loader:
        with loader.trace(tmp_path / "trace.json"):
            for _ in loader:
                time.sleep(0.01)
        stats = loader.stats()
    tracks = tracks_of(tmp_path / "trace.json")
    work = of_first_epoch(tracks, "decoder", "reader")
    stages = ["read", "decode", "augment"]
    for index in range(10):
        own = sorted((e for e in work if e["args"]["index"] == index), key=lambda e: e["ts"])
        assert [e["name"] for e in own] == stages
        assert own[0]["args"]["file"].endswith(f"{index}.jpg")
    for stage in stages:
        traced = sum(e["dur"] for e in work if e["name"] == stage) / 1e6
        assert traced == pytest.approx(stats["host_stage_s"][stage], abs=1e-7)
    assert [e["name"] for e in tracks["consumer"]] == ["wait", "step", "wait", "step", "wait"]
    assert all(e["dur"] >= 10_000 for e in tracks["consumer"][1::2])
    assert [e["args"]["batch_position"] for e in of_first_epoch(tracks, "submit")] == [0, 4, 8]


def test_it_holds_the_stages_of_the_device(folder, device, tmp_path):
    if device == "cpu":
        pytest.skip("the host has no events")
    with make(folder, device=device, decode="device", transfer="copy") as loader:
        with loader.trace(tmp_path / "trace.json"):
            list(loader)
        stats = loader.stats()
    tracks = tracks_of(tmp_path / "trace.json")
    traced = Counter()
    for event in of_first_epoch(tracks, "device queue", "bus"):
        traced[event["name"]] += event["dur"] / 1e6
    assert set(stats["device_stage_s"]) == {"upload", "huffman", "index", "idct", "finish"}
    for stage, seconds in stats["device_stage_s"].items():
        assert traced[stage] == pytest.approx(seconds, abs=1e-5)
    assert "pack scan" in {e["name"] for e in of_first_epoch(tracks, "decoder", "reader")}


def test_file_names_stay_text(tmp_path):
    names = ['a"},{"ph":\\.jpg', "b\n\t\x01.jpg", "c猫.jpg", "d\udcff.jpg"]
    for name in names:
        write_noise(tmp_path / "data" / name)
    with make(tmp_path / "data") as loader, loader.trace(tmp_path / "\udcff.json"):
        list(loader)
    work = of_first_epoch(tracks_of(tmp_path / "\udcff.json"), "decoder", "reader")
    assert {os.path.basename(e["args"]["file"]) for e in work} == {*names[:3], "d\ufffd.jpg"}


def test_it_keeps_only_the_latest_events(folder, tmp_path):
    path = tmp_path / "trace.json"
    with make(folder) as loader, loader.trace(path, max_events=100):
        list(itertools.islice(loader.repeat(), 60))
    tracks = tracks_of(path)
    assert sum(map(len, tracks.values())) == 100
    assert tracks["consumer"][-1]["args"]["epoch"] == 19
    assert json.loads(path.read_text())["otherData"]["dropped_events"] >= 20 * 30 - 100


def test_it_is_written_after_an_error_and_a_close_and_can_be_taken_again(folder, tmp_path):
    loader = make(folder)
    with loader.trace(tmp_path / "empty.json"):
        pass
    assert not tracks_of(tmp_path / "empty.json")
    list(loader)
    with pytest.raises(KeyError), loader.trace(tmp_path / "trace.json"), loader:
        next(iter(loader))
        raise KeyError
    assert {e["args"]["epoch"] for e in tracks_of(tmp_path / "trace.json")["consumer"]} == {1}


def test_it_follows_a_loader_that_learns_its_rank_late(folder, tmp_path, monkeypatch):
    with make(folder, shuffle=True) as loader, loader.trace(tmp_path / "trace.json"):
        monkeypatch.setenv("RANK", "1")
        monkeypatch.setenv("WORLD_SIZE", "2")
        list(loader)
    assert len(of_first_epoch(tracks_of(tmp_path / "trace.json"), "decoder", "reader")) == 5 * 3


def test_wrong_uses_are_refused(folder, tmp_path):
    path = tmp_path / "trace.json"
    with make(folder) as loader:
        with pytest.raises(FileNotFoundError), loader.trace(tmp_path / "no" / "trace.json"):
            pass
        with pytest.raises(ValueError, match="max_events"), loader.trace(path, max_events=0):
            pass
        with loader.trace(path):
            with pytest.raises(RuntimeError, match="already tracing"), loader.trace(path):
                pass
            list(loader)
    assert tracks_of(path)["consumer"]

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from generated.encoders import noise, saved
from pinfeed._cli import main

COMMAND = [sys.executable, "-m", "pinfeed", "check"]


@pytest.fixture
def data(tmp_path):
    for name, format, width in [
        ("cat/0.jpg", "JPEG", 30),
        ("cat/1.jpg", "PNG", 30),
        ("cat/2.jpg", "JPEG", 50),
        ("dog/0.bmp", "BMP", 10),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(saved(noise("RGB", width, 20), format))
    return tmp_path


def check(capsys, data, *options):
    status = main(["check", str(data), "--json", *options])
    out, err = capsys.readouterr()
    assert err == ""
    return status, json.loads(out)


def test_a_sound_dataset_is_counted(data, capsys):
    status, report = check(capsys, data)
    assert (status, report["samples"], report["good"], report["bad"]) == (0, 4, 4, [])
    assert report["bytes"] == sum(path.stat().st_size for path in data.glob("*/*"))
    assert report["formats"] == {"JPEG": 2, "PNG": 1, "BMP": 1}
    assert [(row["name"], row["count"]) for row in report["classes"]] == [("cat", 3), ("dog", 1)]
    sizes = report["sizes"]
    assert (sizes["distinct"], sizes["smallest"]["width"], sizes["largest"]["width"]) == (3, 10, 50)
    assert sizes["commonest"][0] == {"width": 30, "height": 20, "count": 2}


def test_each_bad_file_is_listed_with_its_reason(data, capsys):
    (data / "cat/3.jpg").write_bytes(saved(noise(), "JPEG")[:-100])
    (data / "dog/0.bmp").write_bytes(b"")
    status, report = check(capsys, data, "--threads", "3")
    assert status == 1
    assert [(bad["index"], bad["name"]) for bad in report["bad"]] == [
        (3, f"{data}/cat/3.jpg"),
        (4, f"{data}/dog/0.bmp"),
    ]
    assert "truncated" in report["bad"][0]["reason"]
    assert report["classes"][1] == {"label": 1, "name": "dog", "count": 0}
    assert len(check(capsys, data, "--allow-truncated")[1]["bad"]) == 1
    assert check(capsys, data, "--max-pixels", "1")[1]["sizes"] is None
    assert main(["check", str(data)]) == 1
    assert f"bad: {data}/dog/0.bmp: the file is empty\n3 good" in capsys.readouterr().out


def test_odd_names_stay_text(data, capsys):
    folder = data / os.fsdecode(b'\x1b[2J"\n\xff' + "é\u202e".encode())
    folder.mkdir()
    (folder / "a.jpg").write_bytes(b"\x1b]0;title\a")
    assert check(capsys, data)[1]["bad"][0]["name"] == f'{data}/\x1b[2J"\n\\xffé\u202e/a.jpg'
    assert main(["check", str(data)]) == 1
    out = capsys.readouterr().out
    assert rf'bad: {data}/\x1b[2J"\n\xffé\u202e/a.jpg: ' in out
    assert out.replace("\n", "").isprintable()


def test_a_terminal_gets_a_bar_and_ctrl_c_stops_it(tmp_path):
    (tmp_path / "0.png").write_bytes(saved(noise().resize((2000, 2000)), "PNG", compress_level=1))
    for i in range(1, 5000):
        (tmp_path / f"{i}.png").symlink_to("0.png")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, tmp_path, "--threads", "2"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        # A shell ignores the signal in background jobs, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b"/5000" not in shown:
            shown += os.read(ours, 100)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 130)
    os.close(ours)


def test_what_the_system_refuses_is_one_line(capsys):
    assert main(["check", "x" * 5000]) == 1
    assert "too long" in capsys.readouterr().err

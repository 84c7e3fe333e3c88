"""The tutorial, followed from top to bottom, prints what the page shows."""

import contextlib
import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from conftest import DEVICES
from manual import ROOT, Page
from optional import require
from pinfeed import _cli


def run_command(line, monkeypatch):
    program, *arguments = shlex.split(line)
    if program == "pinfeed":
        _cli.main(arguments)
    elif program == "python":
        monkeypatch.setattr(sys, "argv", arguments)
        runpy.run_path(ROOT / arguments[0], run_name="__main__")
    else:
        assert program == "rm"
        Path(*arguments).unlink()


def without_measurements(output):
    """Times differ from run to run, and with them all that a report says after its first word."""
    output = re.sub(r"^5[7-9] of 60", "60 of 60", output)  # other hardware rounds otherwise
    return re.sub(r"\d+\.\d+|(?<=^Bottleneck)(?s:.*)", "", output)


def test_it_prints_and_draws_what_the_page_shows(tmp_path, monkeypatch, capsys):
    require("torch").set_num_threads(1)  # on tiny images its threads only wait for each other
    monkeypatch.chdir(tmp_path)
    page, names, printed = Page(ROOT / "docs/tutorial.md"), {}, ""
    with contextlib.ExitStack() as loaders:
        for block in page.blocks:
            if block.language == "sh":
                run_command(block.code, monkeypatch)
            elif block.language == "python":
                code = block.code
                if "cuda" not in DEVICES:
                    code = code.replace('"cuda"', '"cpu"')
                exec(compile("\n" * (block.line - 1) + code, page.path, "exec"), names)
                loaders.callback(names["train"].close)
            elif printed:
                assert without_measurements(printed) == without_measurements(block.code)
            else:
                assert all(Path(name).is_file() for name in block.code.split()), block.code
            printed = capsys.readouterr().out
        assert next(iter(names["train"]))[0].shape == (256, 3, 224, 224)

    for made, shown in [("sheet.png", "preview.png"), ("augmented.png", "augmented.png")]:
        ours, theirs = (
            np.asarray(Image.open(path).convert("RGB"), int)
            for path in (made, ROOT / "docs/pictures" / shown)
        )
        # The page's have a palette, and the captions' font may differ.
        assert abs(ours - theirs).mean() < 4, "run scripts/draw_manual.py"

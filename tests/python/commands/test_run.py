"""`pinfeed run`."""

import re
import subprocess
import sys

import pytest

from optional import require
from processes.training import PROGRAMS, free_port, run, torchrun

pytestmark = pytest.mark.pillow_13

RUN = ["-m", "pinfeed", "run"]


@pytest.mark.parametrize(
    ("trainer", "launcher", "ranks"), [("accelerate", torchrun(2), 2), ("lightning", [], 2)]
)
def test_a_script_ends_with_the_same_weights(trainer, launcher, ranks, folder):
    require(trainer)
    script = PROGRAMS / "training_twice.py", folder, trainer
    output = run(*launcher, *RUN, "--cache=auto", *script, MASTER_PORT=free_port())
    digests = re.findall(r"weights (\w{64}) (\w{64})", output)
    assert [ours == theirs for ours, theirs in digests] == [True] * ranks
    counts = re.findall(r"0 translated, (\d+) recorded, 0 plain", output)
    assert len(counts) == ranks, output
    assert min(map(int, counts)) >= 10


def pinfeed_run(*arguments, **options):
    command = [sys.executable, *RUN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_the_script_sees_what_python_would_show_it(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("mark = 'kept'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    (tmp_path / "show.py").write_text(
        "import sys, sitecustomize\n"
        "print(__name__, sys.argv, sys.path, 'torch' in sys.modules, sitecustomize.mark)\n"
        "sys.exit(7)"
    )
    for start in ["show.py"], ["-m", "show"]:
        words = [*start, "--device", "x", "-m", "--", "-h"]
        ours = pinfeed_run("--device", "cpu", *words, cwd=tmp_path)
        theirs = subprocess.run(
            [sys.executable, *words], capture_output=True, text=True, cwd=tmp_path
        )
        assert (ours.returncode, ours.stdout) == (7, theirs.stdout)
        assert "0 translated, 0 recorded, 0 plain" in ours.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a script"),
        (["--device", "abacus", "a.py"], "abacus"),
        (["--cache", "plenty", "a.py"], "a size such as"),
        (["--cache", "tape=1GB", "a.py"], "memory=, device="),
        (["missing.py"], "missing.py"),
    ],
)
def test_wrong_arguments_are_named(arguments, cause):
    result = pinfeed_run(*arguments)
    assert result.returncode == 2
    assert cause in result.stderr

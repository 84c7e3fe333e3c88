"""What each release promised still holds. If one of these fails, fix the code, not the record."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest

from compatibility import seeded, surface
from conftest import missing
from manual import ROOT, Page, compile_cpp_blocks
from optional import require

RECORDS = sorted(Path(__file__).parent.glob("releases/*.json"))
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture(params=RECORDS, ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text())


def takes_every_call(before, now):
    """Whether each call that suited the parameters `before` means the same now."""
    if before is None or now is None:
        return before is None
    positional = [name for name, kind, _ in before if kind in BY_POSITION]
    if [name for name, kind, _ in now if kind in BY_POSITION][: len(positional)] != positional:
        return False
    old, new = ({name: default for name, _, default in each} for each in (before, now))
    kept = all(name in new and default in (None, new[name]) for name, default in old.items())
    added = [default for name, kind, default in now if name not in old and "VAR" not in kind]
    return kept and None not in added


@pytest.mark.parametrize(
    ("now", "verdict"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, True),
        (lambda a=0, b=1, c=2: 0, True),
        (lambda a, d=0, b=1, *, c=2: 0, False),
        (lambda a, b=2, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_the_comparison_of_signatures_notices_a_break(now, verdict):
    before = surface.parameters_of(lambda a, b=1, *, c=2: 0)
    assert takes_every_call(before, surface.parameters_of(now)) == verdict


def test_python_names_and_signatures_stand(release):
    require("torchvision")
    now = surface.python_names()
    assert [name for name in release["names"] if name not in now] == []
    assert [
        n for n, before in release["names"].items() if not takes_every_call(before, now[n])
    ] == []


def test_flags_and_their_defaults_stand(release):
    assert release["flags"].items() - surface.command_flags().items() == set()


def test_the_keys_of_stats_stand(release, tmp_path):
    assert set(release["stats"]) <= set(seeded.resumable("folder", tmp_path).stats())


def test_random_graphs_give_the_same_bytes(release, device, tmp_path):
    numbers = range(len(release["graphs"]))
    assert [seeded.random_graph(n, tmp_path, device=device) for n in numbers] == release["graphs"]


def test_the_drop_in_gives_the_same_bytes(release, tmp_path):
    assert {of: seeded.drop_in(of, tmp_path) for of in release["drop-in"]} == release["drop-in"]


def test_a_checkpoint_of_each_source_resumes(release, tmp_path):
    for source, saved in release["checkpoints"].items():
        with seeded.resumable(source, tmp_path) as loader:
            loader.load_state_dict(saved["state"])
            assert seeded.hash_of(itertools.islice(loader.repeat(), 4)) == saved["next"], source


def test_the_cpp_of_its_manual_compiles(release, tmp_path):
    shown = subprocess.run(
        ["git", "-C", ROOT, "show", f"{release['commit']}:docs/cpp.md"], capture_output=True
    )
    if shown.returncode != 0:
        missing("the release's commit")
    (tmp_path / "cpp.md").write_bytes(shown.stdout)
    result = compile_cpp_blocks([Page(tmp_path / "cpp.md")])
    assert result.returncode == 0, result.stderr

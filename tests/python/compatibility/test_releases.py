"""What each release promised still holds. If one of these fails, fix the code, not the record."""

import gzip
import itertools
import json
import pickle
import shutil
import subprocess
from pathlib import Path

import pytest

from compatibility import checkpoints, newer, seeded, stored, surface
from conftest import missing
from manual import ROOT, Page, compile_cpp_blocks
from optional import require

RELEASES = Path(__file__).parent / "releases"
RECORDS = {path.stem: json.loads(path.read_text()) for path in sorted(RELEASES.glob("*.json"))}
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

pytestmark = pytest.mark.usefixtures("cache")


def each_release_with(key):
    """Gives a test each record that has this, with the folder of its stored files."""
    records = {name: {**each, "folder": RELEASES / name} for name, each in RECORDS.items()}
    found = [pytest.param(each, id=name) for name, each in records.items() if each.get(key)]
    assert found
    return pytest.mark.parametrize("release", found)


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


@each_release_with("names")
def test_python_names_and_signatures_stand(release):
    require("torchvision")
    now = surface.python_names()
    assert [name for name in release["names"] if name not in now] == []
    assert [
        n for n, before in release["names"].items() if not takes_every_call(before, now[n])
    ] == []


@each_release_with("flags")
def test_flags_and_their_defaults_stand(release):
    assert release["flags"].items() - surface.command_flags().items() == set()


@each_release_with("stats")
def test_the_keys_of_stats_stand(release, tmp_path):
    assert set(release["stats"]) <= set(checkpoints.resumable("folder", tmp_path).stats())


@each_release_with("graphs")
def test_random_graphs_give_the_same_bytes(release, device, tmp_path):
    numbers = range(len(release["graphs"]))
    assert [seeded.random_graph(n, tmp_path, device=device) for n in numbers] == release["graphs"]


@each_release_with("drop-in")
def test_the_drop_in_gives_the_same_bytes(release, tmp_path):
    assert {of: seeded.drop_in(of, tmp_path) for of in release["drop-in"]} == release["drop-in"]


@each_release_with("checkpoints")
def test_a_checkpoint_of_each_source_resumes(release, tmp_path):
    for source, saved in release["checkpoints"].items():
        with checkpoints.resumable(source, tmp_path) as loader:
            loader.load_state_dict(saved["state"])
            assert seeded.hash_of(itertools.islice(loader.repeat(), 4)) == saved["next"], source


@each_release_with("runs")
def test_newer_operators_and_targets_give_the_same_bytes(release, device, tmp_path):
    runs = {name: newer.run(name, tmp_path, device=device) for name in release["runs"]}
    assert runs == release["runs"]


@pytest.mark.parametrize(("version", "of"), [("0.1.0", seeded), ("0.2.0", newer)])
def test_pickled_arguments_load(version, of):
    loaded = pickle.loads((RELEASES / version / "arguments.pickle").read_bytes())
    for old, new in zip(loaded, of.ARGUMENTS, strict=False):
        assert type(old) is type(new)
        assert {name: getattr(old, name) for name in vars(new)} == vars(new)


@each_release_with("published indexes")
@pytest.mark.parametrize("kind", stored.SHARDS)
def test_a_published_index_opens(release, kind):
    if kind == "parquet":
        require("pyarrow")
    assert stored.read_published(kind, release["folder"]) == release["published indexes"][kind]


@each_release_with("cached indexes")
@pytest.mark.parametrize("kind", stored.INDEXED)
def test_an_index_in_the_cache_is_used_as_it_is(release, kind, tmp_path, cache):
    if kind == "parquet":
        require("pyarrow")
    read = stored.INDEXED[kind](tmp_path, release["folder"])
    read()
    [entry] = cache.glob("indexes/*/data")
    index = gzip.decompress((release["folder"] / f"cached-{kind}.index.gz").read_bytes())
    here = stored.sections_of(entry.read_bytes())[:2]
    entry.unlink()
    entry.write_bytes(stored.moved(index, here))
    written = entry.stat()
    assert read() == release["cached indexes"][kind]
    assert (entry.stat().st_ino, entry.stat().st_ctime_ns) == (written.st_ino, written.st_ctime_ns)


@each_release_with("kept samples")
def test_kept_samples_serve_the_first_epoch(release, device, tmp_path):
    shutil.copytree(release["folder"] / "samples", tmp_path / "samples")
    served = stored.read_kept(release["folder"], tmp_path, device=device)
    assert served == (release["kept samples"], len(stored.ENCODINGS))


@each_release_with("commit")
def test_the_cpp_of_its_manual_compiles(release, tmp_path):
    page = f"{release['commit']}:{release.get('cpp manual', 'docs/cpp.md')}"
    if not shutil.which("git"):
        missing("git")
    shown = subprocess.run(["git", "-C", ROOT, "show", page], capture_output=True)
    if shown.returncode != 0:
        missing("the release's commit")
    (tmp_path / "cpp.md").write_bytes(shown.stdout)
    result = compile_cpp_blocks([Page(tmp_path / "cpp.md")])
    assert result.returncode == 0, result.stderr

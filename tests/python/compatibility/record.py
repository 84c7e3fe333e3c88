"""Records what the installed pinfeed promises. Run it once for each release, from tests/python:

    python -m compatibility.record VERSION

It writes releases/VERSION.json, and stored files into releases/VERSION/. Runs that an earlier
record has are left out. A commit cannot name itself: fill "commit" in once the release is made, and
its C++ examples and manual are then built too.
"""

import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

from compatibility import checkpoints, newer, stored, surface

RELEASES = Path(__file__).parent / "releases"


def record(folder, earlier, new_root):
    def part(key, names, make):
        known = {name for release in earlier for name in release.get(key, ())}
        return {key: {name: make(name) for name in names if name not in known}}

    def cached_index(kind):
        return stored.write_cached_index(kind, folder, new_root())

    (folder / "arguments.pickle").write_bytes(pickle.dumps(newer.ARGUMENTS, protocol=4))
    with checkpoints.resumable("folder", new_root()) as loader:
        stats = sorted(loader.stats())
    return {
        "commit": None,
        "cpp manual": "docs/reference/cpp.md",
        "names": surface.python_names(),
        "flags": surface.command_flags(),
        "stats": stats,
        **part("runs", newer.RUNS, lambda name: newer.run(name, new_root())),
        **part("checkpoints", checkpoints.NAMES, lambda n: checkpoints.checkpoint(n, new_root())),
        "published indexes": {kind: stored.write_published(kind, folder) for kind in stored.SHARDS},
        "cached indexes": {kind: cached_index(kind) for kind in stored.INDEXED},
        "kept samples": stored.write_kept(folder),
    }


def as_lines(value, depth=2):
    """JSON with a line for each entry of the first two levels."""
    if depth == 0 or not isinstance(value, dict):
        return json.dumps(value)
    entries = (f"{json.dumps(key)}: {as_lines(inner, depth - 1)}" for key, inner in value.items())
    return "{\n" + ",\n".join(entries) + "\n}"


def main(version):
    folder, target = RELEASES / version, RELEASES / f"{version}.json"
    earlier = [json.loads(path.read_text()) for path in RELEASES.glob("*.json") if path != target]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        made = record(folder, earlier, lambda: Path(tempfile.mkdtemp(dir=scratch)))
    target.write_text(as_lines(made) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])

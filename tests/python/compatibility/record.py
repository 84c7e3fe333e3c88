"""Prints the record of the installed pinfeed. Run it once for each release, from tests/python:

python -m compatibility.record COMMIT > compatibility/releases/VERSION.json
"""

import itertools
import json
import sys
import tempfile
from pathlib import Path

from compatibility import seeded, surface


def checkpoint(source, root):
    with seeded.resumable(source, root, seed=5) as loader:
        steps = loader.repeat()
        list(itertools.islice(steps, 4))
        return {"state": loader.state_dict(), "next": seeded.hash_of(itertools.islice(steps, 4))}


def record(commit, root):
    with seeded.resumable("folder", root) as loader:
        stats = sorted(loader.stats())
    return {
        "commit": commit,
        "names": surface.python_names(),
        "flags": surface.command_flags(),
        "stats": stats,
        "graphs": [seeded.random_graph(number, root) for number in range(seeded.GRAPHS)],
        "drop-in": {version: seeded.drop_in(version, root) for version in ["v1", "v2"]},
        "checkpoints": {source: checkpoint(source, root) for source in seeded.SOURCES},
    }


def as_lines(value, depth=2):
    """JSON with a line for each entry of the first two levels."""
    if depth == 0 or not isinstance(value, dict):
        return json.dumps(value)
    entries = (f"{json.dumps(key)}: {as_lines(inner, depth - 1)}" for key, inner in value.items())
    return "{\n" + ",\n".join(entries) + "\n}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(as_lines(record(sys.argv[1], Path(scratch))))

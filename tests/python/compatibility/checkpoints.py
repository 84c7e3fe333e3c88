"""Loaders whose checkpoints every release must resume."""

import itertools

import pinfeed as pf
from compatibility import newer, seeded

SOURCES = seeded.SOURCES | newer.SOURCES
NAMES = [*SOURCES, *newer.SAMPLED]


def resumable(name, root, seed=0):
    if name in SOURCES:
        source, ops, options = SOURCES[name], [pf.RandomResizedCrop(12)], {"shuffle": True}
    else:
        source, ops, options = newer.SAMPLED[name]
    return pf.Loader(source(root), ops, seed=seed, **{"batch_size": 4, **options})


def checkpoint(name, root):
    with resumable(name, root, seed=5) as loader:
        steps = loader.repeat()
        list(itertools.islice(steps, 4))
        return {"state": loader.state_dict(), "next": seeded.hash_of(itertools.islice(steps, 4))}

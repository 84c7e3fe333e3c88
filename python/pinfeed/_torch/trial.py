"""Trying the user's code without using up its random draws."""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


@contextmanager
def trial() -> Iterator[Callable[[], bool]]:
    """Puts the global generators back afterwards. Gives a function that says if any has drawn."""
    before = _states()
    try:
        yield lambda: pickle.dumps(_states()) != pickle.dumps(before)
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
        torch.set_rng_state(torch.from_numpy(before[2]))


def _states() -> tuple[Any, Any, Any]:
    return random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()

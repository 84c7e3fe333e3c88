"""Which rank this process is. Distribution is the framework's job; a loader only agrees with it."""

import os
import sys

from .. import _native


def process_group() -> tuple[int, int] | None:
    """The rank and world size, if torch.distributed or JAX is initialised. It imports neither."""
    torch = sys.modules.get("torch.distributed")
    if torch is not None and torch.is_available() and torch.is_initialized():
        return torch.get_rank(), torch.get_world_size()
    jax = sys.modules.get("jax")
    if jax is not None and getattr(jax.distributed, "is_initialized", bool)():
        return jax.process_index(), jax.process_count()
    return None


def ranks_now() -> tuple[int, int]:
    return process_group() or (int(os.getenv("RANK") or 0), int(os.getenv("WORLD_SIZE") or 1))


def share_the_machine() -> None:
    """Tells the library how many ranks run here, for launchers whose variables do not say.

    Unless all of them do, there is taken to be one for each GPU.
    """
    rank, size = process_group() or (0, 1)
    torch = sys.modules.get("torch")
    on_one_machine = _native.job_is_on_one_machine()
    if size > 1 and not on_one_machine:
        gpus = torch.cuda.device_count() if torch is not None else 0
        size = min(size, gpus or (size if on_one_machine is None and torch is not None else 1))
    _native.assume_local_ranks(rank % size, size)


def resolve(rank: int | None, world_size: int | None) -> tuple[int | None, int | None]:
    """Completes the arguments from the process group. The library takes the rest from torchrun."""
    group = None if world_size == 1 else process_group()
    if group is None:
        return rank, world_size
    if rank is None and world_size not in (None, group[1]):
        raise ValueError(
            f"world_size is {world_size} in a process group of {group[1]}: give rank too"
        )
    return group[0] if rank is None else rank, group[1] if world_size is None else world_size


def require_agreement(settled: tuple[int, int]) -> None:
    group = process_group()
    if group is not None and group != settled:
        raise RuntimeError(
            f"this loader was first used as rank {settled[0]} of {settled[1]}, but the process "
            f"group says rank {group[0]} of {group[1]}. Use it, len() included, only after the "
            "group is initialised; or give rank and world_size (world_size=1 reads everything here)"
        )

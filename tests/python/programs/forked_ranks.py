"""Starts a program's ranks with torchrun's variables, and imports PyTorch once for them all.

Arguments: the number of ranks, the program, and the program's own.
"""

import multiprocessing
import os
import runpy
import sys

import torch.distributed  # noqa: F401


def start(rank):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), MASTER_ADDR="127.0.0.1")
    os.environ.update(WORLD_SIZE=count, LOCAL_WORLD_SIZE=count)
    runpy.run_path(sys.argv[0], run_name="__main__")


_, count, *sys.argv = sys.argv
forking = multiprocessing.get_context("fork")
ranks = [forking.Process(target=start, args=[rank]) for rank in range(int(count))]
for rank in ranks:
    rank.start()
for rank in ranks:
    rank.join()
sys.exit(any(rank.exitcode for rank in ranks))

"""Imports PyTorch, and then forks scripts for `forked_ranks.py`: a line of JSON in, a line out."""

import json
import multiprocessing
import os
import runpy
import sys

# From here on, whatever an import prints stays out of the answers.
answers = os.fdopen(os.dup(1), "w")
for stream in 1, 2:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

import torchvision  # noqa: E402, F401

multiprocessing.set_start_method("fork")  # so that workers, too, import nothing again
ended = {}


def status_of(pid):
    if pid not in ended and (found := os.waitpid(pid, os.WNOHANG))[0]:
        ended[pid] = os.waitstatus_to_exitcode(found[1])
    return ended.get(pid)


def become(argv, variables, log):
    answers.close()
    for stream in 1, 2:
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    os.environ.update(variables)
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
    sys.exit()


for request in map(json.loads, sys.stdin):
    if "status_of" in request:
        answer = status_of(request["status_of"])
    elif (answer := os.fork()) == 0:
        become(**request)
    print(json.dumps(answer), file=answers, flush=True)

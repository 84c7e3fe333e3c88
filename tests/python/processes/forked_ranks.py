"""Runs PyTorch scripts on the CPU as torchrun would, but imports PyTorch only once.

Importing it takes longer than the scripts train. So one process, `fork_server.py`, imports it and
forks all the ranks.
"""

import contextlib
import json
import subprocess
import time

from optional import require
from processes.training import PATIENCE_S, PROGRAMS, free_port, started


class Launcher:
    def __init__(self, server, logs):
        self._server, self._logs = server, logs

    def ask(self, **request):
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return json.loads(self._server.stdout.readline())

    def start(self, arguments, ranks=1, **variables):
        """With one rank it is a plain `python`, without torchrun's variables."""
        log = self._logs / f"{len(list(self._logs.iterdir()))}.log"
        log.touch()
        if ranks > 1:
            variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
            variables |= {"WORLD_SIZE": ranks, "LOCAL_WORLD_SIZE": ranks, "TORCHELASTIC_RUN_ID": 0}
        pids = []
        for rank in range(ranks):
            own = {"RANK": rank, "LOCAL_RANK": rank} if ranks > 1 else {}
            own = {name: str(value) for name, value in (variables | own).items()}
            pids.append(self.ask(argv=list(map(str, arguments)), variables=own, log=str(log)))
        return Job(self, pids, log)


class Job:
    def __init__(self, launcher, pids, log):
        self._launcher, self.pids, self._log = launcher, pids, log

    def statuses(self):
        """None for a rank that still runs."""
        return [self._launcher.ask(status_of=pid) for pid in self.pids]

    def finish(self):
        """Returns what its ranks printed. It does not wait for the others once one has failed."""
        deadline = time.monotonic() + PATIENCE_S
        while None in (statuses := self.statuses()) and not any(statuses):
            assert time.monotonic() < deadline, self._log.read_text()
            time.sleep(0.02)
        assert not any(statuses), self._log.read_text()
        return self._log.read_text()


@contextlib.contextmanager
def launching(logs):
    """Ranks that still run at the end are killed."""
    require("torchvision")
    with started(PROGRAMS / "fork_server.py", stdin=subprocess.PIPE) as server:
        yield Launcher(server, logs)

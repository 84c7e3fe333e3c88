"""One thread that does jobs in order.

ThreadPoolExecutor takes none once the main thread has ended, while a training thread may go on.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from pinfeed._loader.at_exit import close_at_exit


class JobThread:
    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()
        close_at_exit(self)

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        result: Future[Any] = Future()
        self._jobs.put((job, result))
        if self._is_closed:
            result.cancel()
        return result

    def close(self) -> bool:
        """Waits for the job in hand, and drops the others. False if that job itself calls it."""
        self._is_closed = True
        self._jobs.put(None)
        if threading.current_thread() is self._thread:  # the garbage collector runs anywhere
            return False
        self._thread.join()
        return True

    def _run(self) -> None:
        while (task := self._jobs.get()) is not None:
            self._do(*task)
            del task  # or its batch would be held until the next job

    def _do(self, job: Callable[[], Any], result: Future[Any]) -> None:
        if self._is_closed:
            result.cancel()
            return
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)

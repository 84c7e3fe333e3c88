"""Run by each Python that `pinfeed run` starts, directly or not. It waits for `import torch`.

So a script's first lines, which often set variables that PyTorch reads, still come first.
"""

import atexit
import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _AfterTorch:
    """A finder that leaves the finding to the others."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings, self._is_finding = settings, False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch" or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                execute(module)
                self._install()

            spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec

    def _install(self) -> None:
        from pinfeed import Cache
        from pinfeed._recording.installation import record_every_loader

        cache = self._settings["cache"]
        record_every_loader(
            self._settings["device"], Cache(**cache) if type(cache) is dict else cache
        )


def _report(script_process: int) -> None:
    """The script's own process always reports, and the others if they had a loader."""
    if os.getpid() == script_process or "pinfeed._recording.tally" in sys.modules:
        from pinfeed._recording.tally import report, stats

        if os.getpid() == script_process or any(stats().values()):
            print(report(), file=sys.stderr)


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    settings = json.loads(os.environ.get("PINFEED_RUN", "{}"))
    if settings.get("prefix") == sys.prefix:  # another environment's Python may lack pinfeed
        sys.meta_path.insert(0, _AfterTorch(settings))
        atexit.register(_report, settings["process"])

    this = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__) is None:
        sys.modules[__name__] = this
    else:  # the one that this file has hidden
        importlib.import_module(__name__)


if __name__ == "sitecustomize":
    _start()

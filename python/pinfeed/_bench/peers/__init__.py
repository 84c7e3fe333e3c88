"""Other projects' loaders, on the `basic` recipe. Each module has `contenders(work)`."""

import importlib
import importlib.util
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pinfeed._bench import core, distance
from pinfeed._bench.contender import Contender, first_images, printable
from pinfeed._bench.peers.work import Work
from pinfeed._bench.remote import Remote

PACKAGES = {
    "turboloader": "turboloader",
    "spdl": "spdl",
    "ffcv": "ffcv",
    "mlx-data": "mlx.data",
    "webdataset": "webdataset",
    "litdata": "litdata",
    "dali": "nvidia.dali",
}
"""The name that each is imported by."""
_STREAMING = ("webdataset", "litdata")
"""These have `remote_contenders(work, served)` too."""
_TRAINING = ("dali",)
"""These can feed the model of --train."""


def contenders(dataset: core.Dataset, settings: core.Settings, scratch: Path) -> list[Contender]:
    """Writes converted datasets into `scratch`, which must outlive the rounds."""

    def prepare(name: str) -> list[Contender]:
        return _prepared(name, Work.of(dataset, settings, scratch / name))

    return _of_each(PACKAGES, settings, prepare)


def remote_contenders(
    dataset: core.Dataset, settings: core.Settings, served: Remote
) -> list[Contender]:
    """Those that stream, each on its own format from the server."""

    def prepare(name: str) -> list[Contender]:
        work = Work.of(dataset, settings, served.server.folder / name)
        work.scratch.mkdir()
        rows = _module(name).remote_contenders(work, served)
        return [replace(served.counted(each), explain_failure=_explain) for each in rows]

    return _of_each(_STREAMING, settings, prepare, "-remote")


def _of_each(
    names: Iterable[str],
    settings: core.Settings,
    prepare: Callable[[str], list[Contender]],
    ending: str = "",
) -> list[Contender]:
    found = []
    for name in filter(settings.compares_with, names):
        if not _is_installed(PACKAGES[name]):
            reason = "it is not installed"
        elif "basic" not in settings.chosen_recipes():
            reason = "it runs only --recipe basic"
        elif settings.train and name not in _TRAINING:
            reason = "it runs only without --train"
        else:
            try:
                found += prepare(name)
                continue
            except Exception as error:  # what another project raises is not ours to list
                reason = _explain(error)
        found.append(Contender.absent(name + ending, reason))
    return found


def _is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None
    except ModuleNotFoundError:  # its parent
        return False


def _module(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")


def _prepared(name: str, work: Work) -> list[Contender]:
    module = _module(name)
    paths = work.paths[: distance.FILES]
    scratch = work.scratch / "check"
    check = replace(
        work, paths=paths, batch_size=len(paths), random=False, trains=False, scratch=scratch
    )
    check.scratch.mkdir(parents=True)
    found = []
    for timed, checked in zip(module.contenders(work), module.contenders(check), strict=True):
        images = first_images(checked.open(1))
        found.append(
            replace(
                timed,
                note="; ".join([timed.note, *_departures(images, work)]),
                distance=distance.from_pillow(images, paths),
                explain_failure=_explain,
            )
        )
    return found


def _departures(images: Any, work: Work) -> list[str]:
    """Read from a real batch, so that a row cannot claim a conversion that it skipped."""
    dtype, last = str(images.dtype).removeprefix("torch."), images.shape[-1] == 3
    found = [f"gives {dtype}, not {work.dtype}"] if dtype != work.dtype else []
    if last == (work.layout == "nchw"):
        found.append(f"leaves channels {'last' if last else 'first'}")
    return found


def _explain(error: BaseException) -> str:
    cause = " ".join(str(error).split())
    if len(cause) > 300:  # a worker's traceback: either end may hold the cause
        cause = f"{cause[:150]} ... {cause[-150:]}"
    return printable(f"it failed with {type(error).__name__}: {cause}")

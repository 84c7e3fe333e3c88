"""Gathers the licences of what a wheel holds, from the packages that it was built with."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

# One header of each library that is compiled in, and so leaves no trace among the linked files.
HEADERS = ("boost/version.hpp", "CL/cl.h", "CL/opencl.hpp", "nlohmann/json.hpp")

# Debian's copyright files point here for the text of the usual licences.
COMMON = Path("/usr/share/common-licenses")


def copyright_file(file: Path) -> Path:
    # By name, because dpkg may know a file in /usr/lib by its other path, in /lib.
    search = subprocess.run(["dpkg-query", "-S", f"*/{file.name}"], capture_output=True, text=True)
    for package, path in re.findall(r"^([^\s:,]+)\S*: (/.*)$", search.stdout, re.M):
        text = Path("/usr/share/doc", package, "copyright")
        if Path(path).resolve() == file.resolve() and text.is_file():
            return text
    sys.exit(f"The licence of {file} is unknown: no package with a copyright file installed it.")


def copy_licences(libraries: Iterable[Path], folder: Path) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("Licences are taken from dpkg's packages: build the wheel on Debian or Ubuntu.")
    texts = {}
    for file in (*libraries, *(Path("/usr/include", header) for header in HEADERS)):
        text = copyright_file(file)
        texts[f"{text.parent.name}/copyright"] = text
        for name in re.findall(rf"{COMMON}/([\w.-]*\w)", text.read_text("utf-8", "replace")):
            texts[f"{COMMON.name}/{name}"] = COMMON / name

    pybind11 = [file for file in metadata.files("pybind11") or () if file.name == "LICENSE"]
    if not pybind11:
        sys.exit("This copy of pybind11 has no LICENSE file. Install pybind11 again, with pip.")
    texts["pybind11/LICENSE"] = Path(pybind11[0].locate())

    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, folder / name)

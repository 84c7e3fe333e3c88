"""Checks that each folder includes only what docs/architecture.md allows. Run it from the root."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE: dict[str, set[str]] = {
    "core": set(),
    "device": {"core"},
    "circular_buffer": {"core", "device"},
    "decoders": {"core", "device"},
    "augment": {"core", "device", "decoders"},
    "sources": {"core"},
    "loader": {"core", "device", "circular_buffer", "decoders", "augment", "sources"},
}
# The folder that implements each public header, by the start of its path.
OWNERS = {
    "core": ("error.h", "random.h", "sample.h", "types.h"),
    "device": ("buffer_pool.h", "device.h", "tensor.h"),
    "circular_buffer": ("circular_buffer.h",),
    "decoders": ("decoder.h", "image.h"),
    "augment": ("graph.h", "operators/", "pixel_", "plan.h"),
    "sources": ("source.h", "sources/"),
    "loader": ("batch.h", "check.h", "loader.h", "pinfeed.h", "sampler.h"),
}
# What only one place may include. No folder of the library is `python/`.
CONFINED = {
    r"CL/|cuda|nvrtc|device/(cuda|opencl)/": ("device/",),
    r"pybind11/|Python\.h": (),
    r"jpeglib\.h|png\.h|webp/": ("decoders/",),
}


def layer_of(path: str) -> str | None:
    public = re.fullmatch(r"(?:include/)?pinfeed/(.*)", path)
    if public:
        return next((name for name, own in OWNERS.items() if public[1].startswith(own)), None)
    return path.partition("/")[0]


def faults_in(file: Path) -> Iterator[str]:
    name = file.as_posix()
    layer = layer_of(name)
    if layer is None:
        yield "no folder owns it: add it to OWNERS"
        return
    for quote, path in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', file.read_text(), re.M):
        if any(re.match(what, path) and not name.startswith(at) for what, at in CONFINED.items()):
            yield f"{path} must not be included here"
        elif quote == '"' and "/" in path:
            if name.startswith("include/") and not path.startswith("pinfeed/"):
                yield f"a public header includes {path}, which is private"
            elif layer_of(path) not in {layer, *MAY_USE[layer]}:
                yield f"{layer} must not depend on {path}"


def link_faults(folder: str) -> Iterator[str]:
    linked = re.findall(r"pinfeed_(\w+)", Path(folder, "CMakeLists.txt").read_text())
    for target in sorted(set(linked) & set(MAY_USE) - {folder, *MAY_USE[folder]}):
        yield f"{folder}/CMakeLists.txt: it must not link {target}"


def main() -> int:
    files = [file for top in ("include", *MAY_USE) for file in sorted(Path(top).rglob("*"))]
    sources = [file for file in files if file.suffix in (".h", ".cpp")]
    faults = [f"{file}: {fault}" for file in sources for fault in faults_in(file)]
    faults += [fault for folder in MAY_USE for fault in link_faults(folder)]
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    return bool(faults) or not sources


if __name__ == "__main__":
    sys.exit(main())

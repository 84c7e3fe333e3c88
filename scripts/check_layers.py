"""Checks that each folder includes only what docs/architecture.md allows. Run it from the root."""

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

MAY_USE: dict[str, set[str]] = {
    "core": set(),
    "device": {"core"},
    "circular_buffer": {"core", "device"},
    "decoders": {"core", "device"},
    "plan": {"core"},
    "render": {"core", "device", "decoders", "plan"},
    "storage": {"core"},
    "sources": {"core", "storage"},
    "cache": {"core", "device", "decoders", "sources"},
}
MAY_USE["loader"] = set(MAY_USE)
MAY_USE["benchmark"] = set(MAY_USE)
MAY_USE["python"] = set(MAY_USE)
# The folder that implements each public header, by the start of its path.
OWNERS = {
    "core": ("error.h", "image.h", "random.h", "sample.h", "targets.h", "types.h"),
    "device": ("buffer_pool.h", "device.h", "image2d.h", "tensor.h"),
    "circular_buffer": ("circular_buffer.h",),
    "decoders": ("decoder.h",),
    "plan": ("graph.h", "operators/", "pixel_", "plan.h"),
    "storage": ("storage.h",),
    "sources": ("source.h", "sources/"),
    "cache": ("cache.h",),
    "loader": ("batch.h", "check.h", "loader.h", "pinfeed.h", "sampler.h"),
}
# What only some places may include.
CONFINED = {
    r"CL/|cuda|nvrtc|device/(cuda|opencl)/": ("device/", "benchmark/", "python/bindings/doctor"),
    r"pybind11/|Python\.h": ("python/",),
    r"benchmark/": ("benchmark/", "python/bench_core.cpp"),
    r"jpeglib\.h|png\.h|webp/": ("decoders/", "benchmark/"),
}
# Built-in operators have what outside ones have: the public headers. Besides those they may include
# their own folder, and these, which hold only arithmetic and conversions to and from text.
OPERATORS = "plan/operators/"
PLAIN_HEADERS = ("core/arithmetic.h", "core/draws.h", "core/spelling/number.h", "core/text.h")


def layer_of(path: str) -> str | None:
    public = re.fullmatch(r"(?:include/)?pinfeed/(.*)", path)
    if public:
        return next((name for name, own in OWNERS.items() if public[1].startswith(own)), None)
    return path.partition("/")[0]


def is_open_to_operators(path: str) -> bool:
    return path.startswith(("pinfeed/", OPERATORS)) or path in PLAIN_HEADERS


def faults_in(file: Path) -> Iterator[str]:
    name = file.as_posix()
    layer = layer_of(name)
    if layer is None:
        yield "no folder owns it: add it to OWNERS"
        return
    for quote, path in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', file.read_text(), re.M):
        if any(re.match(what, path) and not name.startswith(at) for what, at in CONFINED.items()):
            yield f"{path} must not be included here"
        elif "/" in path and (quote == '"' or Path(path).exists()):
            if not any(Path(root, path).exists() for root in (".", "include", file.parent)):
                yield f"there is no {path}"
            elif name.startswith("include/") and not path.startswith("pinfeed/"):
                yield f"a public header includes {path}, which is private"
            elif name.startswith((OPERATORS, *PLAIN_HEADERS)) and not is_open_to_operators(path):
                yield f"{path} is private, and operators use only the public interface"
            elif layer_of(path) not in {layer, *MAY_USE[layer]}:
                yield f"{layer} must not depend on {path}"


def link_faults(folder: str) -> Iterator[str]:
    linked = re.findall(r"pinfeed_(\w+)", Path(folder, "CMakeLists.txt").read_text())
    for target in sorted(set(linked) & set(MAY_USE) - {folder, *MAY_USE[folder]}):
        yield f"{folder}/CMakeLists.txt: it must not link {target}"


def name_faults(headers: list[Path]) -> Iterator[str]:
    """The linker would silently take two types of one name for each other."""
    first: dict[tuple[str, str], Path] = {}
    for header in headers:
        namespace = ""
        for line in header.read_text().splitlines():
            if opened := re.match(r"namespace (\S+) \{", line):
                namespace = opened[1]
            defined = re.match(r"(?:struct|class) (\w+) (?:final )?[:{]", line)
            if defined and first.setdefault((namespace, defined[1]), header) != header:
                yield f"{header}: {first[namespace, defined[1]]} has a {defined[1]} too"


def import_faults() -> Iterator[str]:
    """The Python package has no cycle of imports, and only its command loads the benchmark."""
    root = Path("python")
    files = {name_of(file.relative_to(root)): file for file in root.rglob("*.py")}
    uses = {name: imports_of(name, file) & files.keys() for name, file in files.items()}
    for name, used in uses.items():
        may_measure = name.startswith(("pinfeed._bench", "pinfeed._commands.bench"))
        if not may_measure and any(each.startswith("pinfeed._bench") for each in used):
            yield f"{files[name]}: only the bench command may import the benchmark"
    try:
        # A module may import from its own package, which has begun to load by then.
        graph = {name: {u for u in used if not name.startswith(u)} for name, used in uses.items()}
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "these modules import each other: " + " <- ".join(error.args[1])


def name_of(file: Path) -> str:
    return ".".join(file.with_suffix("").parts).removesuffix(".__init__")


def imports_of(name: str, file: Path) -> set[str]:
    """Every module that it might mean, wherever the import stands."""
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    found: set[str] = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            found.update([base], (f"{base}.{alias.name}" for alias in node.names))
    return found


def main() -> int:
    files = [file for top in ("include", *MAY_USE) for file in sorted(Path(top).rglob("*"))]
    sources = [file for file in files if file.suffix in (".h", ".cpp")]
    faults = [f"{file}: {fault}" for file in sources for fault in faults_in(file)]
    faults += [fault for folder in MAY_USE for fault in link_faults(folder)]
    faults += name_faults([file for file in sources if file.suffix == ".h"])
    faults += import_faults()
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    return bool(faults) or not sources


if __name__ == "__main__":
    sys.exit(main())

"""Usage: bundle_wheel.py WHEEL FOLDER

Writes to FOLDER a copy of WHEEL that holds the libraries that it links, and their licences.
auditwheel only checks and tags the result: it would leave zlib out, and rename no symbols.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from wheel_licences import copy_licences

RUNTIME = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_libraries(extension: Path) -> dict[str, Path]:
    libraries = {}
    for name, path in re.findall(r"(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", extension), re.M):
        if path == "not found":
            sys.exit(f"The extension links {name}, which is not found. Set LD_LIBRARY_PATH.")
        if not RUNTIME.search(name):
            libraries[name] = Path(path).resolve()
    return libraries


def private_name(name: str, library: Path) -> str:
    """The dynamic linker takes any library already in the process that has the name asked for."""
    digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
    return name.replace(".so", f"-pinfeed-{digest}.so", 1)


def private_symbols(libraries: dict[str, Path]) -> str:
    """Pairs of old and new names, because a copy loaded with RTLD_GLOBAL would win over ours.

    OpenCL's stay. Any ICD loader serves any object, and debuggers preload those names.
    """
    symbols = set()
    for name, library in libraries.items():
        if not name.startswith("libOpenCL"):
            listing = run("nm", "--dynamic", "--defined-only", library)
            symbols.update(re.findall(r"^\w+ [BDRTi] (\w+)", listing, re.M))
    return "".join(f"{symbol} pinfeed_{symbol}\n" for symbol in sorted(symbols))


def bundle(extensions: list[Path], libraries: dict[str, Path], folder: Path, work: Path) -> None:
    names = {name: private_name(name, library) for name, library in libraries.items()}
    (work / "symbols").write_text(private_symbols(libraries))
    folder.mkdir()
    for name, library in libraries.items():
        shutil.copyfile(library, folder / names[name])
        run("patchelf", "--set-soname", names[name], folder / names[name])
    replacements = [word for pair in names.items() for word in ("--replace-needed", *pair)]
    for file in (*extensions, *folder.iterdir()):
        run("patchelf", "--rename-dynamic-symbols", work / "symbols", file)
        run("patchelf", *replacements, file)
        run("patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, file.parent)}", file)


def main(wheel: Path, output: Path, work: Path) -> None:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", work / "unpacked", wheel)
    (root,) = (work / "unpacked").iterdir()
    extensions = list(root.glob("pinfeed/**/*.so"))
    (metadata,) = root.glob("*.dist-info")
    libraries = {name: at for each in extensions for name, at in linked_libraries(each).items()}
    copy_licences(libraries.values(), metadata / "licenses")
    bundle(extensions, libraries, root / "pinfeed.libs", work)
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", work, root)
    run(sys.executable, "-m", "auditwheel", "repair", "-w", work / "tagged", *work.glob("*.whl"))
    (tagged,) = (work / "tagged").iterdir()
    output.mkdir(parents=True, exist_ok=True)
    shutil.copy(tagged, output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    # A distribution's patchelf may be too old to rename symbols: this environment's comes first.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))

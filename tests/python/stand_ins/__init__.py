"""Libraries that stand in for drivers and file systems that the test machine lacks."""

import os
import shlex
import subprocess
from pathlib import Path


def build(source, library, *flags):
    """Compiles a file of this folder, and returns the library's path."""
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    source = Path(__file__).parent / source
    options = ["-std=c++20", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", *flags]
    subprocess.run([*compiler, *options, source, "-o", library, "-ldl"], check=True)
    return library

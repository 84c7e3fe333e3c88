#!/usr/bin/env bash
# Usage, from the project's root: other-libraries.sh PYTHON WORK_FOLDER
# Runs the tests that depend on a library's behaviour with another implementation than the system's:
# the same-bytes tests on Intel's OpenCL for CPUs, and the PNG tests on the libpng of Debian 11 and
# Ubuntu 22.04. Both come from conda-forge, so it needs micromamba.
set -euo pipefail

python=${1:?usage: other-libraries.sh PYTHON WORK_FOLDER}
work=$(realpath -m "${2:?usage: other-libraries.sh PYTHON WORK_FOLDER}")

if ! command -v micromamba >/dev/null; then
  echo "micromamba is missing: see https://mamba.readthedocs.io for how to install it." >&2
  exit 1
fi

# fetch FOLDER PACKAGE
fetch() {
  [[ -d $work/$1/conda-meta ]] ||
    micromamba create --quiet --yes --prefix "$work/$1" --channel conda-forge "$2"
}
fetch intel intel-opencl-rt
fetch libpng libpng=1.6.37

# Intel's driver lists no device unless it has its own, newer C++ runtime.
with_intel() {
  OCL_ICD_VENDORS=$work/intel/etc/OpenCL/vendors LD_PRELOAD=$work/intel/lib/libstdc++.so.6 "$@"
}
with_intel "$python" -c '
import pinfeed
drivers = [device.driver for device in pinfeed.devices() if device.kind == "opencl"]
assert drivers and "PoCL" not in str(drivers), drivers'
with_intel "$python" -m pytest --numprocesses 2 -k opencl \
  tests/python/render/test_same_bytes.py tests/python/render/test_recorded.py tests/python/compatibility

LD_PRELOAD=$work/libpng/lib/libpng16.so.16 "$python" -m pytest tests/python/decoders/test_png_and_webp.py

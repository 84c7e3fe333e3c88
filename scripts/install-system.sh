#!/usr/bin/env bash
# Usage: install-system.sh build|test|wheel|examples|lint
# Installs the system packages that the job lacks, or lists them where it cannot.
set -euo pipefail

job=${1:?usage: install-system.sh build|test|wheel|examples|lint}
python=${PYTHON:-python3}

# Probing for the thing itself works on any distribution, and accepts a copy from any origin.
has_program() { command -v "$1"; }
has_cmake() { printf '%s\n' 3.22 "$(cmake --version | awk 'NR == 1 { print $3 }')" | sort -CV; }
has_compiler() {
  printf '#include <version>\n#ifndef __cpp_lib_to_chars\n#error\n#endif\n' |
    "${CXX:-c++}" -std=c++20 -E -x c++ -
}
has_python() { "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; }
has_module() { "$python" -c "import $1"; }
has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ -
}
has_library() {
  local program status=0
  program=$(mktemp)
  echo 'int main() {}' | "${CXX:-c++}" -x c++ - "-l$1" -o "$program" || status=$?
  rm -f "$program"
  return $status
}
has_python_headers() {
  test -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}
# A driver's .icd file can outlast its library, and NVIDIA's library often comes without one.
has_opencl_driver() {
  local library
  for library in libnvidia-opencl.so.1 $(awk 1 /etc/OpenCL/vendors/*.icd); do
    "$python" -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$library" && return
  done
}

# apt cannot mend a tool that is there but too old.
# refuse_old PROGRAM PROBE ADVICE
refuse_old() {
  if has_program "$1" &>/dev/null && ! "$2" &>/dev/null; then
    echo "$(command -v "$1") is too old. pinfeed needs $3" >&2
    exit 1
  fi
}
refuse_old "${CXX:-c++}" has_compiler "GCC 11 or later: apt install g++-12, and set CXX=g++-12."
refuse_old cmake has_cmake "CMake 3.22 or later: pip install cmake."
refuse_old "$python" has_python "Python 3.10 or later: set PYTHON to one."
if [[ $python != python3 ]] && ! has_program "$python" >/dev/null; then
  echo "PYTHON is $python, and there is no such program." >&2
  exit 1
fi

packages=()
descriptions=()
# need PACKAGE DESCRIPTION PROBE...
need() {
  if ! "${@:3}" &>/dev/null; then
    packages+=("$1")
    descriptions+=("$2")
  fi
}

need g++ "a C++20 compiler" has_program "${CXX:-c++}"
need cmake "CMake 3.22 or later" has_program cmake
need ninja-build "Ninja" has_program ninja
need python3-dev "Python 3.10 or later, with its headers" has_python_headers
need python3-venv "Python's venv and ensurepip modules" has_module ensurepip
need libjpeg-dev "libjpeg-turbo, with its headers" has_header jpeglib.h
need libpng-dev "libpng, with its headers" has_header png.h
need libwebp-dev "libwebp and libwebpdemux, with their headers" has_header webp/demux.h
need zlib1g-dev "zlib, with its headers" has_header zlib.h
need libdeflate-dev "libdeflate, with its headers" has_header libdeflate.h
need libisal-dev "ISA-L, with its headers" has_header isa-l/crc.h
need libzip-dev "libzip, with its headers" has_header zip.h
need libutf8proc-dev "utf8proc, with its headers" has_header utf8proc.h
need liblmdb-dev "liblmdb, with its headers" has_header lmdb.h
need libsnappy-dev "Snappy, with its headers" has_header snappy-c.h
need libzstd-dev "Zstandard, with its headers" has_header zstd.h
need libcurl4-openssl-dev "libcurl, with its headers" has_header curl/curl.h
need libssl-dev "OpenSSL, with its headers" has_header openssl/hmac.h
need libpugixml-dev "pugixml, with its headers" has_header pugixml.hpp
need libboost-dev "Boost's headers" has_header boost/lockfree/queue.hpp
need libhwy-dev "Highway 0.16 or later" has_header hwy/highway.h
need ocl-icd-opencl-dev "the OpenCL ICD loader, for linking" has_library OpenCL
need opencl-clhpp-headers "OpenCL's C++ bindings" has_header CL/opencl.hpp
need libgtest-dev "GoogleTest" has_header gtest/gtest.h
need libgmock-dev "GoogleMock" has_header gmock/gmock.h
need libcli11-dev "CLI11" has_header CLI/CLI.hpp
need nlohmann-json3-dev "nlohmann/json" has_header nlohmann/json.hpp
if [[ $job == test ]]; then
  need openssl "OpenSSL's program, which makes the tests' certificates" has_program openssl
  need curl "curl's program, through which WebDataset streams" has_program curl
fi
if [[ $job == lint ]]; then
  need oclgrind "Oclgrind, which checks the kernels" has_program oclgrind
fi
if [[ $job == examples || $job == lint ]]; then
  need libclblast-dev "CLBlast, for an example" has_header clblast.h
fi
if [[ $job == lint ]]; then
  need clang-format "clang-format" has_program clang-format
  need clang-tidy "clang-tidy" has_program run-clang-tidy
elif [[ $job != wheel ]]; then
  need pocl-opencl-icd "an OpenCL driver: your GPU's, or PoCL" has_opencl_driver
fi

((${#packages[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Install these with your system's package manager, then run this again:"
  for i in "${!packages[@]}"; do
    echo "  ${descriptions[i]} (Debian calls it ${packages[i]})"
  done
  echo "For libraries outside the usual folders, set CPATH, LIBRARY_PATH and CMAKE_PREFIX_PATH."
  exit 1
fi >&2

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if [[ $(id -u) != 0 ]]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root: apt-get install ${packages[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

echo "Installing system packages with apt: ${packages[*]}"
# One unreachable third-party repository fails the update, but need not stop the installation.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends "${packages[@]}"

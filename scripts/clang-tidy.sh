#!/usr/bin/env bash
# Usage, from the project's root: clang-tidy.sh PYTHON BUILD_FOLDER
# clang-tidy spends most of its time on system headers, so it reads each target as one file.
set -euo pipefail

python=$(realpath --no-symlinks "${1:?usage: clang-tidy.sh PYTHON BUILD_FOLDER}")
build=${2:?usage: clang-tidy.sh PYTHON BUILD_FOLDER}

# Link-time optimisation is off because clang rejects GCC's flags for it.
cmake -S . -B "$build" -G Ninja --log-level=WARNING \
  -DCMAKE_PROJECT_pinfeed_INCLUDE="$PWD/scripts/unity.cmake" \
  -DPINFEED_TESTS=ON -DPINFEED_BENCHMARK=ON -DPINFEED_PYTHON=ON \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF \
  -DPython_EXECUTABLE="$python" -Dpybind11_DIR="$("$python" -m pybind11 --cmakedir)"

# The embedded kernels are the only generated files that sources include.
ninja -C "$build" -t targets all | grep -o '^embedded/[^:]*' | xargs -r ninja -C "$build"

run-clang-tidy -p "$build" -quiet -j "$(nproc)"

# The examples are a project of their own, which sees the public headers alone.
printf '%s\n' examples/cpp/*.cpp |
  xargs -P "$(nproc)" -I {} clang-tidy --quiet {} -- -std=c++20 -Iinclude

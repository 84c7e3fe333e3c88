#!/usr/bin/env bash
# Usage, from the project's root: examples.sh PYTHON BUILD_FOLDER
# Installs the library that is built in BUILD_FOLDER into a temporary prefix, then builds and runs
# examples/cpp against that copy, on the demo's images.
set -euo pipefail

python=${1:?usage: examples.sh PYTHON BUILD_FOLDER}
build=${2:?usage: examples.sh PYTHON BUILD_FOLDER}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The move shows that the package does not depend on where it was installed.
DESTDIR='' cmake --install "$build" --component cpp --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved prefix"

cmake -S examples/cpp -B "$work/build" -G Ninja --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$work/moved prefix" -DCMAKE_CXX_FLAGS="-Wall -Wextra"
cmake --build "$work/build"

PYTHONPATH=examples/demo "$python" -c \
  'import pathlib, sys, patterns; patterns.generate(pathlib.Path(sys.argv[1]))' "$work/images"

run() {
  echo "--- $1"
  timeout 300 "$work/build/$1" "${@:2}"
}
run ring
run views "$work/images"
run train "$work/images"

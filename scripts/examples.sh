#!/usr/bin/env bash
# Usage, from the project's root: examples.sh PYTHON BUILD_FOLDER
# Installs the library that is built in BUILD_FOLDER into a temporary prefix, then builds and runs
# examples/cpp against that copy, on the demo's images. So it does with each release's examples,
# which it takes from git's history.
set -euo pipefail

python=${1:?usage: examples.sh PYTHON BUILD_FOLDER}
build=${2:?usage: examples.sh PYTHON BUILD_FOLDER}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The move shows that the package does not depend on where it was installed.
DESTDIR='' cmake --install "$build" --component cpp --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved prefix"

PYTHONPATH=examples/demo "$python" -c \
  'import pathlib, sys, patterns; patterns.generate(pathlib.Path(sys.argv[1]))' "$work/images"

# build_and_run NAME SOURCE_FOLDER
build_and_run() {
  cmake -S "$2" -B "$work/build-$1" -G Ninja --log-level=WARNING \
    -DCMAKE_PREFIX_PATH="$work/moved prefix" -DCMAKE_CXX_FLAGS="-Wall -Wextra"
  cmake --build "$work/build-$1"
  echo "--- $1: ring" && timeout 300 "$work/build-$1/ring"
  echo "--- $1: views" && timeout 300 "$work/build-$1/views" "$work/images"
  echo "--- $1: train" && timeout 300 "$work/build-$1/train" "$work/images"
}
build_and_run current examples/cpp
echo "--- current: texture" && timeout 300 "$work/build-current/texture" "$work/images"

for commit in $(sed -n 's/^"commit": "\(.*\)",$/\1/p' tests/python/compatibility/releases/*.json); do
  if git cat-file -e "$commit" 2>/dev/null; then
    git archive --prefix="$commit/" "$commit" examples/cpp | tar -x -C "$work"
    build_and_run "$commit" "$work/$commit/examples/cpp"
  else
    echo "The examples of release $commit are skipped: this copy lacks that commit." >&2
    [[ -z ${CI:-} ]] || exit 1
  fi
done

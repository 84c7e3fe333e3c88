#!/usr/bin/env bash
# Usage: oclgrind.sh PINFEED_TESTS
# Runs every kernel in Oclgrind's simulated device, and fails on a bad access, a data race, a
# divergent barrier or a wrong API call. PINFEED_TESTS is the built test program.
set -euo pipefail

tests=${1:?usage: oclgrind.sh PINFEED_TESTS}
filter='TinyInputs.*:ImageCopies.*:Mappings.*/opencl*:OwnContext.AWrapped*:OwnContext.ALoader*'
command -v oclgrind >/dev/null || { echo "Install Oclgrind (Debian: oclgrind)" >&2 && exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

calls=$(nm --dynamic --undefined-only "$tests" | sed -n 's/.* \(cl[A-Z]\w*\).*/IN_TURN(\1)/p' | xargs)
"${CXX:-c++}" -std=c++20 -shared -fPIC -DOPENCL_CALLS="$calls" -o "$work/turns.so" \
  "$(dirname "$0")/../tests/device/one_call_at_a_time.cpp" -ldl

# Groups of 32 are the smallest that the decoder takes, and give a small scan several tiles.
# The race detector keeps some hundred bytes for each byte of a buffer. A small device makes the
# loader ask for small ones, and the limit (in KiB) spares the machine if it does not.
ulimit -d $((3 << 20))
PINFEED_CACHE=$work oclgrind --check-api --data-races --max-wgsize 32 \
  --global-mem-size $((4 << 20)) --max-errors 20 \
  sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$work/turns.so" \
  "$tests" --gtest_filter="$filter" 2>"$work/reports" | tee "$work/output" || status=$?

cat "$work/reports" >&2
if ! grep -q '^device opencl:0: Oclgrind' "$work/output" || ! grep -q ' OK ] TinyInputs' "$work/output"; then
  echo "The kernels did not run on Oclgrind" >&2
  exit 1
fi
[[ ${status:-0} == 0 && ! -s $work/reports ]]

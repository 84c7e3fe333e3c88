#!/usr/bin/env bash
# Usage, from the project's root: fuzz.sh WORK_FOLDER [SECONDS [NAME [SEED_FOLDER...]]]
# Runs tests/fuzz/NAME_fuzzer.cpp, or with no NAME every fuzzer in turn, for SECONDS each. The
# programs, their corpora and any input that fails go to WORK_FOLDER. It needs clang and libFuzzer.
#
# A fuzzer names the library's sources and the libraries that it needs in lines such as
#   // Links: decoders/jpeg/header.cpp -lhwy
set -euo pipefail

work=${1:?usage: fuzz.sh WORK_FOLDER [SECONDS [NAME [SEED_FOLDER...]]]}
seconds=${2:-120}
fuzzers=(tests/fuzz/*_fuzzer.cpp)
if (($# > 2)); then
  [[ -f tests/fuzz/$3_fuzzer.cpp ]] || { echo "no fuzzer '$3' among: ${fuzzers[*]}" >&2 && exit 2; }
  fuzzers=("tests/fuzz/$3_fuzzer.cpp")
fi

for fuzzer in "${fuzzers[@]}"; do
  folder=$work/$(basename "$fuzzer" _fuzzer.cpp)
  mkdir -p "$folder/corpus"
  # shellcheck disable=SC2207  # the lines may hold patterns
  links=($(sed -n 's|^// Links: ||p' "$fuzzer"))
  links+=(core/spelling/unicode.cpp core/messages/warnings.cpp -lutf8proc)  # every message needs them
  # As one file, the sources parse the standard headers once.
  libraries=()
  for link in "$fuzzer" "${links[@]}"; do
    if [[ $link != -* ]] && ! grep -q foreach_target "$link"; then
      echo "#include \"$link\""
    else
      libraries+=("$link")
    fi
  done >"$folder/fuzzer.cpp"
  clang++ -std=c++20 -O1 -g1 -I. -Iinclude -D_GLIBCXX_ASSERTIONS \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "$folder/fuzzer.cpp" "${libraries[@]}" -o "$folder/fuzzer"
  "$folder/fuzzer" -max_total_time="$seconds" -max_len=8192 -len_control=0 -timeout=10 \
    -print_final_stats=1 -artifact_prefix="$folder/" "$folder/corpus" "${@:4}"
done

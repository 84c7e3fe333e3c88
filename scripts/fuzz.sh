#!/usr/bin/env bash
# Usage, from the project's root: fuzz.sh SEED_FOLDER WORK_FOLDER [SECONDS]
# Fuzzes the JPEG header parser and the scan packer, starting from the JPEGs in SEED_FOLDER. The
# program, its corpus and any input that fails go to WORK_FOLDER. It needs clang and libFuzzer.
set -euo pipefail

seeds=${1:?usage: fuzz.sh SEED_FOLDER WORK_FOLDER [SECONDS]}
work=${2:?usage: fuzz.sh SEED_FOLDER WORK_FOLDER [SECONDS]}

mkdir -p "$work/corpus"
clang++ -std=c++20 -O1 -g1 -I. -Iinclude -D_GLIBCXX_ASSERTIONS \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  tests/fuzz/jpeg_header_fuzzer.cpp decoders/{jpeg_header,orientation}.cpp \
  decoders/device/{scan_description,scan_packer,unstuff}.cpp -lhwy -o "$work/jpeg-header-fuzzer"

"$work/jpeg-header-fuzzer" -max_total_time="${3:-120}" -max_len=8192 -timeout=10 \
  -print_final_stats=1 -artifact_prefix="$work/" "$work/corpus" "$seeds"

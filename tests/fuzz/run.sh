#!/usr/bin/env bash
# Fuzzes the parsers, against the distribution's libraries. Needs clang and libclang-rt-dev.
#   tests/fuzz/run.sh [SECONDS [source|message|einsum|expression|chunk]...]
# What each fuzzer has learnt, and any input that failed, stays in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-20}
names=("${@:2}")
((${#names[@]} > 0)) || names=(source message einsum expression chunk)

CC=clang CXX=clang++ cmake -S tests/fuzz -B build-fuzz -G Ninja >/dev/null
cmake --build build-fuzz --target "${names[@]/%/_fuzzer}"
for name in "${names[@]}"; do
    mkdir -p "build-fuzz/$name"
    "build-fuzz/${name}_fuzzer" "build-fuzz/$name" -max_total_time="$seconds" -timeout=10 \
        -artifact_prefix="build-fuzz/$name-" -verbosity=0 -print_funcs=0 -print_final_stats=1
done

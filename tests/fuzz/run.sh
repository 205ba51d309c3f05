#!/usr/bin/env bash
# Fuzzes the parsers, against the distribution's libraries, under AddressSanitizer and UBSan.
#   tests/fuzz/run.sh [SECONDS [source|remote_name|message|einsum|expression|chunk]...]
#   tests/fuzz/run.sh quick    a fixed number of inputs from a fixed seed, as in CI
# What each fuzzer has learnt, and any input that failed, stays in build-fuzz.
set -euo pipefail
export H5PRISM_TOOLCHAIN=distribution
# shellcheck source=packaging/toolchain.sh
source "$(dirname "$0")/../../packaging/toolchain.sh"
install_debian_packages clang libclang-rt-dev
cd "$root"
limit=("-max_total_time=${1:-20}")
[[ ${1:-} != quick ]] || limit=(-seed=1 -runs=50000)
names=("${@:2}")
((${#names[@]} > 0)) || names=(source remote_name message einsum expression chunk)

CC=clang CXX=clang++ cmake -S tests/fuzz -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target "${names[@]/%/_fuzzer}"
for name in "${names[@]}"; do
    mkdir -p "build-fuzz/$name"
    "build-fuzz/${name}_fuzzer" "build-fuzz/$name" "${limit[@]}" -timeout=10 \
        -artifact_prefix="build-fuzz/$name-" -verbosity=0 -print_funcs=0 -print_final_stats=1
done

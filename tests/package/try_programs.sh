#!/usr/bin/env bash
# Runs the demo's sums with installed programs, in a bare environment: try_programs.sh BIN_FOLDER [DEVICE]
bin=$(realpath "$1")
device=${2:-auto}
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

run() {
    in_bare_environment "$bin/$1" "${@:2}" --device "$device"
}

run h5prism-cli demo demo.h5
run h5prism-cli sum demo.h5::/volume --each-axis -o sums.h5::/volume --json
total=$(run h5prism-cli sum demo.h5::/volume)
((total > 0)) || fail "The demo's total is '$total'"
for axis in 0 1 2; do
    expect "The total of axis$axis" "$total" "$(run h5prism-cli sum "sums.h5::/volume/axis$axis")"
done

# OpenBLAS is loaded only when it is needed.
product=(contract 'ij,jk->ik' sums.h5::/volume/axis0 sums.h5::/volume/axis1)
device=cpu run h5prism-cli "${product[@]}" --algorithm blas -o products.h5::/blas
run h5prism-cli "${product[@]}" -o products.h5::/planned
run h5prism-cli compare products.h5::/planned products.h5::/blas --rtol 1e-12

if [[ -e $bin/h5prism ]]; then
    run h5prism demo.h5::/volume --view sums --screenshot sums.png
    [[ -s sums.png ]] || fail "The window saved no picture"
fi

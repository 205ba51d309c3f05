#!/usr/bin/env bash
# Runs the program that is named, in an empty folder, and compares what it prints with expected.txt.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/package/common.sh
source "$here/../../package/common.sh"

"$1" | diff "$here/expected.txt" -

# shellcheck shell=bash
# Sourced by the scripts beside it. They work in an empty folder, which is removed at the end.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "$*" >&2
    exit 1
}

# expect WHAT EXPECTED FOUND
expect() {
    [[ $2 == "$3" ]] || fail "$1: expected '$2', found '$3'"
}

# in_bare_environment [NAME=VALUE...] COMMAND...: nothing of the build's tools or the user's settings can help it.
in_bare_environment() {
    env -i "HOME=$scratch" PATH=/usr/bin:/bin LANG=C.UTF-8 "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-}" "$@"
}

# follow_recipes BIN_FOLDER
follow_recipes() {
    in_bare_environment "H5PRISM_CLI=$1/h5prism-cli" "$PYTHON" -B "$SOURCE/tests/cli/python/recipes_test.py"
}

#!/usr/bin/env bash
# The installed programs run after they have been moved, and come with their help and licences.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --component programs --prefix installed >/dev/null
mv installed "moved away"
cd "moved away"
"$SOURCE/tests/package/try_programs.sh" bin
follow_recipes bin

if [[ $CARRY_FROM ]]; then
    ! grep -rlF "$CARRY_FROM" . || fail "These files name the environment that they were built in"
    mapfile -t binaries < <(find lib -name '*.so*' -o -path '*/bin/h5prism*')
    expect "Libraries that are neither carried nor glibc's" "" \
        "$(ldd "${binaries[@]}" | grep -F ' => ' | grep -vE '/moved away/|^\slib(c|dl|m|pthread|resolv|rt)\.so')"
    for package in hdf5 libopenblas cli11; do
        [[ $(ls share/doc/h5prism/licenses/$package) ]] || fail "The licence of $package is missing"
    done
fi

# offers WORD...: what bash offers for the last word.
offers() {
    COMP_WORDS=(h5prism-cli "$@") COMP_CWORD=$#
    _h5prism_cli h5prism-cli "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}
# shellcheck source=/dev/null
source share/bash-completion/completions/h5prism-cli
expect "A command" "connect contract convert" "$(offers --json con)"
expect "An option" "--each-axis" "$(offers sum x.h5 --ea)"
expect "A common option" "--json" "$(offers sum --j)"
expect "A choice" "mean min max median" "$(offers sum --op m)"
expect "A common choice" "auto cpu gpu" "$(offers --device '')"
expect "A file, which bash finds itself" "" "$(offers sum -o '')"

# documents PAGE COMMAND...: each option in the command's --help is in the man page.
documents() {
    local option
    for option in $("${@:2}" --help | grep -oE -- '--[a-z-]+'); do
        grep -qF -- "${option//-/\\-}" "share/man/man1/$1" || fail "$1 lacks $option"
    done
}
for command in $(offers ''); do
    documents h5prism-cli.1 bin/h5prism-cli "$command"
done
if ((WINDOW)); then
    documents h5prism.1 bin/h5prism
    ls share/{applications/h5prism.desktop,icons/hicolor/scalable/apps/h5prism.svg,mime/packages/h5prism.xml}
fi

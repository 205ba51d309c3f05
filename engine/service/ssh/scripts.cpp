#include "engine/service/ssh/scripts.hpp"

#include "engine/service/ssh/identity.hpp"

#include <fmt/format.h>

namespace h5prism::service {
namespace {

constexpr const char* kEngines = R"("${XDG_CACHE_HOME:-$HOME/.cache}/h5prism/engines")";

/// The script that is installed as h5prism-cli in the cache folder. The folder's time tells when it was last
/// used.
constexpr const char* kLauncher = R"(#!/bin/sh
touch -c "${0%/*}" 2>/dev/null
LD_LIBRARY_PATH="${0%/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" exec "${0%/*}/engine" "$@")";

/// Arguments of `find`. Copies that are in use stay, because the user's other machines may have other
/// versions.
constexpr const char* kUnusedCopies =
    R"(-mindepth 1 -maxdepth 1 \( -name '[0-9]*.*.*-*' -o -name '.new-*' \) -mtime +29)";

/// Quotes a word for any POSIX sh. protocol::shellQuote may use $'...', which dash lacks.
std::string forSh(std::string_view word) {
    std::string text(1, '\'');
    for (const char letter : word) {
        if (letter == '\'') text += "'\\'";
        text += letter;
    }
    return text + '\'';
}

} // namespace

std::string prefixScript(const std::string& mark, const std::string& prefix) {
    const std::string shell = "sh -c " + forSh("echo " + mark + "ready; exec sh");
    return fmt::format("{{ eval {}; exit; }}\n", forSh(prefix + ' ' + shell));
}

std::string startScript(const std::string& mark, LogLevel logLevel, double waitSeconds, bool search) {
    const std::string options = fmt::format("--log-level {} --wait {}", logLevelName(logLevel), waitSeconds);
    // A login through ssh seldom has ~/.local/bin on its PATH.
    const std::string places = fmt::format(R"({}/{}/h5prism-cli h5prism-cli "$HOME/.local/bin/h5prism-cli")",
                                           kEngines, engineIdentity());
    return fmt::format(R"sh({{ other=
for engine in {0}; do
    found=$("$engine" serve --identify </dev/null 2>/dev/null || "$engine" --version </dev/null 2>/dev/null)
    [ "$found" = {1} ] && exec "$engine" serve --for {1} {2}
    other=${{found:-$other}}
done
printf '%s\n' "{3}missing|$(uname -sm)|$other"; }}
)sh",
                       search ? places : "", engineIdentity(), options, mark);
}

std::string copyScript(const std::string& mark, const EngineCopy& copy) {
    std::string receiving;
    for (const EngineCopy::File& file : copy.files()) {
        receiving +=
            fmt::format("dd of=\"$new\"/{} bs=1M count={} iflag=count_bytes,fullblock status=none &&\n",
                        forSh(file.name), file.bytes);
    }
    // Another connection may be running an older copy, so that is moved away before it is removed.
    return fmt::format(R"sh({{ find {0}/ {6} -exec rm -rf {{}} + 2>/dev/null
mkdir -p {0} && new=$(mktemp -d {0}/.new-XXXXXX) &&
trap 'rm -rf "$new"' EXIT && trap exit HUP PIPE TERM && mkdir "$new/lib" && echo {1}send &&
{2}[ "$(wc -c <"$new/engine")" -eq {3} ] && printf '%s\n' {4} >"$new/h5prism-cli" &&
chmod +x "$new/engine" "$new/h5prism-cli" && "$new/h5prism-cli" serve --identify </dev/null >/dev/null &&
{{ [ ! -e {0}/{5} ] || mv {0}/{5} "$new.old"; }} && mv "$new" {0}/{5} || exit
rm -rf "$new.old"; echo {1}copied; }}
)sh",
                       kEngines, mark, receiving, copy.files().back().bytes, forSh(kLauncher),
                       engineIdentity(), kUnusedCopies);
}

} // namespace h5prism::service

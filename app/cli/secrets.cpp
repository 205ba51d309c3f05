#include "app/cli/secrets.hpp"

#include "app/cli/json.hpp"
#include "app/cli/text.hpp"
#include "engine/core/url.hpp"

#include <functional>
#include <map>

namespace h5prism::cli {
namespace {

/// Each text with a secret, and what is shown for it. A text comes before the shorter ones that it starts
/// with.
std::map<std::string, std::string, std::greater<>> replacements;

std::string asInJson(const std::string& text) {
    const std::string quoted = Json(text).text();
    return quoted.substr(1, quoted.size() - 2);
}

void note(const std::string& secret) {
    const std::string shown = withoutSecrets(secret);
    if (shown == secret) return;
    replacements.emplace(printable(secret), printable(shown));
    replacements.emplace(asInJson(secret), asInJson(shown));
}

} // namespace

void noteSecretsIn(std::span<const std::string> words) {
    for (const std::string& word : words) {
        for (const std::string_view url : urlsIn(word)) {
            note(std::string(url));
            // The files that it leads to have its password too.
            const UrlParts parts = UrlParts::of(url);
            note(std::string(parts.scheme).append(parts.user).append(parts.host));
        }
    }
}

std::string withoutNotedSecrets(std::string_view output) {
    std::string text(output);
    for (const auto& [secret, shown] : replacements) {
        for (std::size_t at = text.find(secret); at != std::string::npos;
             at = text.find(secret, at + shown.size()))
            text.replace(at, secret.size(), shown);
    }
    return text;
}

} // namespace h5prism::cli

#include "ui/client/url_secrets.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace h5prism::ui {
namespace {

/// An expression may name a filtered table, whose condition may name another, and so on.
constexpr int kDeepestSource = 8;

/// Replies are renamed on the link's thread.
struct SecretNames {
    std::mutex mutex;
    std::map<std::string, std::string> byPublicName;
    std::map<std::string, std::string> bySecretName;
};

SecretNames& secretNames() {
    static SecretNames names;
    return names;
}

void renameUrlsToDepth(Source& source, Rename rename, int depth) {
    source.file = rename(source.file);
    // Braces before a condition are a part of an object's name.
    const std::size_t start = source.isExpression() ? 0 : source.path.find("[where ");
    if (start == std::string::npos || depth == 0) return;
    std::vector<Braces> all = bracesIn(std::string_view(source.path).substr(start));
    std::ranges::reverse(all); // Renaming moves what follows.
    for (const Braces& braces : all) {
        const std::string& text = braces.content;
        // The engine explains braces that hold no source.
        if (text.find("://") == std::string::npos || text.starts_with("::") || text.starts_with('='))
            continue;
        const Source given = sourceInBraces(text, source);
        Source renamed = given;
        renameUrlsToDepth(renamed, rename, depth - 1);
        if (renamed.file != given.file || renamed.path != given.path)
            source.path.replace(start + braces.begin, braces.end - braces.begin, asOperand(renamed));
    }
}

} // namespace

std::string publicName(const std::string& file) {
    const std::string bare = isUrl(file) ? withoutSecrets(file) : file;
    if (bare == file || isNumberedUrl(file)) return file;
    SecretNames& names = secretNames();
    const std::scoped_lock lock(names.mutex);
    if (names.bySecretName.contains(file)) return names.bySecretName.at(file);
    std::string name = bare;
    for (int number = 2; names.byPublicName.contains(name); ++number)
        name = bare + '#' + std::to_string(number);
    names.byPublicName.emplace(name, file);
    names.bySecretName.emplace(file, name);
    return name;
}

std::string secretName(const std::string& file) {
    SecretNames& names = secretNames();
    const std::scoped_lock lock(names.mutex);
    const auto found = names.byPublicName.find(file);
    return found == names.byPublicName.end() ? file : found->second;
}

bool hasSecretNames() {
    const std::scoped_lock lock(secretNames().mutex);
    return !secretNames().byPublicName.empty();
}

void hideSecretNames(std::string& text) {
    if (text.find("://") == std::string::npos) return;
    const std::scoped_lock lock(secretNames().mutex);
    // In reverse order, a long name is replaced before any shorter one that is a prefix of it.
    const auto& names = secretNames().bySecretName;
    for (auto each = names.rbegin(); each != names.rend(); ++each) {
        const auto& [secret, name] = *each;
        for (std::size_t at = text.find(secret); at != std::string::npos;
             at = text.find(secret, at + name.size()))
            text.replace(at, secret.size(), name);
    }
}

void renameUrls(Source& source, Rename rename) { renameUrlsToDepth(source, rename, kDeepestSource); }

std::string withPublicNames(const std::string& condition) {
    Source expression{{}, '=' + condition};
    renameUrls(expression, publicName);
    return expression.path.substr(1);
}

} // namespace h5prism::ui

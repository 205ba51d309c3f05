#pragma once

// A URL may hold a password or a signature. The window knows such a file only by its public name, so no
// title, state or command can show the secret. The client puts it back into each request, and takes it out of
// replies.

#include "engine/core/source.hpp"
#include "ui/client/message_sources.hpp"

#include <string>

namespace h5prism::ui {

/// The name without its secrets, which are remembered until the program ends. URLs that differ only in those
/// may be different files, so the later ones end in "#2", "#3" and so on. Any other name stays as it is.
[[nodiscard]] std::string publicName(const std::string& file);
/// The URL, with its secrets, from which `publicName` made this name. Any other name stays as it is.
[[nodiscard]] std::string secretName(const std::string& file);
[[nodiscard]] bool hasSecretNames();

using Rename = std::string (*)(const std::string& file);

/// Renames its file, and the URLs in an expression or in a table's condition.
void renameUrls(Source& source, Rename rename);
/// A table's condition, with the public name of each URL in its braces.
[[nodiscard]] std::string withPublicNames(const std::string& condition);

/// Renames the files that a request or a reply reads. Other text stays, as it may be written into a file.
template <class Message>
void renameUrlsIn(Message& message, Rename rename) {
    forEachPart<Source>(message, [rename](Source& source) { renameUrls(source, rename); });
    if constexpr (requires { message.file = std::string(); }) message.file = rename(message.file);
    if constexpr (requires { message.files = std::vector<std::string>(); }) {
        for (std::string& file : message.files) file = rename(file);
    }
}

/// Puts public names in place of the secret ones that a text quotes.
void hideSecretNames(std::string& text);

template <class Reply>
void hideSecretsIn(Reply& reply) {
    renameUrlsIn(reply, publicName);
    forEachPart<std::string>(reply, hideSecretNames);
}

} // namespace h5prism::ui

#pragma once

// Finds the names of files in any request or reply, and changes them.

#include "engine/core/source.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/protocol/purpose.hpp"

#include <functional>
#include <string>
#include <string_view>

namespace h5prism::service {

/// What a job does if its output file exists.
enum class IfExists : std::uint8_t { Refuse, Replace, AddTo };

/// What to do with each part of a message. Empty names are passed over.
struct Renaming {
    using Change = std::function<void(std::string&)>;

    /// A file or folder that is read, or that a reply names.
    Change file;
    std::function<void(std::string&, IfExists)> output = [](std::string&, IfExists) {};
    /// The file of an expression that has no `{/path}`, and so does not read it.
    Change unusedFile = [](std::string&) {};
    /// Sentences, which may mention files.
    Change text = [](std::string&) {};
    /// Gets each source once its files are renamed, and may change it further.
    std::function<void(const Source& before, Source& after)> source = [](const Source&, Source&) {};
    /// A place in the text of the request's expression.
    std::function<void(std::uint64_t&)> place = [](std::uint64_t&) {};
};

/// The code for one type of request. Both functions throw for a malformed message.
struct RequestKind {
    protocol::Purpose purpose;
    /// The command is recorded first, so that it holds the names as the user gave them.
    void (*renameRequest)(protocol::Envelope& envelope, const Renaming& renaming);
    /// With a `request`, it also checks that the reply is consistent, and fits that request.
    std::string (*renameReply)(std::string_view reply, const Renaming& renaming, const std::string* request);
};

/// Null for a name that is not in protocol/requests.hpp.
[[nodiscard]] const RequestKind* findRequestKind(const std::string& name);

} // namespace h5prism::service

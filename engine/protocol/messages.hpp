#pragma once

// What travels beside the requests and replies themselves.

#include "engine/core/error.hpp"
#include "engine/core/job.hpp"
#include "engine/core/log.hpp"
#include "engine/core/records/shown_draft.hpp"
#include "engine/protocol/codec.hpp"

#include <string>

namespace h5prism::protocol {

/// An encoded request of any type, with the name that says which.
struct Envelope {
    std::string name;
    Settings settings;
    std::string body;
    /// The files that are to be read with their pending edits.
    std::vector<ShownDraft> drafts{};
    /// Where a request that names no file runs, as in "user@host:22". Empty is this machine.
    std::string host{};
};

struct Failure {
    Status status = Status::Ok;
    std::string message;
    Remedy remedy = Remedy::None;

    [[nodiscard]] static Failure of(const Error& error) {
        return {error.status(), error.what(), error.remedy()};
    }
    [[nodiscard]] Error error() const { return {status, message, remedy}; }
};

struct LogLine {
    LogLevel level = LogLevel::Info;
    std::string function;
    std::string message;
};

} // namespace h5prism::protocol

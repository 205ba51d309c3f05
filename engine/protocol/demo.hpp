#pragma once

#include "engine/core/source.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/purpose.hpp"

#include <string>
#include <string_view>

namespace h5prism::protocol {

struct DemoReply {
    /// The volume, which is what to show first.
    Source showpiece;
};

/// Writes a file to try h5prism on.
struct DemoRequest {
    static constexpr std::string_view kName = "demo";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = DemoReply;

    std::string file;
    /// Allows a file that exists. Objects of the demo's names are replaced, and all others kept.
    bool replace = false;
};

void declareCommand(Syntax& command, DemoRequest& request);

} // namespace h5prism::protocol

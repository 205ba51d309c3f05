#pragma once

#include "engine/core/job.hpp"
#include "engine/core/source.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace h5prism::protocol {

struct DemoReply {
    /// The volume, which is what to show first.
    Source showpiece;
    std::vector<std::string> datasets;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(showpiece, datasets);
    }
};

/// Writes a file to try h5prism on.
struct DemoRequest {
    static constexpr std::string_view kName = "demo";
    using Reply = DemoReply;

    std::string file;
    /// Allows replacing the demo's objects in a file that has them. Other objects are always kept.
    bool replace = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(file, replace);
    }
};

[[nodiscard]] std::string commandLine(const DemoRequest& request, const Settings& settings);

} // namespace h5prism::protocol

#pragma once

// What two engines tell each other before the first request.

#include <string>
#include <string_view>

namespace h5prism::service {

/// The version, and a hash of the layout of every message: "0.2.0-3f29c1a07b5e44d8". Two engines work
/// together only if these are equal.
[[nodiscard]] const std::string& engineIdentity();

/// The engine on a host prints this and its identity as its last line of text. Frames follow.
inline constexpr std::string_view kGreeting = "h5prism engine ";

/// The payload of its first frame, a Reply with no id.
struct HostFolders {
    std::string home;
    std::string scratch;
};

/// A Cancel has this payload if the host may also drop an answer that it has not yet sent.
inline constexpr std::string_view kUnwanted = "unwanted";

} // namespace h5prism::service

#pragma once

// What a file says about its objects, as plain data.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace h5prism {

enum class ObjectKind : std::uint8_t { Unknown, Group, Dataset, Datatype, Field, Link };

[[nodiscard]] constexpr std::string_view objectKindName(ObjectKind kind) {
    return std::array<std::string_view, 6>{"unknown", "group", "dataset", "datatype", "field", "link"}.at(
        static_cast<std::size_t>(kind));
}

enum class LinkKind : std::uint8_t { Hard, Soft, External, UserDefined };

[[nodiscard]] constexpr std::string_view linkKindName(LinkKind kind) {
    return std::array<std::string_view, 4>{"hard", "soft", "external", "user-defined"}.at(
        static_cast<std::size_t>(kind));
}

/// A source of a virtual dataset, or a file of external raw storage.
struct DataSource {
    std::string file;
    std::string path;    ///< Empty for raw storage.
    std::string problem; ///< Why it is missing; empty if it is there.
    /// Raw storage outside the HDF5 file's folder, which is read only with Source::allowExternal.
    bool outside = false;
};

} // namespace h5prism

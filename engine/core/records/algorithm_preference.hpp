#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace h5prism {

/// How much scratch memory an algorithm may take.
enum class WorkspacePreference : std::uint8_t { Minimal, Default, Maximal };
inline constexpr std::array<std::string_view, 3> kWorkspacePreferenceNames{"min", "default", "max"};

struct AlgorithmPreference {
    std::string algorithm{}; ///< Empty takes the one that the performance model expects to be quickest.
    WorkspacePreference workspace = WorkspacePreference::Default;
};

} // namespace h5prism

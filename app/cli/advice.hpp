#pragma once

#include "engine/core/status.hpp"

#include <string>

namespace h5prism::cli {

/// The engine's message, followed by the option that applies the remedy, if there is one.
[[nodiscard]] std::string withAdvice(const std::string& cause, Remedy remedy);

} // namespace h5prism::cli

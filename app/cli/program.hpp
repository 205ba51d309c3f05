#pragma once

// What h5prism-cli and h5prism-mpi do around a command.

#include "engine/core/error.hpp"

#include <string>
#include <vector>

namespace h5prism::cli {

/// Sets the variables that the libraries read, and notes the secrets among the arguments. Call it first.
void prepareProcess(const std::vector<std::string>& words);
/// Whether a mistake in these arguments is to be reported as JSON.
[[nodiscard]] bool asksForJson(const std::vector<std::string>& words);
/// Prints the one message with which a command fails.
void report(const Error& error, bool json);

} // namespace h5prism::cli

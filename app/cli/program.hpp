#pragma once

// What h5prism-cli and h5prism-mpi do around a command.

#include "engine/core/error.hpp"

#include <string>
#include <vector>

namespace h5prism::cli {

/// Sets the variables that the libraries read. Call it before a thread is started.
void prepareEnvironment();
/// Whether a mistake in these arguments is to be reported as JSON.
[[nodiscard]] bool asksForJson(const std::vector<std::string>& words);
/// Prints the one message with which a command fails.
void report(const Error& error, bool json);

} // namespace h5prism::cli

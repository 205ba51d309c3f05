#pragma once

// What the `sh` on a host is sent until it has become the engine. No script holds the name of a host or of a
// user's file. Each is one compound command, and nothing more is sent until it has answered, because a shell
// may read ahead. An answer is a line that holds `mark`, which tells it from what start-up files print.

#include "engine/core/log.hpp"
#include "engine/service/ssh/engine_copy.hpp"

#include <string>

namespace h5prism::service {

/// Starts another `sh` under the prefix, for the scripts below. Answers "ready".
[[nodiscard]] std::string prefixScript(const std::string& mark, const std::string& prefix);

/// Becomes an engine with our identity. If there is none, or if it is not to `search`, it answers "missing",
/// the kind of machine, and the version of any other engine, with '|' between.
[[nodiscard]] std::string startScript(const std::string& mark, LogLevel logLevel, double waitSeconds,
                                      bool search);

/// Answers "send", reads the bytes of `copy` into the cache folder, and answers "copied". It ends the shell
/// if that fails, and leaves nothing behind. It first removes the copies that have not run for 30 days.
[[nodiscard]] std::string copyScript(const std::string& mark, const EngineCopy& copy);

} // namespace h5prism::service

#pragma once

// The two ways to use the engine. Both fork, and end in good order on Ctrl-C or SIGTERM.

#include "engine/protocol/frame.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/service/router.hpp"

#include <functional>
#include <string>

namespace h5prism::service {

/// Answers the frames that arrive on `input` until it closes.
void serve(const Router& router, LogLevel logLevel, int input, int output);

/// Runs one request and returns its encoded reply, or throws its failure. `observe` gets the Partial,
/// Progress and Log frames.
[[nodiscard]] std::string serveOne(const Router& router, LogLevel logLevel, const protocol::Envelope& request,
                                   const std::function<void(const protocol::Frame&)>& observe);

} // namespace h5prism::service

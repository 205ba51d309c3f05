#pragma once

// The window uses the engine through `serve`, and a command through `serveOne`. Both fork a worker, and
// cancel its requests on Ctrl-C or SIGTERM.

#include "engine/protocol/frame.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/service/router.hpp"

#include <functional>
#include <string>

namespace h5prism::service {

class Hosts;

struct ServeOptions {
    LogLevel logLevel = LogLevel::Warning;
    double waitSeconds = protocol::kDefaultWaitSeconds;
    /// If libhdf5 hangs, crashes or takes too long on an object, `serveOne` runs the request again without
    /// that object, instead of failing.
    bool skipsDamagedObjects = false;
};

/// Answers the frames that arrive on `input` until it closes. Requests for other hosts are passed on to them.
void serve(const Router& router, const ServeOptions& options, int input, int output);

/// The same at the far end of an ssh connection. It also ends if the client has long been silent.
void serveGuest(const Router& router, const ServeOptions& options, int input, int output);

/// Runs one request and returns its encoded reply, or throws its failure. `observe` gets the Partial,
/// Progress, Log, Slow and HostState frames. If it throws, the request is cancelled.
[[nodiscard]] std::string serveOne(const Router& router, const ServeOptions& options, Hosts& hosts,
                                   const protocol::Envelope& request,
                                   const std::function<void(const protocol::Frame&)>& observe);

} // namespace h5prism::service

#pragma once

#include "app/cli/json.hpp"
#include "app/cli/results.hpp"
#include "app/cli/text.hpp"
#include "engine/protocol/frame.hpp"
#include "engine/protocol/requests.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace h5prism::service {
class Hosts;
} // namespace h5prism::service

namespace h5prism::cli {

struct CommonOptions {
    protocol::SharedOptions shared{{.keepResident = false}}; // No second operation follows.
    LogLevel logLevel = LogLevel::Warning;
    double waitSeconds = protocol::kDefaultWaitSeconds;
};

/// What a command runs with: the common options, the engine and standard output.
class Session {
public:
    explicit Session(const CommonOptions& options);

    [[nodiscard]] const CommonOptions& options() const { return options_; }
    [[nodiscard]] const Settings& settings() const { return options_.shared.settings; }
    [[nodiscard]] bool json() const { return options_.shared.json; }

    /// From now on, if libhdf5 hangs or crashes on an object, the request goes on without that object.
    void skipDamagedObjects() { skipsDamagedObjects_ = true; }

    /// From now on, requests that name no file run on this host, which is given as "ssh://host".
    void useHost(const std::string& name);
    [[nodiscard]] const std::string& host() const { return host_; }
    /// Has this engine copied to `host`, before the next request runs there.
    void copyEngine(const std::string& host) const;

    /// Runs a request in a supervised process of its own, with a progress bar. Throws its failure.
    template <class Request, class Reply = typename Request::Reply>
    Reply run(const Request& request,
              const std::function<void(typename Request::Reply)>& onPartial = {}) const {
        return protocol::decode<Reply>(
            runEncoded(protocol::wrap(request, settings()), [&](std::string_view part) {
                if (onPartial) onPartial(protocol::decode<Reply>(part));
            }));
    }

    /// Writes `text` as it is: what came from a file must have been made printable. Throws FileIo.
    static void printText(std::string_view text);
    static void printJson(const Json& object);
    /// Prints the results as text, or as JSON under --json.
    void print(const protocol::Computed& computed) const;

private:
    std::string runEncoded(protocol::Envelope envelope,
                           const std::function<void(std::string_view)>& onPartial) const;
    std::string runOnce(const protocol::Envelope& envelope,
                        const std::function<void(std::string_view)>& onPartial) const;

    const CommonOptions& options_;
    bool skipsDamagedObjects_ = false;
    /// They stay connected from one request to the next, so that the user logs in once.
    std::shared_ptr<service::Hosts> hosts_;
    std::string host_;
};

} // namespace h5prism::cli

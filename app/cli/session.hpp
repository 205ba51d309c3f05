#pragma once

#include "app/cli/json.hpp"
#include "app/cli/results.hpp"
#include "app/cli/text.hpp"
#include "engine/protocol/frame.hpp"
#include "engine/protocol/requests.hpp"

#include <functional>
#include <optional>
#include <string>

namespace h5prism::cli {

struct CommonOptions {
    protocol::SharedOptions shared{{.keepResident = false}}; // No second operation follows.
    LogLevel logLevel = LogLevel::Warning;
    double waitSeconds = protocol::kDefaultWaitSeconds;
};

/// What a command runs with: the common options, the engine and standard output.
class Session {
public:
    explicit Session(const CommonOptions& options) : options_(options) {}

    [[nodiscard]] const CommonOptions& options() const { return options_; }
    [[nodiscard]] const Settings& settings() const { return options_.shared.settings; }
    [[nodiscard]] bool json() const { return options_.shared.json; }

    /// From now on, if libhdf5 hangs or crashes on an object, the request goes on without that object.
    void skipDamagedObjects() { skipsDamagedObjects_ = true; }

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
    std::string runEncoded(const protocol::Envelope& envelope,
                           const std::function<void(std::string_view)>& onPartial) const;

    const CommonOptions& options_;
    bool skipsDamagedObjects_ = false;
};

} // namespace h5prism::cli

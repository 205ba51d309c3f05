#include "app/cli/session.hpp"

#include "app/cli/progress_bar.hpp"
#include "app/cli/secrets.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/service/channel.hpp"
#include "engine/service/handlers.hpp"
#include "engine/service/serve.hpp"
#include "engine/service/ssh/hosts.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

namespace h5prism::cli {
namespace {

using protocol::HostState;

/// Ends a run that waits for an engine. The user is asked outside it, where Ctrl-C works as usual.
struct EngineNeeded : std::exception {
    explicit EngineNeeded(HostState given) : state(std::move(given)) {}
    HostState state;
};

/// Throws unless the user agrees.
void offerEngine(const HostState& state) {
    if (isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
        printDiagnostic(fmt::format("{}. Copy this one ({}) to your cache folder there? [y/N]", state.message,
                                    formatBytes(state.progress.total)));
        std::string answer;
        std::getline(std::cin, answer);
        if (answer.starts_with('y') || answer.starts_with('Y')) return;
    }
    throw Error(
        Status::NotSupported,
        fmt::format("{}; `h5prism-cli connect {} --copy-engine` copies this one to your cache folder there",
                    state.message, protocol::shellQuote(protocol::nameOn(state.host, ""))));
}

void report(const HostState& state, LogLevel logLevel, ProgressBar& bar) {
    using Phase = HostState::Phase;
    if (state.phase == Phase::NeedsEngine) throw EngineNeeded(state);
    if (state.phase == Phase::Copying) bar.show(state.progress);
    if ((state.phase == Phase::Lost || state.phase == Phase::Stalled) && logLevel <= LogLevel::Warning)
        printDiagnostic("warning: " + state.message);
}

} // namespace

Session::Session(const CommonOptions& options)
    : options_(options),
      hosts_(std::make_shared<service::Hosts>(service::HostOptions{options.logLevel, options.waitSeconds})) {}

void Session::useHost(const std::string& name) {
    host_ = protocol::hostOf(name);
    if (host_.empty()) throw Error(Status::InvalidArgument, "A host is written as ssh://[user@]host[:port]");
}

void Session::copyEngine(const std::string& host) const {
    const protocol::HostOrder order{host, protocol::HostOrder::Action::CopyEngine};
    static_cast<void>(hosts_->route({protocol::FrameKind::HostOrder, 0, encode(order)}));
}

std::string Session::runEncoded(protocol::Envelope envelope,
                                const std::function<void(std::string_view)>& onPartial) const {
    envelope.host = host_;
    try {
        return runOnce(envelope, onPartial);
    } catch (const EngineNeeded& needed) {
        offerEngine(needed.state);
        copyEngine(needed.state.host);
    }
    return runEncoded(std::move(envelope), onPartial);
}

std::string Session::runOnce(const protocol::Envelope& envelope,
                             const std::function<void(std::string_view)>& onPartial) const {
    ProgressBar bar;
    const auto observe = [&](const protocol::Frame& frame) {
        if (frame.kind == protocol::FrameKind::Progress) {
            bar.show(protocol::decode<Progress>(frame.payload));
            return;
        }
        bar.erase();
        if (frame.kind == protocol::FrameKind::Partial) {
            onPartial(frame.payload);
        } else if (frame.kind == protocol::FrameKind::HostState) {
            report(protocol::decode<HostState>(frame.payload), options_.logLevel, bar);
        } else if (frame.kind == protocol::FrameKind::Slow) {
            if (frame.payload.empty() || options_.logLevel > LogLevel::Warning) return;
            printDiagnostic(fmt::format("warning: {}. It gets {} s, or what --wait gives; Ctrl-C stops it",
                                        withoutNotedSecrets(frame.payload), options_.waitSeconds));
        } else {
            const auto line = protocol::decode<protocol::LogLine>(frame.payload);
            printDiagnostic(std::string(logLevelName(line.level)) + ": " + line.message);
        }
    };
    return service::serveOne(service::makeRouter(),
                             {options_.logLevel, options_.waitSeconds, skipsDamagedObjects_}, *hosts_,
                             envelope, observe);
}

void Session::printText(std::string_view text) {
    if (!service::writeAll(STDOUT_FILENO, withoutNotedSecrets(text)))
        throw systemError(Status::FileIo, "Cannot write the output");
}

void Session::printJson(const Json& object) { printText(object.text() + "\n"); }

void Session::print(const protocol::Computed& computed) const {
    if (json()) printJson(toJson(computed));
    else printText(toText(computed));
}

} // namespace h5prism::cli

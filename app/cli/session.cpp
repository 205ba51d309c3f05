#include "app/cli/session.hpp"

#include "app/cli/progress_bar.hpp"
#include "engine/service/channel.hpp"
#include "engine/service/handlers.hpp"
#include "engine/service/serve.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace h5prism::cli {

std::string Session::runEncoded(const protocol::Envelope& envelope,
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
        } else if (frame.kind == protocol::FrameKind::Slow) {
            if (frame.payload.empty() || options_.logLevel > LogLevel::Warning) return;
            printDiagnostic(fmt::format("warning: {}. It gets {} s, or what --wait gives; Ctrl-C stops it",
                                        frame.payload, options_.waitSeconds));
        } else {
            const auto line = protocol::decode<protocol::LogLine>(frame.payload);
            printDiagnostic(std::string(logLevelName(line.level)) + ": " + line.message);
        }
    };
    return service::serveOne(service::makeRouter(),
                             {options_.logLevel, options_.waitSeconds, skipsDamagedObjects_}, envelope,
                             observe);
}

void Session::printText(std::string_view text) {
    if (!service::writeAll(STDOUT_FILENO, text)) throw systemError(Status::FileIo, "Cannot write the output");
}

void Session::printJson(const Json& object) { printText(object.text() + "\n"); }

void Session::print(const protocol::Computed& computed) const {
    if (json()) printJson(toJson(computed));
    else printText(toText(computed));
}

} // namespace h5prism::cli

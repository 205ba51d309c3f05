#include "engine/service/ssh/connection.hpp"

#include "engine/service/ssh/scripts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace h5prism::service {
namespace {

using protocol::Frame;
using protocol::FrameKind;

constexpr std::size_t kKeptErrorBytes = 2000;
constexpr std::size_t kQuotedLines = 3;
/// The window gives its engine a second to end.
constexpr double kWindowClosingSeconds = 0.7;
constexpr double kCommandClosingSeconds = 3;

std::vector<std::string> partsOf(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) {
        std::erase(part, '\r');
        if (!part.empty()) parts.push_back(std::move(part));
    }
    return parts;
}

std::string thisMachine() {
    utsname names{};
    uname(&names);
    return fmt::format("{} {}", names.sysname, names.machine);
}

} // namespace

Connection::Connection(std::string host, const HostOptions& options, bool copiesEngine,
                       std::function<void(Frame)> tell)
    : host_(std::move(host)),
      options_(options),
      tell_(std::move(tell)),
      askpass_(options.isForWindow ? std::make_unique<Askpass>() : nullptr),
      ssh_(protocol::HostAddress::parse(host_), askpass_.get()),
      link_(ssh_.stream(), ssh_.stream()),
      copiesEngine_(copiesEngine) {
    const std::string prefix = protocol::prefixFor(host_);
    if (prefix.empty()) sendStart(!copiesEngine_);
    else link_.sendBytes(prefixScript(mark_, prefix));
}

void Connection::watch(std::vector<pollfd>& watched) const {
    link_.watch(watched);
    // In these two cases there is more to do at once, so the poll is to end as soon as the socket is
    // writable.
    if (isSendingEngine_ || link_.ended()) watched.push_back({ssh_.stream(), POLLOUT, 0});
    watched.push_back({ssh_.errors(), POLLIN, 0});
    if (askpass_) askpass_->watch(watched);
}

void Connection::advance() {
    // The end is reported one call late, so that the caller first takes the frames that came with it.
    const bool hadEnded = link_.ended();
    link_.exchange();
    readErrors();
    if (askpass_) passPrompts();
    while (step_ < Step::Greeted) {
        const std::optional<std::string> line = link_.nextLine();
        if (!line) break;
        readAnswer(*line);
    }
    if (isSendingEngine_) sendEngine();
    if (const std::optional<Frame> first = step_ == Step::Greeted ? link_.nextFrame() : std::nullopt) {
        folders_ = protocol::decode<HostFolders>(first->payload);
        step_ = Step::Open;
        errors_.clear();
    }
    if (step_ == Step::Closing) link_.dropInput();
    const bool isOverdue =
        step_ == Step::Closing &&
        sinceClosed_.seconds() > (options_.isForWindow ? kWindowClosingSeconds : kCommandClosingSeconds);
    if (hadEnded || isOverdue) throw Error(Status::FileIo, lastErrors());
}

void Connection::readErrors() {
    const std::string text = ssh_.readErrors();
    // On a terminal these may be what the user must read to log in, or why a batch system makes them wait.
    const bool isAwaited = !options_.isForWindow && step_ < Step::Open && isatty(STDERR_FILENO) != 0;
    const LogLevel level = isAwaited ? LogLevel::Warning : LogLevel::Info;
    for (const std::string& line : partsOf(level >= options_.logLevel ? text : "", '\n'))
        tell_({FrameKind::Log, 0, encode(protocol::LogLine{level, "ssh", host_ + ": " + line})});
    errors_ += text;
    errors_.erase(0, errors_.size() - std::min(errors_.size(), kKeptErrorBytes));
}

void Connection::passPrompts() {
    if (askpass_->wasWithdrawn()) tell_({FrameKind::HostState});
    std::optional<protocol::HostPrompt> prompt = askpass_->nextPrompt();
    if (!prompt) return;
    hasAsked_ = true;
    prompt->host = host_;
    // A second factor's instructions, and the refusal of the last answer, are printed before the question.
    prompt->text = std::exchange(errors_, {}) + prompt->text;
    tell_({FrameKind::HostPrompt, 0, encode(*prompt)});
}

void Connection::answer(const std::string& text) {
    if (askpass_) askpass_->answer(text);
}

void Connection::readAnswer(const std::string& line) {
    if (const std::size_t greeting = line.rfind(kGreeting); greeting != std::string::npos) {
        // A start-up file may print these words too, but not with our identity.
        if (line.substr(greeting + kGreeting.size()) == engineIdentity()) step_ = Step::Greeted;
    }
    const std::size_t mark = line.find(mark_);
    if (mark == std::string::npos) return;
    const std::string answer = line.substr(mark + mark_.size());
    errors_.clear();
    if (step_ == Step::Starting && answer == "ready") sendStart(!copiesEngine_);
    if (step_ == Step::Starting && answer.starts_with("missing|")) noteMissing(answer);
    if (step_ == Step::Copying && answer == "send") isSendingEngine_ = true;
    if (step_ == Step::Copying && answer == "copied") {
        step_ = Step::Starting;
        hasCopied_ = true;
        isSendingEngine_ = false;
        sendStart(true);
    }
}

void Connection::sendStart(bool search) {
    link_.sendBytes(startScript(mark_, options_.logLevel, options_.waitSeconds, search));
}

void Connection::noteMissing(const std::string& answer) {
    std::vector<std::string> parts = partsOf(answer, '|');
    parts.resize(3);
    need_ = parts[2].empty() ? host_ + " has no h5prism engine"
                             : fmt::format("The engine on {} is {}, and this one is {}", host_, parts[2],
                                           engineIdentity());
    if (hasCopied_) throw Error(Status::NotSupported, "The engine that was copied there does not start");
    if (parts[1] != thisMachine()) {
        throw Error(Status::NotSupported,
                    fmt::format("{}. This one is for {} and cannot run on {}; both sides need "
                                "the same kind of processor",
                                need_, thisMachine(), parts[1]));
    }
    copy_.emplace();
    step_ = Step::NeedsEngine;
    if (copiesEngine_) copyEngine();
}

void Connection::copyEngine() {
    copiesEngine_ = true;
    if (step_ != Step::NeedsEngine || !copy_) return;
    step_ = Step::Copying;
    link_.sendBytes(copyScript(mark_, *copy_));
}

void Connection::sendEngine() {
    if (link_.hasUnsent() || !copy_) return;
    std::string bytes = copy_->nextBytes();
    isSendingEngine_ = !bytes.empty();
    if (isSendingEngine_) link_.sendBytes(std::move(bytes));
}

bool Connection::wasRefused() const {
    const auto said = [this](const char* words) { return errors_.find(words) != std::string::npos; };
    return step_ < Step::Open && (hasAsked_ || copy_ || said("Permission denied") ||
                                  said("authentication failures") || said("Host key verification failed"));
}

void Connection::close() {
    step_ = Step::Closing;
    sinceClosed_ = {};
    link_.send({FrameKind::Goodbye});
}

std::string Connection::lastErrors() const {
    const std::vector<std::string> lines = partsOf(errors_, '\n');
    if (lines.empty()) return "The other side closed the connection";
    const auto count = static_cast<std::ptrdiff_t>(std::min(lines.size(), kQuotedLines));
    std::string text = fmt::format("{}", fmt::join(lines.end() - count, lines.end(), " "));
    if (text.ends_with('.')) text.pop_back();
    return text;
}

} // namespace h5prism::service

#include "engine/service/ssh/hosts.hpp"

#include "engine/core/url.hpp"
#include "engine/service/ssh/download.hpp"

#include <algorithm>
#include <utility>

namespace h5prism::service {
namespace {

using protocol::Frame;
using protocol::FrameKind;

constexpr int kClosingTickMilliseconds = 20;

bool mentionsHost(const std::string& bytes) { return bytes.find("ssh://") != std::string::npos; }

bool isLast(const Frame& frame) { return frame.kind == FrameKind::Reply || frame.kind == FrameKind::Failure; }

/// The files that a request names.
struct Places {
    std::vector<std::string> inputs;
    std::string output;
    IfExists ifExists = IfExists::Refuse;

    Places(const RequestKind& kind, protocol::Envelope request) {
        Renaming noting{[this](std::string& file) { inputs.push_back(file); }};
        noting.output = [this](std::string& file, IfExists choice) {
            output = file;
            ifExists = choice;
        };
        kind.renameRequest(request, noting);
    }

    /// The host that the request runs on, or empty for this machine. Throws if the files are on different
    /// ones.
    [[nodiscard]] std::string host(const std::string& otherwise) const {
        std::vector<std::string> files = inputs;
        if (protocol::isOnHost(output) || (files.empty() && !output.empty())) files.push_back(output);
        for (const std::string& file : files) {
            if (protocol::isOnHost(file))
                static_cast<void>(protocol::HostAddress::parse(protocol::hostOf(file)));
        }
        for (const std::string& file : files) {
            if (protocol::hostOf(file) == protocol::hostOf(files.front())) continue;
            throw Error(Status::NotSupported,
                        withoutSecrets("A job runs where its files are, so it cannot use both " +
                                       files.front() + " and " + file +
                                       "; copy one of them to the other's machine"));
        }
        return files.empty() ? otherwise : protocol::hostOf(files.front());
    }
};

} // namespace

Hosts::~Hosts() {
    for (auto& [name, host] : hosts_) host.obey({name, protocol::HostOrder::Action::Disconnect});
    while (std::ranges::any_of(hosts_, [](const auto& each) { return each.second.isClosing(); })) {
        std::vector<pollfd> events = watched();
        poll(events.data(), events.size(), kClosingTickMilliseconds);
        static_cast<void>(advance());
    }
}

std::optional<Frame> Hosts::route(Frame frame) {
    switch (frame.kind) {
    case FrameKind::Request:
        try {
            if (!accept(frame)) return frame;
        } catch (const Error& error) {
            outbox_.push_back({FrameKind::Failure, frame.id, encode(protocol::Failure::of(error))});
        }
        return std::nullopt;
    case FrameKind::Cancel:
        if (!cancellers_.contains(frame.id)) return frame;
        std::function(cancellers_.at(frame.id))(); // A copy, because it may remove itself.
        return std::nullopt;
    case FrameKind::HostOrder: {
        const auto order = protocol::decode<protocol::HostOrder>(frame.payload);
        hostNamed(order.host).obey(order);
        return std::nullopt;
    }
    case FrameKind::Restart:
    case FrameKind::Wait:
    case FrameKind::Skip:
        for (auto& [name, host] : hosts_) host.pass(frame.kind);
        return frame;
    default: return frame;
    }
}

bool Hosts::accept(Frame& frame) {
    auto request = protocol::decode<protocol::Envelope>(frame.payload);
    const RequestKind* const kind = findRequestKind(request.name);
    if (kind == nullptr) return false;
    std::optional<Places> places;
    if (!request.host.empty() || mentionsHost(request.body)) places.emplace(*kind, request);
    const std::string name = places ? places->host(request.host) : "";
    if (!places || name.empty()) {
        const auto isRemote = [](const ShownDraft& draft) { return protocol::isOnHost(draft.layer); };
        if (std::erase_if(request.drafts, isRemote) != 0) frame.payload = encode(request);
        localRequests_.emplace(frame.id, kind);
        return false;
    }

    const auto receiver = [this, id = frame.id](Frame answer) {
        if (isLast(answer)) cancellers_.erase(id);
        answer.id = id;
        outbox_.push_back(std::move(answer));
    };
    Host& host = hostNamed(name);
    if (places->output.empty() || protocol::isOnHost(places->output)) {
        cancellers_[frame.id] = [&host, number = host.ask(std::move(request), receiver)] {
            host.cancel(number);
        };
    } else {
        const auto download =
            std::make_shared<Download>(host, request, places->output, places->ifExists, receiver);
        download->start(std::move(request));
        cancellers_[frame.id] = [download] { download->cancel(); };
    }
    return true;
}

Frame Hosts::screen(Frame frame) {
    const auto request = localRequests_.find(frame.id);
    if (request == localRequests_.end()) return frame;
    if ((frame.kind == FrameKind::Reply || frame.kind == FrameKind::Partial) && mentionsHost(frame.payload)) {
        const Renaming makingRelative{
            [](std::string& file) { file = protocol::isOnHost(file) ? "./" + file : file; }};
        frame.payload = request->second->renameReply(frame.payload, makingRelative, nullptr);
    }
    if (isLast(frame)) localRequests_.erase(request);
    return frame;
}

std::vector<pollfd> Hosts::watched() const {
    std::vector<pollfd> events;
    for (const auto& [name, host] : hosts_) host.watch(events);
    return events;
}

std::deque<Frame> Hosts::advance() {
    for (auto& [name, host] : hosts_) host.advance();
    return std::exchange(outbox_, {});
}

void Hosts::cancelAll() {
    for (const auto& [id, cancel] : std::map(cancellers_)) cancel();
}

Host& Hosts::hostNamed(const std::string& name) {
    const auto tell = [this](Frame frame) { outbox_.push_back(std::move(frame)); };
    return hosts_.try_emplace(name, name, options_, tell).first->second;
}

} // namespace h5prism::service

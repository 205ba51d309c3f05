#include "ui/client/engine_client.hpp"

#include "engine/protocol/scratch.hpp"
#include "ui/client/engine_link.hpp"

#include <QCoreApplication>
#include <QThread>

#include <filesystem>
#include <utility>

namespace h5prism::ui {

using protocol::Failure;
using protocol::Frame;
using protocol::FrameKind;

namespace {

/// Nothing can be written here.
constexpr const char* kNoScratchFile = "/dev/null/result.h5";

/// Names the control that applies a remedy.
const char* adviceFor(Remedy remedy) {
    switch (remedy) {
    case Remedy::None:
    case Remedy::NameDataset: // The tree shows the group's datasets.
    case Remedy::Replace:     // The window asks a question next.
    case Remedy::AddToFile:
    case Remedy::WriteToFile: break; // Its jobs always write to a file.
    case Remedy::Saturate: return "; tick “Clamp values that do not fit” to go on";
    case Remedy::ChoosePart: return "; choose it under “Part”";
    case Remedy::TakeMagnitudes: return "; take their magnitudes first";
    case Remedy::WidenType: return "; choose a wider type";
    case Remedy::Unpack: return "; untick “Raw values”";
    case Remedy::UnpackOrWidenType: return "; untick “Raw values”, or choose a wider type";
    case Remedy::ConvertRaw: return "; converting with “Raw values” ticked keeps the stored ones";
    case Remedy::IgnoreMask: return "; tick “Raw values” to read the frames without it";
    case Remedy::AllowExternal: return ". To read them, choose “Allow for this file” in a view";
    case Remedy::WaitLonger: return "; choose “Wait for it” to give it longer";
    }
    return "";
}

Failure inWindowWords(Failure failure) {
    failure.message += adviceFor(failure.remedy);
    return failure;
}

} // namespace

struct EngineClient::State {
    Settings defaultSettings;
    std::map<std::string, Settings> settingsByHost;
    std::string host;
    std::vector<Ticket> removals;
    std::vector<ShownDraft> drafts;
    /// Shared, as a callback may drop the ticket that it belongs to.
    std::map<std::uint64_t, std::shared_ptr<const Receiver>> receivers;
    std::uint64_t lastId = 0;
    bool announcedBusy = false;
    std::optional<protocol::ScratchFolder> scratch;
    Failure scratchFailure;
    QThread thread;
    EngineLink* link = nullptr; ///< Deleted when its thread ends.

    void onLinkThread(std::function<void(EngineLink&)> action) const {
        QMetaObject::invokeMethod(link, [target = link, action = std::move(action)] { action(*target); });
    }
};

EngineClient::EngineClient(const QString& program, QObject* parent)
    : QObject(parent), state_(std::make_unique<State>()) {
    const auto deliver = [this](Frame frame, std::shared_ptr<void> reply) {
        QMetaObject::invokeMethod(this, [this, frame = std::move(frame), reply = std::move(reply)] {
            dispatch(frame, reply.get());
        });
    };
    state_->link = new EngineLink(
        program.isEmpty() ? QCoreApplication::applicationDirPath() + "/h5prism-cli" : program, deliver);
    state_->link->moveToThread(&state_->thread);
    connect(&state_->thread, &QThread::finished, state_->link, &QObject::deleteLater);
    state_->thread.start();
    state_->onLinkThread([](EngineLink& link) {
        link.start();
        protocol::removeAbandonedScratch();
    });
}

EngineClient::~EngineClient() {
    std::exchange(state_->receivers, {}).clear(); // A callback may own a ticket, which looks here.
    state_->removals.clear();
    state_->onLinkThread([](EngineLink& link) {
        link.stop();
        link.thread()->quit();
    });
    state_->thread.wait();
}

const std::string& EngineClient::host() const { return state_->host; }

void EngineClient::setHost(const std::string& host) {
    const DeviceChoice before = settings().device;
    if (std::exchange(state_->host, host) == host) return;
    emit hostChosen();
    if (settings().device != before) emit settingsChanged();
}

const Settings& EngineClient::settingsOn(const std::string& host) const {
    const auto found = state_->settingsByHost.find(host);
    return found == state_->settingsByHost.end() ? state_->defaultSettings : found->second;
}

void EngineClient::setSettings(const Settings& settings) {
    state_->settingsByHost[host()] = settings;
    emit settingsChanged();
}

void EngineClient::setDefaultSettings(const Settings& settings) {
    state_->defaultSettings = settings;
    emit settingsChanged();
}

void EngineClient::order(const protocol::HostOrder& order) {
    state_->onLinkThread([payload = encode(order)](EngineLink& link) {
        link.start();
        link.send({FrameKind::HostOrder, 0, payload});
    });
}

void EngineClient::setDrafts(std::vector<ShownDraft> drafts) { state_->drafts = std::move(drafts); }

bool EngineClient::busy() const { return !state_->receivers.empty(); }

void EngineClient::restart() {
    state_->onLinkThread([](EngineLink& link) {
        link.start();
        link.send({FrameKind::Restart});
    });
}

void EngineClient::waitForSlowObjects() {
    state_->onLinkThread([](EngineLink& link) { link.send({FrameKind::Wait}); });
}

void EngineClient::skipSlowObject() {
    state_->onLinkThread([](EngineLink& link) { link.send({FrameKind::Skip}); });
}

std::string EngineClient::newScratchFile(const std::string& stem, const std::string& host) {
    if (!host.empty()) return protocol::newScratchFileOn(host, stem);
    try {
        if (!state_->scratch) state_->scratch.emplace();
    } catch (const Error& error) {
        state_->scratchFailure = Failure::of(error);
        return kNoScratchFile;
    }
    return state_->scratch->newFile(stem);
}

void EngineClient::removeScratchFile(const std::string& file) {
    if (protocol::isOnHost(file)) {
        std::erase_if(state_->removals, [](const Ticket& ticket) { return !ticket.pending(); });
        state_->removals.push_back(send(protocol::RemoveScratchRequest{file}, [](const auto&) {}));
        return;
    }
    std::error_code ignored; // The scratch folder goes with the window in any case.
    std::filesystem::remove(file, ignored);
}

Ticket EngineClient::submit(protocol::Envelope envelope, const std::string& host, Decoder decoder,
                            Receiver receiver) {
    envelope.host = host;
    envelope.drafts = state_->drafts;
    const std::uint64_t id = ++state_->lastId;
    const EngineLink::Request request{
        {FrameKind::Request, id, encode(envelope)}, decoder, receiver.purpose != protocol::Purpose::Job};
    state_->receivers.emplace(id, std::make_shared<Receiver>(std::move(receiver)));
    state_->onLinkThread([request](EngineLink& link) { link.request(request); });
    announceBusy();
    return {this, id};
}

void EngineClient::dispatch(const Frame& frame, void* reply) {
    if (frame.kind == FrameKind::Log) emit logged(protocol::decode<protocol::LogLine>(frame.payload));
    if (frame.kind == FrameKind::Restarted) emit restarted(protocol::decode<Failure>(frame.payload));
    if (frame.kind == FrameKind::Slow) emit slowChanged(QString::fromStdString(frame.payload));
    if (frame.kind == FrameKind::HostState)
        emit hostChanged(protocol::decode<protocol::HostState>(frame.payload));
    if (frame.kind == FrameKind::HostPrompt)
        emit hostAsked(protocol::decode<protocol::HostPrompt>(frame.payload));

    Failure failure = frame.kind == FrameKind::Failure
                          ? inWindowWords(protocol::decode<Failure>(frame.payload))
                          : Failure{};
    if (failure.message.find(kNoScratchFile) != std::string::npos) failure = state_->scratchFailure;
    if (failure.status != Status::Ok && failure.status != Status::Cancelled && awaits(frame.id)) {
        emit failed(state_->receivers.at(frame.id)->purpose, failure);
    }
    if (!awaits(frame.id)) return;
    const std::shared_ptr<const Receiver> receiver = state_->receivers.at(frame.id);
    if (frame.kind == FrameKind::Partial) {
        if (receiver->onPartial) receiver->onPartial(reply);
    } else if (frame.kind == FrameKind::Progress) {
        if (receiver->onProgress) receiver->onProgress(protocol::decode<Progress>(frame.payload));
    } else {
        state_->receivers.erase(frame.id);
        announceBusy();
        receiver->onOutcome(reply, failure);
    }
}

// Later, so that a request that replaces another makes no gap, and no destructor emits a signal.
void EngineClient::announceBusy() {
    const auto announce = [this] {
        if (std::exchange(state_->announcedBusy, busy()) != busy()) emit busyChanged(busy());
    };
    QMetaObject::invokeMethod(this, announce, Qt::QueuedConnection);
}

bool EngineClient::awaits(std::uint64_t id) const { return state_->receivers.contains(id); }

void EngineClient::cancel(std::uint64_t id) {
    state_->onLinkThread([id](EngineLink& link) { link.send({FrameKind::Cancel, id}); });
}

void EngineClient::forget(std::uint64_t id) {
    const auto dropped = state_->receivers.extract(id);
    state_->onLinkThread([id](EngineLink& link) { link.forget(id); });
    announceBusy();
}

Ticket::Ticket(EngineClient* client, std::uint64_t id) : client_(client), id_(id) {}

Ticket::Ticket(Ticket&& other) noexcept
    : client_(std::exchange(other.client_, nullptr)), id_(std::exchange(other.id_, 0)) {}

Ticket& Ticket::operator=(Ticket other) noexcept {
    client_.swap(other.client_);
    std::swap(id_, other.id_);
    return *this;
}

Ticket::~Ticket() {
    if (pending()) client().forget(id_);
}

bool Ticket::pending() const { return client_ && client().awaits(id_); }

void Ticket::cancel() {
    if (pending()) client().cancel(id_);
}

EngineClient& Ticket::client() const { return static_cast<EngineClient&>(*client_); }

} // namespace h5prism::ui

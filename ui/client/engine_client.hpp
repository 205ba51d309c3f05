#pragma once

#include "engine/protocol/frame.hpp"
#include "engine/protocol/hosts.hpp"
#include "engine/protocol/requests.hpp"
#include "ui/client/ticket.hpp"
#include "ui/client/url_secrets.hpp"

#include <QObject>
#include <QString>

#include <functional>
#include <memory>
#include <string>

namespace h5prism::ui {

/// Makes a reply of its bytes, away from the window's thread.
using Decoder = std::shared_ptr<void> (*)(std::string_view bytes);

/// The window's only way to HDF5 and the GPU. It runs `h5prism-cli serve` and starts it again if it
/// ends. Use it on the window's thread: callbacks and signals come there too, and never inside send().
class EngineClient : public QObject {
    Q_OBJECT

public:
    /// With no `program`, the h5prism-cli beside the running one.
    explicit EngineClient(const QString& program = {}, QObject* parent = nullptr);
    ~EngineClient() override;

    /// Sends a request with the current settings. `onOutcome` is called once, and last.
    template <class Request, class Reply = typename Request::Reply>
    Ticket send(const Request& request, std::function<void(Outcome<typename Request::Reply>)> onOutcome,
                std::function<void(typename Request::Reply)> onPartial = {},
                std::function<void(Progress)> onProgress = {}) {
        Receiver receiver{Request::kPurpose};
        receiver.onProgress = std::move(onProgress);
        receiver.onOutcome = [call = std::move(onOutcome)](void* reply, const protocol::Failure& failure) {
            if (reply != nullptr) call({std::move(*static_cast<Reply*>(reply))});
            else call({std::nullopt, failure});
        };
        if (onPartial) {
            receiver.onPartial = [call = std::move(onPartial)](void* reply) {
                call(std::move(*static_cast<Reply*>(reply)));
            };
        }
        const Decoder decoder = [](std::string_view bytes) -> std::shared_ptr<void> {
            auto reply = std::make_shared<Reply>(protocol::decode<Reply>(bytes));
            if (hasSecretNames()) hideSecretsIn(*reply);
            return reply;
        };
        const std::string where = kIsAboutDevices<Request> ? host() : hostOfRequest(request);
        Request sent = request;
        if (hasSecretNames()) renameUrlsIn(sent, secretName);
        return submit(protocol::wrap(sent, settingsOn(where)), where, decoder, std::move(receiver));
    }

    /// The ssh host whose devices are listed and chosen. Empty is this machine.
    [[nodiscard]] const std::string& host() const;
    void setHost(const std::string& host);
    /// Each host has its own, as it has its own GPUs. These two are for `host()`.
    [[nodiscard]] const Settings& settings() const { return settingsOn(host()); }
    void setSettings(const Settings& settings);
    /// For every machine that `setSettings` has not been called for.
    void setDefaultSettings(const Settings& settings);
    void order(const protocol::HostOrder& order);

    /// From the next request on, the engine reads those files with their pending edits.
    void setDrafts(std::vector<ShownDraft> drafts);
    /// Whether any request is in flight.
    [[nodiscard]] bool busy() const;

    /// Replaces the engine, which frees the GPU and lets damaged objects be tried again. Running
    /// jobs fail with EngineStopped; views carry on.
    void restart();
    /// Lets slow calls of libhdf5 take any time, and tries again the objects that were skipped for that.
    void waitForSlowObjects();
    /// Stops the call that is slow now, so that other objects can be read, and ends that waiting.
    void skipSlowObject();

    /// A path for a new file, named after `stem`, in this session's folder in the user's cache.
    /// The folder goes when the client does, or after a crash. If it cannot be made, a request
    /// that writes to the path fails and says why.
    /// With a `host` the file is there, and goes when the connection is closed.
    [[nodiscard]] std::string newScratchFile(const std::string& stem, const std::string& host = {});
    void removeScratchFile(const std::string& file);

signals:
    void logged(const h5prism::protocol::LogLine& line);
    /// A request whose ticket is still held failed, other than by being cancelled.
    void failed(h5prism::protocol::Purpose purpose, const h5prism::protocol::Failure& failure);
    /// The engine was replaced: Ok when asked for, Damaged or LimitExceeded with the object,
    /// GpuError or EngineStopped.
    void restarted(const h5prism::protocol::Failure& reason);
    /// Names what libhdf5 is slow on. Empty once it has finished, or was stopped.
    void slowChanged(const QString& message);
    /// The first request in flight was sent, or the last one ended.
    void busyChanged(bool busy);
    void settingsChanged();
    /// `host()` is another one.
    void hostChosen();
    void hostChanged(const h5prism::protocol::HostState& state);
    void hostAsked(const h5prism::protocol::HostPrompt& prompt);

private:
    friend class Ticket;
    struct Receiver {
        protocol::Purpose purpose;
        std::function<void(void* reply, const protocol::Failure&)> onOutcome{};
        std::function<void(void* reply)> onPartial{};
        std::function<void(Progress)> onProgress{};
    };
    struct State;

    template <class Request>
    static constexpr bool kIsAboutDevices =
        protocol::RequestList<protocol::DevicesRequest, protocol::ActivityRequest, protocol::StartGpuRequest,
                              protocol::BandwidthRequest>::kHas<Request>;

    [[nodiscard]] const Settings& settingsOn(const std::string& host) const;
    Ticket submit(protocol::Envelope envelope, const std::string& host, Decoder decoder, Receiver receiver);
    void dispatch(const protocol::Frame& frame, void* reply);
    void announceBusy();
    [[nodiscard]] bool awaits(std::uint64_t id) const;
    void cancel(std::uint64_t id);
    void forget(std::uint64_t id);

    std::unique_ptr<State> state_;
};

} // namespace h5prism::ui

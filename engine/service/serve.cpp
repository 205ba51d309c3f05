#include "engine/service/serve.hpp"

#include "engine/service/supervisor.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace h5prism::service {
namespace {

using protocol::Frame;
using protocol::FrameKind;

/// While this object lives, SIGINT, SIGTERM and SIGHUP make a descriptor readable, and do not end the
/// program.
class StopSignals {
public:
    StopSignals() {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGINT);
        sigaddset(&signals, SIGTERM);
        struct sigaction hangUp{};
        sigaction(SIGHUP, nullptr, &hangUp);
        if (hangUp.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP); // nohup ignores it.
        descriptor_ = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
        if (descriptor_ < 0) throw systemError(Status::EngineStopped, "Cannot start the engine");
        sigprocmask(SIG_BLOCK, &signals, &previous_);
    }
    StopSignals(const StopSignals&) = delete;
    StopSignals& operator=(const StopSignals&) = delete;
    ~StopSignals() {
        for (signalfd_siginfo taken{}; read(descriptor_, &taken, sizeof taken) > 0;) {
        }
        close(descriptor_);
        sigprocmask(SIG_SETMASK, &previous_, nullptr);
    }

    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    sigset_t previous_{};
    int descriptor_;
};

} // namespace

void serve(const Router& router, const ServeOptions& options, int input, int output) {
    constexpr int kPipeBytes = 1 << 20; // Sixteen times the default, so a large reply needs fewer writes.
    fcntl(output, F_SETPIPE_SZ, kPipeBytes);
    std::signal(SIGPIPE, SIG_IGN);

    const StopSignals stop;
    bool isClientListening = true;
    Supervisor supervisor(router, {.logLevel = options.logLevel, .waitSeconds = options.waitSeconds},
                          [&](const Frame& frame) { isClientListening &= writeFrame(output, frame); });
    supervisor.startWorker();
    for (FrameInput client(input); isClientListening && !client.ended();) {
        const int ready = supervisor.wait({stop.descriptor(), input});
        if (ready == stop.descriptor()) break;
        if (ready != input) continue;
        if (std::optional<Frame> frame = client.read()) supervisor.submit(std::move(*frame));
    }
    supervisor.finish();
}

std::string serveOne(const Router& router, const ServeOptions& options, const protocol::Envelope& request,
                     const std::function<void(const Frame&)>& observe) {
    const StopSignals stop;
    std::string reply;
    Supervisor supervisor(
        router, {.logLevel = options.logLevel, .favourViews = false, .waitSeconds = options.waitSeconds},
        [&](Frame frame) {
            if (frame.kind == FrameKind::Reply) {
                reply = std::move(frame.payload);
            } else if (frame.kind == FrameKind::Failure || frame.kind == FrameKind::Restarted) {
                if (frame.kind == FrameKind::Restarted && options.skipsDamagedObjects) return;
                throw protocol::decode<protocol::Failure>(frame.payload).error();
            } else {
                observe(frame);
            }
        });
    supervisor.submit({FrameKind::Request, 1, encode(request)});
    while (!supervisor.idle()) {
        if (supervisor.wait({stop.descriptor()}) >= 0) supervisor.finish();
    }
    return reply;
}

} // namespace h5prism::service

#include "engine/service/serve.hpp"

#include "engine/protocol/scratch.hpp"
#include "engine/service/ssh/guest_scratch.hpp"
#include "engine/service/ssh/hosts.hpp"
#include "engine/service/supervisor.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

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

/// A supervisor for this machine, and the hosts beside it.
class Engines {
public:
    Engines(const Router& router, const WorkerOptions& options, Hosts& hosts,
            std::function<void(Frame)> deliver)
        : hosts_(hosts),
          deliver_(std::move(deliver)),
          supervisor_(router, options, [this](Frame frame) { deliver_(hosts_.screen(std::move(frame))); }) {}

    void startWorker() { supervisor_.startWorker(); }

    void submit(Frame frame) {
        if (std::optional<Frame> local = hosts_.route(std::move(frame)))
            supervisor_.submit(std::move(*local));
        advanceHosts();
    }

    int wait(std::initializer_list<int> descriptors = {}) {
        const int ready = supervisor_.wait(descriptors, hosts_.watched());
        advanceHosts();
        return ready;
    }

    void finish() {
        hosts_.cancelAll();
        advanceHosts();
        supervisor_.finish();
    }

    [[nodiscard]] bool idle() const { return supervisor_.idle() && hosts_.idle(); }

private:
    void advanceHosts() {
        for (Frame& frame : hosts_.advance()) deliver_(std::move(frame));
    }

    Hosts& hosts_;
    std::function<void(Frame)> deliver_;
    Supervisor supervisor_;
};

void prepareOutput(int output) {
    constexpr int kPipeBytes = 1 << 20; // Sixteen times the default, so a large reply needs fewer writes.
    fcntl(output, F_SETPIPE_SZ, kPipeBytes);
    std::signal(SIGPIPE, SIG_IGN);
}

} // namespace

void serve(const Router& router, const ServeOptions& options, int input, int output) {
    prepareOutput(output);
    const StopSignals stop;
    bool isClientListening = true;
    Hosts hosts({options.logLevel, options.waitSeconds, true});
    Engines engines(router, {.logLevel = options.logLevel, .waitSeconds = options.waitSeconds}, hosts,
                    [&](const Frame& frame) { isClientListening &= writeFrame(output, frame); });
    engines.startWorker();
    for (FrameInput client(input); isClientListening && !client.ended();) {
        const int ready = engines.wait({stop.descriptor(), input});
        if (ready == stop.descriptor()) break;
        if (ready != input) continue;
        if (std::optional<Frame> frame = client.read()) engines.submit(std::move(*frame));
    }
    engines.finish();
}

void serveGuest(const Router& router, const ServeOptions& options, int input, int output) {
    // sshd may take hours to notice that a client has vanished.
    constexpr double kLongestSilenceSeconds = 90;
    prepareOutput(output);
    const StopSignals stop;
    GuestScratch scratch;
    Link link(input, output);
    const char* const home = std::getenv("HOME");
    link.sendBytes(std::string(kGreeting) + engineIdentity() + '\n');
    link.send({FrameKind::Reply, 0,
               protocol::encode(HostFolders{home != nullptr ? home : "", protocol::guestScratchFolder()})});

    bool isGoodbye = false;
    {
        Supervisor supervisor(router, {.logLevel = options.logLevel, .waitSeconds = options.waitSeconds},
                              [&link](const Frame& frame) {
                                  // On a slow link, these would only delay the final reply.
                                  const bool isInterim =
                                      frame.kind == FrameKind::Partial || frame.kind == FrameKind::Progress;
                                  if (!isInterim || !link.hasUnsent()) link.send(frame);
                              });
        supervisor.startWorker();
        while (!isGoodbye && !link.ended() && link.silentSeconds() < kLongestSilenceSeconds) {
            std::vector<pollfd> watched;
            link.watch(watched);
            if (supervisor.wait({stop.descriptor()}, watched) >= 0) break;
            link.exchange();
            while (std::optional<Frame> frame = link.nextFrame()) {
                if (frame->kind == FrameKind::Cancel && frame->payload == kUnwanted) link.discard(frame->id);
                if (frame->kind == FrameKind::Ping) {
                    link.send(*frame);
                    scratch.keepFresh();
                } else if (frame->kind == FrameKind::Claim) {
                    scratch.claim(frame->payload);
                } else if (frame->kind == FrameKind::Goodbye) {
                    isGoodbye = true;
                } else {
                    supervisor.submit(std::move(*frame));
                }
            }
        }
        supervisor.finish();
    }
    if (isGoodbye) scratch.removeAll(); // The worker has ended, and so writes no more.
}

std::string serveOne(const Router& router, const ServeOptions& options, Hosts& hosts,
                     const protocol::Envelope& request, const std::function<void(const Frame&)>& observe) {
    // The hosts may still answer a request that an earlier call gave up.
    static std::uint64_t lastId = 0;
    const std::uint64_t id = ++lastId;
    const StopSignals stop;
    std::string reply;
    Engines engines(router,
                    {.logLevel = options.logLevel, .favourViews = false, .waitSeconds = options.waitSeconds},
                    hosts, [&](Frame frame) {
                        if (frame.id != 0 && frame.id != id) return;
                        if (frame.kind == FrameKind::Reply) {
                            reply = std::move(frame.payload);
                        } else if (frame.kind == FrameKind::Failure || frame.kind == FrameKind::Restarted) {
                            if (frame.kind == FrameKind::Restarted && options.skipsDamagedObjects) return;
                            throw protocol::decode<protocol::Failure>(frame.payload).error();
                        } else {
                            observe(frame);
                        }
                    });
    try {
        engines.submit({FrameKind::Request, id, encode(request)});
        while (!engines.idle()) {
            if (engines.wait({stop.descriptor()}) < 0) continue;
            engines.finish();
            while (!engines.idle()) engines.wait();
        }
    } catch (...) {
        hosts.cancelAll();
        throw;
    }
    return reply;
}

} // namespace h5prism::service

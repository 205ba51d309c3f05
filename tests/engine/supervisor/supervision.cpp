#include "tests/engine/supervisor/supervision.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <thread>

namespace h5prism::service {
namespace {

using protocol::Purpose;
using namespace std::chrono_literals;

template <Purpose For>
struct Errand {
    static constexpr std::string_view kName = For == Purpose::Job ? "job" : "view";
    static constexpr Purpose kPurpose = For;
    using Reply = std::string;

    std::uintptr_t deed = 0;
    std::string file;
};

template <Purpose For>
std::string runErrand(const Errand<For>& errand, Call& call) {
    return std::bit_cast<Deed>(errand.deed)(call, errand.file);
}

template <Purpose For>
protocol::Envelope errandOf(Deed deed, const std::string& file) {
    const Errand<For> errand{std::bit_cast<std::uintptr_t>(deed), file};
    return {std::string(Errand<For>::kName), {.memory = 123}, protocol::encode(errand)};
}

} // namespace

std::string tellProcess(Call& /*call*/, const std::string& /*file*/) { return std::to_string(getpid()); }

std::string waitForRelease(Call& call, const std::string& file) {
    call.sendPartial(tellProcess(call, file));
    while (!std::filesystem::exists(file + ".go")) {
        call.job().throwIfStopped();
        std::this_thread::sleep_for(1ms);
    }
    return "released";
}

Supervision::Supervision()
    : supervisor(router,
                 {.slowSeconds = kPatience,
                  .waitSeconds = kPatience,
                  .hasGpuFaulted = [] { return pretendsGpuFault || device::hasFaulted(); }},
                 [this](Frame frame) { frames.push_back(std::move(frame)); }) {
    router.add(runErrand<Purpose::View>);
    router.add(runErrand<Purpose::Job>);
    std::ofstream(file) << "content";
}

std::uint64_t Supervision::send(const protocol::Envelope& request) {
    supervisor.submit({FrameKind::Request, ++lastId, encode(request)});
    return lastId;
}

std::uint64_t Supervision::view(Deed deed) { return send(errandOf<Purpose::View>(deed, file)); }

std::uint64_t Supervision::job(Deed deed) { return send(errandOf<Purpose::Job>(deed, file)); }

Frame Supervision::take(std::uint64_t id, FrameKind kind) {
    const auto isWanted = [&](const Frame& frame) {
        return frame.id == id &&
               (frame.kind == kind || frame.kind == FrameKind::Reply || frame.kind == FrameKind::Failure);
    };
    for (const Stopwatch waited; std::ranges::none_of(frames, isWanted); supervisor.wait()) {
        if (waited.seconds() > 120) throw std::runtime_error("No answer");
    }
    const auto found = std::ranges::find_if(frames, isWanted);
    Frame frame = *found;
    frames.erase(found);
    if (frame.kind != kind) throw std::runtime_error("The request ended otherwise: " + frame.payload);
    return frame;
}

std::string Supervision::reply(std::uint64_t id) {
    return protocol::decode<std::string>(take(id, FrameKind::Reply).payload);
}

std::string Supervision::partial(std::uint64_t id) {
    return protocol::decode<std::string>(take(id, FrameKind::Partial).payload);
}

Failure Supervision::failure(std::uint64_t id) {
    return protocol::decode<Failure>(take(id, FrameKind::Failure).payload);
}

Failure Supervision::restart() { return protocol::decode<Failure>(take(0, FrameKind::Restarted).payload); }

bool Supervision::restarted() const {
    return std::ranges::count(frames, FrameKind::Restarted, &Frame::kind) != 0;
}

void Supervision::release() const { std::ofstream(file + ".go") << "go"; }

} // namespace h5prism::service

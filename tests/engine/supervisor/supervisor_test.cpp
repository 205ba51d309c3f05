#include "engine/service/supervisor.hpp"

#include "engine/core/parallel.hpp"
#include "engine/protocol/codec_definition.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

namespace h5prism::service {
namespace {

using protocol::Failure;
using protocol::Frame;
using protocol::FrameKind;
using testing::HasSubstr;
using namespace std::chrono_literals;

constexpr double kPatience = 0.3;

/// What the test wants done in the worker. The worker is forked, so the address holds there too.
using Deed = std::string (*)(Call& call, const std::string& file);

template <bool IsJob>
struct Errand {
    static constexpr std::string_view kName = IsJob ? "job" : "view";
    using Reply = std::string;

    std::uintptr_t deed = 0;
    std::string file;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(deed, file);
    }
};

template <bool IsJob>
std::string runErrand(const Errand<IsJob>& errand, Call& call) {
    return std::bit_cast<Deed>(errand.deed)(call, errand.file);
}

void burnCpu(double seconds) {
    const std::clock_t start = std::clock();
    while (static_cast<double>(std::clock() - start) < seconds * CLOCKS_PER_SEC) {
    }
}

std::string tellProcess(Call& /*call*/, const std::string& /*file*/) { return std::to_string(getpid()); }

/// Reports its process, and runs until the test lets it go.
std::string waitForRelease(Call& call, const std::string& file) {
    call.sendPartial(tellProcess(call, file));
    while (!std::filesystem::exists(file + ".go")) {
        call.job().throwIfStopped();
        std::this_thread::sleep_for(1ms);
    }
    return "released";
}

std::string crashInLibrary(Call& /*call*/, const std::string& file) {
    const hdf5::Gate gate(file, "/bad", "units");
    raise(SIGSEGV);
    return {};
}

class Supervision : public testing::Test {
protected:
    Supervision() {
        router.addView(runErrand<false>);
        router.addJob(runErrand<true>);
        std::ofstream(file) << "content";
    }

    template <bool IsJob>
    std::uint64_t send(Deed deed) {
        const Errand<IsJob> errand{std::bit_cast<std::uintptr_t>(deed), file};
        supervisor.submit({FrameKind::Request, ++lastId, encode(protocol::wrap(errand, {.memory = 123}))});
        return lastId;
    }
    std::uint64_t view(Deed deed) { return send<false>(deed); }
    std::uint64_t job(Deed deed) { return send<true>(deed); }

    /// Takes the next frame of that id that is of that kind, or ends the request.
    Frame take(std::uint64_t id, FrameKind kind) {
        for (const auto deadline = std::chrono::steady_clock::now() + 2min;
             std::chrono::steady_clock::now() < deadline;) {
            const auto found = std::ranges::find_if(frames, [&](const Frame& frame) {
                return frame.id == id && (frame.kind == kind || frame.kind == FrameKind::Reply ||
                                          frame.kind == FrameKind::Failure);
            });
            if (found == frames.end()) {
                supervisor.wait();
                continue;
            }
            Frame frame = *found;
            frames.erase(found);
            if (frame.kind == kind) return frame;
            throw std::runtime_error("The request ended otherwise: " + frame.payload);
        }
        throw std::runtime_error("No answer");
    }
    std::string reply(std::uint64_t id) {
        return protocol::decode<std::string>(take(id, FrameKind::Reply).payload);
    }
    std::string partial(std::uint64_t id) {
        return protocol::decode<std::string>(take(id, FrameKind::Partial).payload);
    }
    Failure failure(std::uint64_t id) {
        return protocol::decode<Failure>(take(id, FrameKind::Failure).payload);
    }
    Failure restart() { return protocol::decode<Failure>(take(0, FrameKind::Restarted).payload); }
    [[nodiscard]] bool restarted() const {
        return std::ranges::count(frames, FrameKind::Restarted, &Frame::kind) != 0;
    }
    void release() const { std::ofstream(file + ".go") << "go"; }

    test::TempFolder folder;
    std::string file = folder / "data.h5";
    Router router;
    std::vector<Frame> frames;
    std::uint64_t lastId = 0;
    Supervisor supervisor{
        router, {.hangSeconds = kPatience}, [this](Frame frame) { frames.push_back(std::move(frame)); }};
};

TEST_F(Supervision, CarriesSettingsProgressLogLinesAndLargeReplies) {
    const auto id = job([](Call& call, const std::string&) {
        call.job().onProgress({1, call.job().settings.memory});
        log(LogLevel::Debug, "below the threshold");
        log(LogLevel::Warning, "careful");
        return std::string(5'000'000, 'x');
    });
    EXPECT_EQ(protocol::decode<Progress>(take(id, FrameKind::Progress).payload).total, 123);
    EXPECT_EQ(protocol::decode<protocol::LogLine>(take(0, FrameKind::Log).payload).message, "careful");
    EXPECT_TRUE(reply(id) == std::string(5'000'000, 'x'));
}

TEST_F(Supervision, AFailureCostsOnlyItsRequest) {
    const std::string process = reply(view(tellProcess));
    const Failure odd =
        failure(view([](Call&, const std::string&) -> std::string { throw std::logic_error("oops"); }));
    EXPECT_EQ(odd.status, Status::Internal);
    EXPECT_EQ(odd.message, "oops");
    EXPECT_EQ(failure(view([](Call&, const std::string&) {
                  return std::string(protocol::kMaxMessageBytes, 'x');
              })).status,
              Status::LimitExceeded);
    supervisor.submit({FrameKind::Request, 100, encode(protocol::Envelope{"unheard of"})});
    EXPECT_EQ(failure(100).status, Status::NotSupported);
    supervisor.submit({FrameKind::Request, 101, "no envelope"});
    EXPECT_EQ(failure(101).status, Status::InvalidArgument);
    EXPECT_EQ(reply(view(tellProcess)), process);
}

TEST_F(Supervision, ViewsPassAQueueOfJobs) {
    std::vector<std::uint64_t> jobs(20);
    for (std::uint64_t& id : jobs) id = job(waitForRelease);
    EXPECT_EQ(reply(view(tellProcess)), partial(jobs.front()));
    release();
    for (const std::uint64_t id : jobs) EXPECT_EQ(reply(id), "released");
}

TEST_F(Supervision, AJobAndItsThreadsRunAtLowerPriority) {
    const Deed tellNiceness = [](Call&, const std::string&) {
        std::array<int, 8> seen{};
        parallelFor(seen.size(), availableThreads(), [&](std::uint64_t index, unsigned) {
            std::this_thread::sleep_for(1ms);
            seen.at(index) = getpriority(PRIO_PROCESS, 0);
        });
        return std::to_string(std::ranges::min(seen));
    };
    const int own = getpriority(PRIO_PROCESS, 0);
    EXPECT_EQ(std::stoi(reply(job(tellNiceness))), std::min(own + 10, 19));
    EXPECT_EQ(std::stoi(reply(view(tellNiceness))), own);
}

TEST_F(Supervision, CancelReachesTheHandlerAndIsAnsweredOnce) {
    const auto id = job([](Call& call, const std::string& file) {
        const std::stop_callback onStop(call.job().stop, [] { log(LogLevel::Info, "stopping"); });
        return waitForRelease(call, file);
    });
    partial(id);
    supervisor.submit({FrameKind::Cancel, id});
    EXPECT_EQ(failure(id).status, Status::Cancelled);
    take(0, FrameKind::Log);
    reply(view(tellProcess));
    EXPECT_TRUE(frames.empty());
}

TEST_F(Supervision, CancelIsAnsweredForAHandlerThatIsStuck) {
    const auto id = job([](Call& call, const std::string&) -> std::string {
        call.sendPartial(std::string("stuck"));
        while (true) pause();
    });
    partial(id);
    supervisor.submit({FrameKind::Cancel, id});
    EXPECT_EQ(failure(id).status, Status::Cancelled);
}

TEST_F(Supervision, AHangIsBlamedOnItsObjectAndOtherWorkResumes) {
    const Deed hang = [](Call&, const std::string& file) -> std::string {
        const hdf5::Gate gate(file, "/bad");
        while (true) burnCpu(1);
    };
    const auto other = job(waitForRelease);
    const std::string first = partial(other);
    const Failure damage = failure(view(hang));
    EXPECT_EQ(damage.status, Status::Damaged);
    EXPECT_EQ(damage.message, file + "::/bad is damaged: libhdf5 hung while reading it");
    EXPECT_EQ(restart().message, damage.message);
    EXPECT_NE(partial(other), first);
    EXPECT_EQ(failure(view(hang)).message, damage.message);
    EXPECT_FALSE(restarted());
    release();
    EXPECT_EQ(reply(other), "released");
}

TEST_F(Supervision, ACrashedObjectIsTriedAgainOnlyOnRequestOrOnceTheFileChanges) {
    EXPECT_THAT(failure(view(crashInLibrary)).message, HasSubstr("attribute 'units' of " + file + "::/bad"));
    EXPECT_EQ(restart().status, Status::Damaged);
    EXPECT_EQ(failure(view(crashInLibrary)).status, Status::Damaged);
    EXPECT_FALSE(restarted());

    std::ofstream(file) << "other content";
    failure(view(crashInLibrary));
    EXPECT_EQ(restart().status, Status::Damaged);

    supervisor.submit({FrameKind::Restart});
    EXPECT_EQ(restart().status, Status::Ok);
    failure(view(crashInLibrary));
    EXPECT_EQ(restart().status, Status::Damaged);
}

int recurse(const volatile int* depth) {
    const volatile int deeper = *depth + 1;
    return deeper < 0 ? 0 : recurse(&deeper) + deeper;
}

TEST_F(Supervision, EndlessRecursionInTheLibraryIsDamageToo) {
    EXPECT_EQ(failure(view([](Call&, const std::string& file) {
                  const hdf5::Gate gate(file, "/loop");
                  const int depth = 0;
                  return std::to_string(recurse(&depth));
              })).status,
              Status::Damaged);
}

TEST_F(Supervision, AWaitForTheDiskIsNoHangWhileOtherThreadsWork) {
    EXPECT_EQ(reply(view([](Call&, const std::string& file) {
                  const hdf5::Gate gate(file, "/slow");
                  std::thread(burnCpu, 2 * kPatience).join();
                  return std::string("read");
              })),
              "read");
}

TEST_F(Supervision, ACallThatKeepsReadingIsNoHang) {
    EXPECT_EQ(reply(view([](Call&, const std::string& file) {
                  const hdf5::Gate gate(file, "/long");
                  for (int read = 0; read < 10; ++read, hdf5::Gate::step()) burnCpu(kPatience / 5);
                  return std::string("read");
              })),
              "read");
}

TEST_F(Supervision, DecodingAHugeChunkIsNoHang) {
    EXPECT_EQ(reply(view([](Call&, const std::string& file) {
                  const hdf5::Gate gate(file, "/huge");
                  hdf5::Gate::expectBytes(100'000'000);
                  burnCpu(2 * kPatience);
                  return std::string("read");
              })),
              "read");
}

TEST_F(Supervision, AKilledEngineCostsTheJobAndBlamesNoObject) {
    const auto running = job([](Call& call, const std::string& file) {
        const hdf5::Gate gate(file, "/sound");
        return waitForRelease(call, file);
    });
    const auto looking = view(waitForRelease);
    partial(looking);
    kill(std::stoi(partial(running)), SIGKILL);
    EXPECT_EQ(failure(running).status, Status::EngineStopped);
    EXPECT_THAT(restart().message, HasSubstr("killed"));
    release();
    EXPECT_EQ(reply(looking), "released");
}

TEST_F(Supervision, AViewThatKeepsEndingTheEngineIsGivenUp) {
    const Failure end = failure(view([](Call&, const std::string& file) {
        const hdf5::Gate gate(file, "/sound");
        std::thread([] {
            const rlimit noCoreFile{};
            setrlimit(RLIMIT_CORE, &noCoreFile);
            std::abort();
        }).join();
        return std::string();
    }));
    EXPECT_EQ(end.status, Status::EngineStopped);
    EXPECT_EQ(std::ranges::count(frames, FrameKind::Restarted, &Frame::kind), 2);
}

TEST_F(Supervision, AGpuFaultCostsOnlyItsJob) {
    const auto other = job(waitForRelease);
    const std::string first = partial(other);
    const Deed fault = [](Call&, const std::string&) -> std::string {
        throw Error(Status::GpuError, "illegal address");
    };
    EXPECT_EQ(failure(job(fault)).message, "illegal address");
    EXPECT_NE(partial(other), first);
    release();
    EXPECT_EQ(reply(other), "released");
}

TEST_F(Supervision, ARestartEndsJobsAndKeepsViews) {
    const auto running = job(waitForRelease);
    const auto looking = view(waitForRelease);
    const std::string first = partial(looking);
    supervisor.submit({FrameKind::Restart});
    EXPECT_EQ(failure(running).status, Status::EngineStopped);
    EXPECT_NE(partial(looking), first);
    EXPECT_NE(kill(std::stoi(first), 0), 0);
}

} // namespace
} // namespace h5prism::service

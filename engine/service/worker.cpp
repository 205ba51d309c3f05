#include "engine/service/worker.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/service/channel.hpp"
#include "engine/service/throughput.hpp"
#include "engine/service/watchdog.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <unordered_set>

namespace h5prism::service {
namespace {

using protocol::Frame;
using protocol::FrameKind;
using Clock = std::chrono::steady_clock;

constexpr unsigned kViewsAtOnce = 32;
constexpr unsigned kJobsAtOnce = 4;
constexpr int kJobNiceness = 10;
constexpr std::chrono::milliseconds kProgressInterval{50};

struct Task {
    std::uint64_t id;
    protocol::Envelope envelope;
    std::stop_token stop;
};

/// The tasks of one priority. Up to `limit` threads work on them, and each ends when none is waiting.
struct TaskQueue {
    unsigned limit;
    int niceness;
    unsigned threads = 0;
    std::deque<Task> waiting{};
};

class Worker {
public:
    Worker(int socket, const Router& router, const WorkerOptions& options)
        : socket_(socket),
          router_(router),
          hasGpuFaulted_(options.hasGpuFaulted),
          jobs_{kJobsAtOnce, options.favourViews ? kJobNiceness : 0} {
        setLogger(options.logLevel, [this](LogLevel level, std::string_view function, std::string_view text) {
            const protocol::LogLine line{level, std::string(function), std::string(text)};
            send({FrameKind::Log, 0, encode(line)});
        });
        hdf5::setCommitGuard([this](const Job& job) { askToCommit(job); });
    }

    void listen() {
        for (FrameInput input(socket_); !input.ended();) {
            const std::optional<Frame> frame = input.read();
            if (frame && frame->kind == FrameKind::Request) enqueue(*frame);
            if (frame && frame->kind == FrameKind::Cancel) cancel(frame->id);
            if (frame && frame->kind == FrameKind::Commit) allowCommit(frame->id);
        }
    }

private:
    void enqueue(const Frame& frame) {
        auto envelope = protocol::decode<protocol::Envelope>(frame.payload);
        hdf5::showDrafts(std::move(envelope.drafts)); // In the order of arrival, so the newest list counts.
        TaskQueue& queue = router_.find(envelope.name).isJob ? jobs_ : views_;
        const std::scoped_lock lock(tasksMutex_);
        queue.waiting.push_back({frame.id, std::move(envelope), stops_[frame.id].get_token()});
        if (queue.threads == queue.limit) return;
        ++queue.threads;
        std::thread([this, &queue] { drain(queue); }).detach();
    }

    void cancel(std::uint64_t id) {
        const std::scoped_lock lock(tasksMutex_);
        if (const auto found = stops_.find(id); found != stops_.end()) found->second.request_stop();
    }

    /// Waits until the supervisor lets the job put its file in place. The supervisor may already have told
    /// the client that the job was cancelled, so only it can decide.
    void askToCommit(const Job& job) {
        std::unique_lock lock(tasksMutex_);
        const auto task = std::ranges::find_if(
            stops_, [&](const auto& each) { return each.second.get_token() == job.stop; });
        if (task == stops_.end()) return;
        const std::uint64_t id = task->first;
        lock.unlock();
        send({FrameKind::Commit, id});
        lock.lock();
        commitAllowed_.wait(lock, job.stop, [&] { return mayCommit_.erase(id) != 0; });
    }

    void allowCommit(std::uint64_t id) {
        const std::scoped_lock lock(tasksMutex_);
        mayCommit_.insert(id);
        commitAllowed_.notify_all();
    }

    void drain(TaskQueue& queue) {
        // On Linux this is the thread's own priority, and the threads that it starts inherit it.
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + queue.niceness);
        Watchdog::prepareThread();
        std::optional<NeverWait> urgent;
        if (&queue == &views_) urgent.emplace();
        std::unique_lock lock(tasksMutex_);
        while (!queue.waiting.empty()) {
            const Task task = std::move(queue.waiting.front());
            queue.waiting.pop_front();
            lock.unlock();
            run(task);
            lock.lock();
            stops_.erase(task.id);
        }
        --queue.threads;
    }

    void run(const Task& task) {
        Clock::time_point nextReport;
        auto& throughput = engine().part<Throughput>();
        Progress counted;
        const auto report = [&](Progress progress) {
            throughput.add(std::exchange(counted, progress), progress);
            if (Clock::now() < nextReport) return;
            nextReport = Clock::now() + kProgressInterval;
            send({FrameKind::Progress, task.id, protocol::encode(progress)});
        };
        Call call({task.envelope.settings, task.stop, report},
                  [&](std::string part) { send({FrameKind::Partial, task.id, std::move(part)}); });
        try {
            call.job().throwIfStopped();
            const CurrentJob current(call.job());
            std::string reply;
            hdf5::runBesideWriters(call.job(), [&] {
                const ranks::Together together(call.job());
                reply = router_.find(task.envelope.name).serve(task.envelope.body, call);
            });
            send({FrameKind::Reply, task.id, std::move(reply)});
        } catch (...) {
            const Error error = currentError();
            // After a fault, every GPU call of this process fails. A GPU that is merely absent or busy needs
            // no new process.
            const bool needsNewProcess = error.status() == Status::GpuError && hasGpuFaulted_();
            send({needsNewProcess ? FrameKind::Restarted : FrameKind::Failure, task.id,
                  encode(protocol::Failure::of(error))});
        }
    }

    void send(const Frame& frame) {
        const std::scoped_lock lock(socketMutex_);
        if (!writeFrame(socket_, frame)) _exit(EXIT_SUCCESS);
    }

    int socket_;
    const Router& router_;
    bool (*hasGpuFaulted_)();
    std::mutex socketMutex_;
    std::mutex tasksMutex_;
    TaskQueue views_{kViewsAtOnce, 0};
    TaskQueue jobs_;
    std::unordered_map<std::uint64_t, std::stop_source> stops_;
    std::unordered_set<std::uint64_t> mayCommit_;
    std::condition_variable_any commitAllowed_;
};

/// Reading the process's limits and starting libhdf5 take about 3 ms. The window's worker is started ahead of
/// its first request, which is then spared that time.
void warmUp() {
    std::ignore = engine();
    const hdf5::Gate gate;
}

} // namespace

void runWorker(int socket, const Router& router, const WorkerOptions& options) {
    // The process ends with _exit, because destructors must not run while handlers still do.
    Worker worker(socket, router, options);
    try {
        warmUp();
        worker.listen();
    } catch (...) {
        _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

} // namespace h5prism::service

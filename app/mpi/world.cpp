#include "app/mpi/world.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <thread>

// MPI's default error handler ends the job, so no call's result is checked. The analyser does not know that
// MPI_Test completes a request.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

namespace h5prism::mpi {
namespace {

struct Transfer {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;

    [[nodiscard]] bool isComplete() {
        int isComplete = 0;
        MPI_Test(&request, &isComplete, MPI_STATUS_IGNORE);
        return isComplete != 0;
    }
};

} // namespace

struct World::State {
    int rank = 0;
    int size = 1;
    std::list<Transfer> sending;
    std::map<Channel, Transfer> receiving;
};

World::World() : state_(std::make_unique<State>()) {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &state_->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &state_->size);
}

World::~World() = default;

unsigned World::rank() const { return state_->rank; }

unsigned World::size() const { return state_->size; }

std::string World::nodeName() {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    MPI_Get_processor_name(name.data(), &length);
    return {name.data(), static_cast<std::size_t>(length)};
}

std::string World::gatherAll(const std::string& own) {
    const auto each = static_cast<int>(own.size());
    Transfer all{std::string(own.size() * size(), '\0')};
    MPI_Iallgather(own.data(), each, MPI_BYTE, all.bytes.data(), each, MPI_BYTE, MPI_COMM_WORLD,
                   &all.request);
    for (noteActivity(); !all.isComplete();) std::this_thread::sleep_for(pause());
    return std::move(all.bytes);
}

void World::send(unsigned rank, Channel channel, std::string bytes) {
    Transfer& transfer = state_->sending.emplace_back(Transfer{std::move(bytes)});
    // A synchronous send completes only once it is being received, so `finish` knows when nothing is in
    // transit.
    MPI_Issend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE,
               static_cast<int>(rank), static_cast<int>(channel), MPI_COMM_WORLD, &transfer.request);
}

std::optional<std::string> World::receive(Channel channel, std::optional<unsigned> rank) {
    if (!state_->receiving.contains(channel)) {
        int isThere = 0;
        MPI_Message message{};
        MPI_Status status{};
        MPI_Improbe(rank ? static_cast<int>(*rank) : MPI_ANY_SOURCE, static_cast<int>(channel),
                    MPI_COMM_WORLD, &isThere, &message, &status);
        if (isThere == 0) return std::nullopt;
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        Transfer& transfer = state_->receiving[channel];
        transfer.bytes.resize(size);
        MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
        if (channel != Channel::Heartbeat) noteActivity();
    }
    if (!state_->receiving[channel].isComplete()) return std::nullopt;
    return std::move(state_->receiving.extract(channel).mapped().bytes);
}

void World::advance() {
    // Each test makes MPI look at the network, so with many ranks only a few are tested at a time.
    constexpr std::size_t kMostWaiting = 8;
    std::list<Transfer>& sending = state_->sending;
    for (std::size_t waiting = 0; waiting < std::min(kMostWaiting, sending.size());) {
        if (sending.front().isComplete()) {
            sending.pop_front();
            noteActivity();
        } else {
            sending.splice(sending.end(), sending, sending.begin());
            ++waiting;
        }
    }
}

std::chrono::microseconds World::pause() const {
    constexpr double kShortest = 50;
    constexpr double kLongest = 4000;
    const double microseconds = std::clamp(sinceActivity_.seconds() * 1e6 / 4, kShortest, kLongest);
    return std::chrono::microseconds(static_cast<std::int64_t>(microseconds));
}

void World::finish(double seconds, int abortStatus) {
    const Stopwatch stopwatch;
    std::optional<Transfer> barrier;
    for (noteActivity(); !barrier || !barrier->isComplete() || !state_->receiving.empty();) {
        if (stopwatch.seconds() > seconds) abort(abortStatus);
        for (const Channel channel : {Channel::Data, Channel::Heartbeat, Channel::Failure}) {
            while (receive(channel)) {
            }
        }
        advance();
        if (!barrier && state_->sending.empty()) MPI_Ibarrier(MPI_COMM_WORLD, &barrier.emplace().request);
        else std::this_thread::sleep_for(pause());
    }
    MPI_Finalize();
}

void World::abort(int status) {
    // The launcher needs a moment to pass on what was printed. MPI_Abort would print a second
    // message, so standard error is silenced.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    MPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

} // namespace h5prism::mpi

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

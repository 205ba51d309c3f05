#include "engine/stream/rounds.hpp"

#include <algorithm>
#include <bit>

namespace h5prism::stream {
namespace {

constexpr std::string_view kRound = "how far the pass has come";
constexpr std::string_view kResults = "the partial results of the pass";

} // namespace

// A power of two, so that a run is one branch of the tree in which `gather` merges.
std::uint64_t Rounds::longestRun() const {
    // Long enough that waiting for the last thread costs little, and short enough to learn soon of an error.
    constexpr std::uint64_t kBytesPerThread = 512U << 20;
    constexpr std::uint64_t kBatchesPerThread = 8;
    const std::uint64_t threads = ranks::place()->mostThreads;
    const std::uint64_t workers = isSerial ? 1 : threads;
    std::uint64_t written = 1;
    for (const ranks::Mailing* mailing : mailings)
        written += mailing->bytesPerBatch + mailing->bytesInAll / batches;
    const std::uint64_t wanted = std::max(threads * kBytesPerThread / (inputBytes / batches + 1),
                                          isSerial ? 1 : workers * kBatchesPerThread);
    return std::max(std::bit_floor(std::min(wanted, letterBytes / written)), std::bit_ceil(workers));
}

void Rounds::send(const std::optional<Error>& failure) const {
    Letter letter;
    if (failure) letter.put(failure->status(), std::string(failure->what()), failure->remedy());
    ranks::post(kRound, std::vector<Letter>(ranks::count(), letter));
    for (ranks::Mailing* mailing : mailings) {
        if (mailing->beforeSending) mailing->beforeSending();
        ranks::post(kResults, std::exchange(mailing->letters, std::vector<Letter>(ranks::count())));
    }
}

void Rounds::receive(std::optional<Error>& failure) const {
    ranks::collect(kRound, [&](Letter& letter) {
        if (failure || !letter.hasMore()) return;
        const auto status = letter.take<Status>();
        const auto message = letter.take<std::string>();
        failure.emplace(status, message, letter.take<Remedy>());
    });
    for (const ranks::Mailing* mailing : mailings) {
        ranks::collect(kResults, [&](Letter& letter) {
            while (!failure && letter.hasMore()) mailing->read(letter);
        });
    }
}

void Rounds::run(const std::function<void(std::uint64_t, std::uint64_t)>& work,
                 const std::function<void()>& check) const {
    if (batches == 0) return check();
    const std::uint64_t count = ranks::count();
    const std::uint64_t self = ranks::self();
    const std::uint64_t mostInRound = longestRun() * count;
    std::optional<Error> own;
    std::optional<Error> earliest;
    for (std::uint64_t start = 0; start < batches && !earliest; start += mostInRound) {
        const std::uint64_t size = std::min(mostInRound, batches - start);
        try {
            const ranks::Alone alone;
            if (!own) work(start + size * self / count, start + size * (self + 1) / count);
            if (!own && start + size == batches) check();
        } catch (...) {
            own = currentError();
            if (own->status() == Status::Cancelled) throw;
        }
        send(own);
        if (start != 0) receive(earliest);
    }
    // No letter may be left after an error either, since a job over many datasets goes on with the next.
    receive(earliest);
    if (earliest) throw Error(*earliest);
}

} // namespace h5prism::stream

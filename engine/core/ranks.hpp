#pragma once

// How the ranks of an MPI job work on one request. Every rank runs the whole job, step for step, except that
// it takes only its share of a shared pass. The ranks then exchange letters, so that each has the whole
// result. In any other program there is one rank, and all of this does nothing.

#include "engine/core/file_version.hpp"
#include "engine/core/job.hpp"
#include "engine/core/letter.hpp"

#include <functional>
#include <span>
#include <string_view>

namespace h5prism::ranks {

/// What a job plans with if its settings name no memory. A rank's own share would depend on the number of
/// ranks, and so would the tiles and the bits of the result.
inline constexpr std::uint64_t kPlannedMemory = 1U << 30;

/// Where this process stands in an MPI job.
struct Place {
    unsigned rank = 0;
    unsigned count = 1;
    /// Its number among the ranks on its node, which chooses its GPU.
    unsigned rankOnNode = 0;
    /// The cores of the largest node, whatever share of them a rank has.
    unsigned nodeCores = 1;
    /// The threads of the rank that has most.
    unsigned mostThreads = 1;
};

/// Carries bytes between the ranks. What one sends to another arrives in order.
class Transport {
public:
    virtual ~Transport() = default;

    /// It does not wait for the receiver.
    virtual void send(unsigned rank, std::string_view bytes) = 0;
    /// Throws Cancelled if the job is stopped meanwhile.
    [[nodiscard]] virtual std::string receive(unsigned rank, const Job& job) = 0;
};

/// Makes this process a rank. Call it before the engine is first used. The transport must outlive all jobs.
void join(const Place& place, Transport& transport);
/// Null unless this process is a rank.
[[nodiscard]] const Place* place();
/// Whether this process prints and writes the results.
[[nodiscard]] bool isFirst();
/// The number of threads that a job may cut its tiles for. It is the same on all ranks.
[[nodiscard]] unsigned plannedThreads();
/// Takes note of a file that this rank has opened. A rank that has seen another version of it then fails.
void noteFile(const std::string& path, const FileVersion& version);

/// While it lives, this thread runs a request that all ranks run, and may exchange letters with them. A rank
/// runs one request, once: the second of these throws FileChanged, as only a changed file repeats a request.
class Together {
public:
    explicit Together(const Job& job);
    Together(const Together&) = delete;
    Together& operator=(const Together&) = delete;
    ~Together();
};

/// While it lives, this thread does work that the other ranks may not be doing. All other threads always do.
class Alone {
public:
    Alone();
    Alone(const Alone&) = delete;
    Alone& operator=(const Alone&) = delete;
    ~Alone();

private:
    const Job* before_;
};

[[nodiscard]] bool areTogether();
/// How many ranks take part in what this thread is doing, and this one's number among them.
[[nodiscard]] unsigned count();
[[nodiscard]] unsigned self();

// All ranks must call the following in the same order and with the same `step`, which names what they are
// doing. If they do not, each throws EngineStopped.

using Read = std::function<void(Letter&)>;

/// Sends one letter to each rank, this one too. The ranks must be together.
void post(std::string_view step, std::vector<Letter> letters);
/// Reads the letters of the oldest `post` that has not been collected, in the order of the ranks.
void collect(std::string_view step, const Read& read);

/// Sends one letter to all ranks, and reads theirs in order. A rank that is alone reads its own.
void tellAll(std::string_view step, Letter letter, const Read& read);
[[nodiscard]] bool isTrueOnAll(std::string_view step, bool condition);
[[nodiscard]] std::uint64_t sumOverAll(std::string_view step, std::uint64_t number);
/// Throws FileChanged unless all ranks have these versions of the files of what `name` names.
void requireSameFiles(std::span<const FileVersion> files, const std::string& name);

/// Merges `count` items into as many others, in a way that no order can change.
using MergeItems = std::function<void(std::byte* into, const std::byte* from, std::size_t count)>;
/// Merges every rank's items, so that all have the result. `blank` is an item to which nothing has been
/// added. Without `merge`, at most one rank may have changed each item.
void combine(std::string_view step, std::span<std::byte> items, std::span<const std::byte> blank,
             const MergeItems& merge = {});
/// Adds the counts of all ranks, one by one.
void addUp(std::string_view step, std::span<std::uint64_t> counts);

/// Letters that the ranks exchange while a shared pass runs, so that they do not pile up. They are read in
/// the order of the batches that wrote them.
struct Mailing {
    Read read;
    /// About how much is written for each batch, and for all of them besides.
    std::uint64_t bytesPerBatch = 0;
    std::uint64_t bytesInAll = 0;
    /// One for each rank.
    std::vector<Letter> letters = std::vector<Letter>(count());
    /// If set, it is called before the letters are sent, while no kernel runs.
    std::function<void()> beforeSending{};
};

} // namespace h5prism::ranks

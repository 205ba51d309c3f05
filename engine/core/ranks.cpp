#include "engine/core/ranks.hpp"

#include "engine/core/parallel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

namespace h5prism::ranks {
namespace {

std::size_t hashOf(std::string_view text) { return std::hash<std::string_view>()(text); }

/// Leaves out what differs between ranks for the same file: each node numbers its devices in its own way, and
/// a negative change time is one that this process has made up.
std::size_t hashOf(FileVersion version) {
    version.device = 0;
    version.changed = std::max<std::int64_t>(version.changed, 0);
    return hashOf(version.text());
}

Error differentVersions(const std::string& name) {
    return {Status::FileChanged, "The ranks see different versions of " + name};
}

/// A file that some rank has opened, as the hashes of its path and its version.
using Sighting = std::pair<std::size_t, std::size_t>;

/// This process as a rank. Each letter goes with an envelope, which names the step that it belongs to and the
/// files that its sender has opened since the last one.
class Member {
public:
    Member(const Place& place, Transport& transport) : place_(place), transport_(transport) {}

    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] bool startOnce() { return !std::exchange(hasStarted_, true); }

    void noteFile(const std::string& path, const FileVersion& version) {
        const std::scoped_lock lock(mutex_);
        const Sighting sighting{hashOf(path), hashOf(version)};
        if (ownFiles_.emplace(sighting.first, path).second) unsent_.push_back(sighting);
    }

    void post(std::string_view step, std::vector<Letter> letters) {
        if (disagreement_) throw Error(*disagreement_);
        Letter written;
        {
            const std::scoped_lock lock(mutex_);
            written.put(hashOf(step), std::exchange(unsent_, {}));
        }
        const std::string envelope = std::move(written).release();
        // Each starts with its neighbour, so that they do not all send to one rank at once.
        for (unsigned offset = 0; offset < place_.count; ++offset) {
            const unsigned rank = (place_.rank + offset) % place_.count;
            std::string bytes = std::move(letters.at(rank)).release();
            const std::size_t size = bytes.size();
            bytes.append(envelope).append(reinterpret_cast<const char*>(&size), sizeof size);
            if (offset == 0) toSelf_.push_back(std::move(bytes));
            else transport_.send(rank, bytes);
        }
    }

    Letter receive(std::string_view step, unsigned rank, const Job& job) {
        std::string bytes = rank == place_.rank ? std::move(toSelf_.at(0)) : transport_.receive(rank, job);
        if (rank == place_.rank) toSelf_.pop_front();
        std::size_t size = 0;
        std::memcpy(&size, bytes.data() + bytes.size() - sizeof size, sizeof size);
        Letter envelope(bytes.substr(size));
        const bool isInStep = envelope.take<std::size_t>() == hashOf(step);
        for (const Sighting& sighting : envelope.take<std::vector<Sighting>>()) compare(sighting);
        if (!isInStep) {
            fail({Status::EngineStopped,
                  fmt::format("Ranks {} and {} disagree about {}", std::min(rank, place_.rank),
                              std::max(rank, place_.rank), step.substr(0, step.find('\n')))});
        }
        bytes.resize(size);
        return Letter(std::move(bytes));
    }

    /// Every later step fails too, since a job may go on after an error.
    [[noreturn]] void fail(const Error& error) { throw Error(disagreement_.emplace(error)); }

private:
    void compare(const Sighting& sighting) {
        if (versions_.insert(sighting).first->second == sighting.second) return;
        const std::scoped_lock lock(mutex_);
        const auto own = ownFiles_.find(sighting.first);
        fail(differentVersions(own != ownFiles_.end() ? own->second : "a file"));
    }

    Place place_;
    Transport& transport_;
    bool hasStarted_ = false;
    std::deque<std::string> toSelf_;
    std::optional<Error> disagreement_;
    std::map<std::size_t, std::size_t> versions_;
    std::mutex mutex_; // Guards what follows, as any thread may open a file.
    std::map<std::size_t, std::string> ownFiles_;
    std::vector<Sighting> unsent_;
};

std::optional<Member> member;
/// Set while this thread is together with the other ranks.
thread_local const Job* sharedJob = nullptr;

} // namespace

void join(const Place& place, Transport& transport) { member.emplace(place, transport); }

const Place* place() { return member ? &member->place() : nullptr; }

bool isFirst() { return !member || member->place().rank == 0; }

unsigned plannedThreads() { return member ? member->place().nodeCores : availableThreads(); }

void noteFile(const std::string& path, const FileVersion& version) {
    if (member) member->noteFile(path, version);
}

Together::Together(const Job& job) {
    if (!member) return;
    if (!member->startOnce()) throw Error(Status::FileChanged, "A file changed while it was being read");
    sharedJob = &job;
}

Together::~Together() {
    // Nobody waits for this letter. A rank that expects another one gets it, and fails instead of hanging.
    try {
        if (areTogether() && std::uncaught_exceptions() == 0)
            post("the end of the job", std::vector<Letter>(count()));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): this rank's work is complete.
    }
    sharedJob = nullptr;
}

Alone::Alone() : before_(std::exchange(sharedJob, nullptr)) {}

Alone::~Alone() { sharedJob = before_; }

bool areTogether() { return sharedJob != nullptr; }

unsigned count() { return areTogether() ? member->place().count : 1; }

unsigned self() { return areTogether() ? member->place().rank : 0; }

void post(std::string_view step, std::vector<Letter> letters) { member->post(step, std::move(letters)); }

void collect(std::string_view step, const Read& read) {
    for (unsigned rank = 0; rank < count(); ++rank) {
        Letter letter = member->receive(step, rank, *sharedJob);
        const Alone whileReading;
        read(letter);
    }
}

void tellAll(std::string_view step, Letter letter, const Read& read) {
    if (areTogether()) {
        post(step, std::vector<Letter>(count(), letter));
        return collect(step, read);
    }
    Letter own(std::move(letter).release());
    read(own);
}

bool isTrueOnAll(std::string_view step, bool condition) { return sumOverAll(step, condition ? 0 : 1) == 0; }

std::uint64_t sumOverAll(std::string_view step, std::uint64_t number) {
    Letter own;
    own.put(number);
    std::uint64_t sum = 0;
    tellAll(step, std::move(own), [&](Letter& letter) { sum += letter.take<std::uint64_t>(); });
    return sum;
}

void requireSameFiles(std::span<const FileVersion> files, const std::string& name) {
    if (!areTogether()) return;
    std::size_t hash = 0;
    for (const FileVersion& version : files) hash += hashOf(version);
    Letter own;
    own.put(hash);
    tellAll("which files to read", std::move(own), [&](Letter& letter) {
        if (letter.take<std::size_t>() != hash) member->fail(differentVersions(name));
    });
}

} // namespace h5prism::ranks

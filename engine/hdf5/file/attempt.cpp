#include "engine/hdf5/file/attempt.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/log.hpp"
#include "engine/core/ranks.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

thread_local Attempt* running = nullptr;

/// While it lives, this thread is in `attempt`, or in none.
class Within {
public:
    explicit Within(Attempt* attempt) : outer_(std::exchange(running, attempt)) {}
    Within(const Within&) = delete;
    Within& operator=(const Within&) = delete;
    ~Within() { running = outer_; }

private:
    Attempt* outer_;
};

/// Whether the status means that what an earlier attempt read is no longer there.
bool isGone(Status status) {
    return status == Status::NoSuchName || status == Status::NotHdf5 || status == Status::FileInUse ||
           status == Status::MissingSource;
}

/// The work may have skipped what it could not read, or have taken it for damage.
void requireServersDidNotFail(const std::vector<SourceFile>& files) {
    for (const SourceFile& file : files) requireIntact(file.members.get());
}

} // namespace

Attempt* Attempt::current() { return running; }

Attempt::~Attempt() { engine().cache().dropVersions(ownVersions_); }

void Attempt::admit(const SourceFile& file) {
    if (opened_.empty() || opened_.back().version != file.version) opened_.push_back(file);
}

void Attempt::watch(SourceFile& file, std::int64_t uniqueTime) {
    file.witness = witnesses_.emplace_back(std::make_shared<Witness>(file));
    // All its files share one time, so that two names of one file still give one version.
    file.version.changed = ownVersions_.empty() ? uniqueTime : ownVersions_.front().changed;
    ownVersions_.push_back(file.version);
}

void Attempt::confirm() {
    throwIfInterrupted();
    if (std::exchange(isConfirmed_, true)) return;
    requireServersDidNotFail(opened_);
    const Within outside(nullptr);
    const bool allWasSeen = std::ranges::none_of(witnesses_, &Witness::hasUnseenReads);
    for (const auto& witness : witnesses_) witness->lookAgain(allWasSeen, job_);
}

bool Attempt::mayHaveMetWriter() const {
    try {
        throw;
    } catch (const FileWritten&) {
        return true;
    } catch (const Error& error) {
        // Metadata that is read while it is being written looks damaged.
        return (error.status() == Status::Damaged || error.status() == Status::ReadFailed) &&
               !std::ranges::all_of(opened_, &SourceFile::isUnchanged);
    }
}

void confirmReads() {
    if (running != nullptr) running->confirm();
    stopRepeating();
}

void runBesideWriters(const Job& job, const std::function<void()>& work) {
    constexpr int kMostAttempts = 3;
    // A rank cannot repeat its work by itself, and has no other request to give way to.
    const Patience patience = ranks::place() != nullptr ? kNeverRepeat : Patience(500);
    std::optional<Error> first;
    for (int number = 1;; ++number) {
        Attempt attempt(job, number > 1);
        try {
            const Within within(&attempt);
            repeatAfterWaits(work, patience);
            return attempt.confirm();
        } catch (const Error& error) {
            if (!attempt.isConfirmed_ && error.status() != Status::Cancelled)
                requireServersDidNotFail(attempt.opened_);
            if (first && isGone(error.status())) throw Error(*first);
            if (attempt.isConfirmed_ || !attempt.mayHaveMetWriter()) throw;
            attempt.confirm();
            if (number == kMostAttempts) throw;
            log(LogLevel::Info, std::string(error.what()) + "; reading it again");
            if (!first) first = error;
        }
    }
}

} // namespace h5prism::hdf5

#pragma once

// How a job succeeds while another program writes elsewhere in its file. The first attempt reads normally,
// and fails if the file changes. The next has a Witness for each file, and its result counts if a second look
// finds the same bytes.

#include "engine/core/job.hpp"
#include "engine/hdf5/file/file.hpp"

#include <functional>
#include <vector>

namespace h5prism::hdf5 {

/// Calls `work`, and again if one of its files was written to. `work` must open its files itself, on this
/// thread. Throws FileChanged if something that it read was changed.
void runBesideWriters(const Job& job, const std::function<void()>& work);

/// To be called before what was read has lasting effects, such as a file that is put in place. It takes the
/// second look now, and the work is not run again afterwards.
void confirmReads();

/// One call of that work, as `File` sees it.
class Attempt {
public:
    /// The most recently used is first.
    using Files = std::vector<std::shared_ptr<const File>>;

    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();

    /// Null outside of one, and on other threads.
    [[nodiscard]] static Attempt* current();

    /// Its files, which it shares with no other request, as a witness must see every read. Null on a first
    /// attempt.
    [[nodiscard]] Files* ownFiles() { return hasWitnesses_ ? &files_ : nullptr; }
    /// Takes note of a file that the work uses.
    void admit(const SourceFile& file);
    /// Gives one of its own files a witness, and a version that no other request shares.
    void watch(SourceFile& file, std::int64_t uniqueTime);

private:
    friend void runBesideWriters(const Job& job, const std::function<void()>& work);
    friend void confirmReads();

    Attempt(const Job& job, bool hasWitnesses) : job_(job), hasWitnesses_(hasWitnesses) {}
    void confirm();
    /// Whether a writer may be the cause of the error in flight.
    [[nodiscard]] bool mayHaveMetWriter() const;

    const Job& job_;
    bool hasWitnesses_;
    bool isConfirmed_ = false;
    Files files_;
    std::vector<FileVersion> ownVersions_;
    std::vector<SourceFile> opened_;
    std::vector<std::shared_ptr<Witness>> witnesses_;
};

} // namespace h5prism::hdf5

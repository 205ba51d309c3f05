#pragma once

// How a job outlasts a program that writes elsewhere in its file. The first attempt reads as ever, and fails
// if the file changes. The next has a Witness for each file, and stands if a second look finds the same.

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
    /// Null outside of one, and on other threads.
    [[nodiscard]] static Attempt* current();

    /// Its files, which it shares with no other request, as a witness must see every read. Null on a first
    /// attempt.
    [[nodiscard]] FileCache* ownFiles() { return hasWitnesses_ ? &files_ : nullptr; }
    /// Takes note of a file. Returns its witness, which is null on a first attempt.
    std::shared_ptr<Witness> admit(const SourceFile& file);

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
    FileCache files_;
    std::vector<SourceFile> opened_;
    std::vector<std::shared_ptr<Witness>> witnesses_;
};

} // namespace h5prism::hdf5

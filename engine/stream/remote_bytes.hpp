#pragma once

#include "engine/hdf5/remote/remote_file.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/strided_read.hpp"

#include <map>

namespace h5prism::stream {

/// Collects the bytes of remote files that reading some values will take. It may leave some out: they are
/// then fetched when they are read.
class RemoteBytes {
public:
    struct FileSpan {
        const hdf5::RemoteFile* file = nullptr;
        std::uint64_t offset = 0;
        std::uint64_t end = 0;

        auto operator<=>(const FileSpan&) const = default;
    };

    /// A list ends at about `mostBytes`. The job must outlive this.
    RemoteBytes(const Job& job, std::uint64_t mostBytes);
    RemoteBytes(const RemoteBytes&) = delete;
    RemoteBytes& operator=(const RemoteBytes&) = delete;
    ~RemoteBytes();

    [[nodiscard]] static bool isRemote(const Array& array);
    /// Sorts them, and joins those that lie close together.
    [[nodiscard]] static std::vector<FileSpan> joined(std::vector<FileSpan> spans);

    /// Adds what a selection of the array takes. The array's origin must outlive this.
    void addValues(const Array& array, const Selection& selection);
    /// Adds the numbers of a piece whose block starts at `offset`. Does nothing for a local file.
    void addPiece(const hdf5::SourceFile& file, std::uint64_t offset, const Piece& piece,
                  std::uint64_t itemBytes);
    void addBytes(const hdf5::SourceFile& file, std::uint64_t offset, std::uint64_t size);

    /// Returns the list, joined, and starts a new one.
    [[nodiscard]] std::vector<FileSpan> take();

private:
    class Walk;

    [[nodiscard]] bool isFull() const;

    const Job& job_;
    const std::uint64_t mostBytes_;
    std::vector<FileSpan> spans_;
    std::uint64_t bytes_ = 0;
    std::map<const Origin*, std::unique_ptr<Walk>> walks_;
};

/// An origin that is not a dataset derives from this too, if it can tell what it will read.
class ListsRemoteBytes {
public:
    virtual ~ListsRemoteBytes() = default;
    /// The selection is of the origin's extents, and is not empty.
    virtual void listRemoteBytes(const Selection& selection, RemoteBytes& list) const = 0;
};

} // namespace h5prism::stream

#pragma once

#include "engine/hdf5/file/byte_source.hpp"
#include "engine/hdf5/remote/transfer.hpp"

#include <array>
#include <map>
#include <vector>

namespace h5prism::hdf5 {

/// One version of a file on a server. Its bytes are fetched in pieces, and a read takes them from whichever
/// pieces the cache or a job still holds. Each piece is checked to be of this version.
///
/// Once a read has failed, the file stays broken, and all that was made from it is dropped. Callers may skip
/// what they cannot read, and a result must never depend on a passing failure of the server.
class RemoteFile final : public ByteSource, public std::enable_shared_from_this<RemoteFile> {
public:
    using Piece = std::shared_ptr<const Transfer>;
    using Pieces = std::vector<Piece>;

    /// The `device` in the version of every remote file.
    static constexpr std::uint64_t kDevice = UINT64_MAX;
    /// Fetching this many unwanted bytes is quicker than another request.
    static constexpr std::uint64_t kGapBytes = 16U << 10;

    /// `start` has opened the file. Each `generation` gives another version.
    RemoteFile(std::shared_ptr<Route> route, Piece start, std::uint64_t generation);

    [[nodiscard]] static FileVersion versionOf(const std::string& url, const Identity& identity,
                                               std::uint64_t generation);
    /// Null for any other source.
    [[nodiscard]] static const RemoteFile* of(const ByteSource* bytes) {
        return dynamic_cast<const RemoteFile*>(bytes);
    }

    /// Throws FileIo, FileChanged or Cancelled.
    void read(std::span<ByteRange> ranges, const Deadline& deadline) const override;
    /// All zero once it is broken.
    [[nodiscard]] FileVersion version() const override { return isBroken_ ? FileVersion{} : version_; }
    [[nodiscard]] std::uint64_t end() const override { return version_.size; }

    /// Starts to fetch whatever of these bytes is not held, and returns all their pieces in order.
    [[nodiscard]] Pieces fetch(std::uint64_t offset, std::uint64_t size) const;
    /// Lets the cache hold the pieces, as far as it has room.
    void keep(Pieces pieces, bool isMetadata) const;
    /// While the result lives, a job fetches what it will read, and reads make no guesses of their own.
    [[nodiscard]] std::shared_ptr<const RemoteFile> withoutGuesses() const;
    /// If these bytes are an inner node of a chunk index, starts to fetch the nodes below it.
    void fetchChildNodes(std::string_view node) const;

    void markBroken(const Error& cause) const;
    /// Throws what broke it.
    void requireIntact() const;

private:
    /// Reads that follow one another, such as those of a copy or of libhdf5.
    struct Run {
        std::uint64_t start = 0;
        std::uint64_t end = 0;
        std::uint64_t bytes = 0;
    };

    void readBatch(std::span<const ByteRange> ranges, const Deadline& deadline) const;
    /// Like `fetch`, for a read. It also starts to fetch what is likely to be read next.
    [[nodiscard]] Pieces fetchAround(std::uint64_t first, std::uint64_t last) const;
    void readDownload(ByteRange& range) const;
    /// The piece with this byte, or null. The caller holds `mutex_`.
    [[nodiscard]] Piece heldAt(std::uint64_t offset) const;
    [[nodiscard]] bool isHeld(std::uint64_t offset, std::uint64_t last) const;
    /// Takes note of a read, and returns how many of the following bytes are likely to be read next.
    [[nodiscard]] std::uint64_t expectAfter(std::uint64_t offset, std::uint64_t last) const;

    const std::shared_ptr<Route> route_;
    const Piece start_;
    const FileVersion version_;

    mutable std::mutex mutex_;
    /// By offset. Those that live do not overlap.
    mutable std::map<std::uint64_t, std::weak_ptr<const Transfer>> pieces_;
    mutable std::size_t piecesAtSweep_ = 0;
    /// The most recent is first.
    mutable std::array<Run, 16> runs_;
    mutable std::atomic<int> plans_ = 0;
    mutable std::optional<Error> breakage_;
    mutable std::atomic<bool> isBroken_ = false;
};

} // namespace h5prism::hdf5

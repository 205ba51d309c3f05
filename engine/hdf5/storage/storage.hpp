#pragma once

#include "engine/hdf5/filters/pipeline.hpp"
#include "engine/hdf5/storage/chunk_index.hpp"

#include <mutex>
#include <set>

namespace h5prism::hdf5 {

/// Where a dataset's bytes are, so that threads can read and decode them outside libhdf5's lock.
class Storage {
public:
    enum class Kind : std::uint8_t {
        Contiguous,
        Chunked,
        Virtual, ///< See VirtualMap.
        Opaque,  ///< Only H5Dread can read it.
    };

    explicit Storage(const Located& located);
    /// A Storage that holds no libhdf5 object and no descriptor, so that there can be thousands. Null if some
    /// value can be read only through libhdf5.
    [[nodiscard]] static std::shared_ptr<const Storage> detached(const Located& located);
    /// A copy that holds no libhdf5 object and no descriptor. It knows the chunks only if they are listed.
    [[nodiscard]] Storage withoutFile() const { return {*this, index_}; }

    [[nodiscard]] const SourceFile& file() const { return file_; }
    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] const Extents& extents() const { return extents_; }
    /// The chunk shape, even if only libhdf5 can read the chunks. Empty unless the dataset is chunked.
    [[nodiscard]] const Extents& chunk() const { return chunk_; }
    [[nodiscard]] std::uint64_t chunkBytes() const { return chunkBytes_; }
    [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
    [[nodiscard]] bool isFiltered() const { return !pipeline_.empty(); }
    /// One element, as unwritten storage reads.
    [[nodiscard]] const std::byte* fill() const { return fill_.data(); }

    /// Where contiguous data starts in the file; empty if it is unwritten.
    [[nodiscard]] std::optional<std::uint64_t> offset() const { return offset_; }
    /// The chunks are listed at the first call. Null where libhdf5 cannot list them.
    [[nodiscard]] const ChunkIndex* index() const;
    /// True if none of these chunks is written. A dataset without chunks counts as one.
    [[nodiscard]] bool isUnwritten(const Box& cells) const;
    /// True if the chunk went through no filter, whatever its filter mask says.
    [[nodiscard]] bool isStoredUnfiltered(const Coordinates& cell) const;

private:
    friend class StorageReader;

    Storage(const Storage& open, std::shared_ptr<const ChunkIndex> index);

    void readChunking(const Located& located);
    void readFill(const Located& located);
    /// Read-ahead divides the file into spans of equal length. This claims the first one from `first` on that
    /// no reader has fetched yet, if there is one near.
    [[nodiscard]] std::optional<std::uint64_t> claimSpan(std::uint64_t first) const;
    void requireUnchanged() const;

    std::optional<Object> dataset_;
    std::string name_;
    SourceFile file_;
    Extents extents_;
    Kind kind_ = Kind::Opaque;
    std::optional<std::uint64_t> offset_;
    Extents chunk_;
    std::uint64_t chunkBytes_ = 0;
    Pipeline pipeline_;
    bool filtersEdges_ = true;
    std::vector<std::byte> fill_;
    mutable std::mutex spansMutex_;
    mutable std::set<std::uint64_t> fetchedSpans_;
    mutable std::mutex indexMutex_;
    mutable std::atomic<bool> indexed_ = false;
    mutable std::shared_ptr<const ChunkIndex> index_;
};

} // namespace h5prism::hdf5

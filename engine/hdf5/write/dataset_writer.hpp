#pragma once

#include "engine/core/tensor.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/write/dataset_layout.hpp"

#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace h5prism::hdf5 {

struct WriteDriver;

/// Fills a dataset box by box, from any number of threads. They compress their own chunks, and in a
/// Writer's file they write contiguous data without libhdf5.
class DatasetWriter {
public:
    /// Creates a dataset in a file or group: a Writer's, if there is a `driver`, or else a caller's.
    DatasetWriter(std::int64_t location, const std::string& path, const DatasetLayout& layout,
                  const WriteDriver* driver = nullptr);
    /// For a caller's own dataset. Throws InvalidDataset or UnsupportedDatatype.
    explicit DatasetWriter(std::int64_t dataset);
    /// For a dataset that has just been created with this settled layout. With `takesBytes` its elements may
    /// be of any type: the layout is then of uint8, has one more axis for an element's bytes, and is chunked.
    DatasetWriter(std::int64_t dataset, std::string path, DatasetLayout layout, const WriteDriver& driver,
                  bool takesBytes);
    ~DatasetWriter();

    [[nodiscard]] const DatasetLayout& layout() const { return layout_; }
    /// The smallest boxes that can be written: the chunks, or else single elements.
    [[nodiscard]] Tiling chunks() const;
    /// The memory that a thread needs here, besides its box.
    [[nodiscard]] std::uint64_t bytesPerThread() const;
    /// Of the data in the file.
    [[nodiscard]] std::uint64_t storedBytes() const;

    /// Leaves a chunk unwritten if it holds only the fill value and `mayOmit` agrees. Call it before writing.
    void omitWhere(std::function<bool(const Box& chunk)> mayOmit) { mayOmit_ = std::move(mayOmit); }
    /// Whether a row-major tensor without gaps holds only the fill value.
    [[nodiscard]] bool holdsOnlyFill(const ConstTensor& values) const;

    /// `values` is a host tensor of the layout's stored type, with any strides. Its box is made of
    /// whole boxes of chunks(). Throws TensorMismatch, BadCoordinates or WriteFailed.
    void write(const Coordinates& origin, const ConstTensor& values);

private:
    struct Handles;
    struct Scratch;

    void requireFitting(const Box& box, const ConstTensor& values) const;
    [[nodiscard]] bool cutsChunks(const Box& box) const;
    /// `values` itself if it is a whole row-major array of `extents`; otherwise a copy, padded with the fill
    /// value.
    [[nodiscard]] const std::byte* laidOutAs(const Extents& extents, const ConstTensor& values,
                                             Scratch& scratch) const;
    void writeChunks(const Box& box, const ConstTensor& values, Scratch& scratch) const;
    void writeRuns(const Box& box, const std::byte* values) const;
    void writeSlab(const Box& box, const std::byte* values) const;

    [[nodiscard]] std::size_t elementBytes() const;

    DatasetLayout layout_;
    bool takesBytes_ = false;
    /// The caller asked for no chunks, so libhdf5 takes the boxes that cut through them.
    bool takesAnyBox_ = false;
    std::function<bool(const Box&)> mayOmit_;
    const WriteDriver* driver_ = nullptr;
    std::string file_;
    std::string path_;
    std::unique_ptr<Handles> handles_;
    std::uint64_t address_ = 0; ///< Of contiguous data in the file.
    std::mutex idleMutex_;
    std::list<Scratch> idle_;
};

} // namespace h5prism::hdf5

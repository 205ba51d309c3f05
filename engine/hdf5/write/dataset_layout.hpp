#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/records/output_format.hpp"
#include "engine/core/shape.hpp"

#include <string>
#include <vector>

namespace h5prism::hdf5 {

/// The names of a complex number's parts; both empty for HDF5's own class.
struct ComplexSpelling {
    std::string real = "r";
    std::string imaginary = "i";

    [[nodiscard]] static ComplexSpelling of(ComplexStyle style);
    [[nodiscard]] bool isNative() const { return real.empty(); }
};

/// What a new dataset is like.
struct DatasetLayout {
    DType dtype = DType::Float64; ///< Bit is stored as uint8.
    Extents extents;
    Compression compression = Compression::None;
    /// The chunk shape. If it is empty, the data is contiguous, or if compressed lies in cubes of about a
    /// mebibyte.
    Extents chunk{};
    /// The axes that can grow. A dataset with one is chunked.
    std::vector<bool> unlimited{};
    ComplexSpelling complex{};
    /// One element, which is what unwritten storage reads as. Empty is zero.
    std::vector<std::byte> fill{};
    /// Each chunk ends with a Fletcher checksum.
    bool checksums = false;
    /// Some chunks will stay unwritten, or all of a contiguous dataset.
    bool sparse = false;
    /// The file gets leading axes of extent 1 up to this rank. Boxes do not have them.
    std::size_t leastRank = 0;
    /// How hard gzip or zstd works. With 0, it takes a quick level.
    unsigned level = 0;

    /// The type of the elements that a writer takes.
    [[nodiscard]] DType storedType() const { return dtype == DType::Bit ? DType::UInt8 : dtype; }
    /// The disk space that the dataset is sure to need. That is 0 if it is compressed or sparse.
    [[nodiscard]] std::uint64_t certainBytes() const;
    [[nodiscard]] bool canGrow() const;
    /// A number for each axis in the file: `leading` for those that `leastRank` adds, then `numbers`.
    [[nodiscard]] Extents inFile(Extents numbers, std::uint64_t leading) const;
    /// Throws what creating such a dataset would.
    void requireCreatable() const;
    /// This layout with the chunk shape that a writer will really use.
    [[nodiscard]] DatasetLayout settled() const;
    /// Axis `i` of the result is axis `order[i]` of this layout.
    [[nodiscard]] DatasetLayout permuted(const Axes& order) const;
};

} // namespace h5prism::hdf5

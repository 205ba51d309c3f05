#pragma once

#include "engine/core/job.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/tensor.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/packing/packing.hpp"

#include <memory>

namespace h5prism::stream {

class Array;
class PixelMask;

/// Half of a small L2 cache.
inline constexpr std::uint64_t kTileBytes = 256U << 10;
/// Large enough that a system call costs little.
inline constexpr std::uint64_t kSmallestTileBytes = 64U << 10;

/// Whether the same chunks will soon be wanted again.
enum class Visits : std::uint8_t {
    Many,
    /// Each chunk is read once, so only those of slow codecs are kept in the cache.
    One,
    /// Each tile is a band of rows from a few chunks, and the next tile is the next band of the same ones.
    InBands,
};

/// Where an array's numbers come from: a dataset, memory, or a computation on other arrays. Array adds
/// slicing and unpacking, so a new kind of array is a new Origin and nothing else. It never changes once it
/// is made.
class Origin {
public:
    /// Gets numbers for one thread. A selection is of the origin's extents, and is not empty.
    class Reader {
    public:
        virtual ~Reader() = default;

        /// `targetStrides` has bytes for each axis of the selection, dropped ones too.
        virtual void read(const Selection& selection, std::byte* target, const Strides& targetStrides) = 0;
        /// The numbers where they already lie in host memory, if they do. Valid until the next call.
        [[nodiscard]] virtual std::optional<ConstTensor> inPlace(const Selection& selection) = 0;
    };

    /// What a pass must know to share out the reading.
    struct Costs {
        bool isCompressed = false;
        /// A part of a chunk takes about as long to compute as all of it, as a part of a spectrum does.
        bool computesWholeChunks = false;
        /// Visits::InBands costs no more than reading whole chunks.
        bool allowsBands = false;
        /// The memory that each Reader needs besides its tile.
        std::uint64_t readerBytes = 0;
        /// If not 0, one read works on all cores by itself, and should be of about this many values.
        std::uint64_t valuesPerParallelRead = 0;
    };

    Origin() = default;
    Origin(const Origin&) = delete;
    Origin& operator=(const Origin&) = delete;
    virtual ~Origin() = default;

    /// For messages.
    [[nodiscard]] virtual std::string name() const = 0;
    /// The array, which is one of this origin's, and the job must outlive the reader.
    [[nodiscard]] virtual std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                         Visits visits) const = 0;
    /// The smallest boxes of a selection that can be read without doing anything twice. A value counts for
    /// `valueBytes`.
    [[nodiscard]] virtual Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const = 0;
    /// The bytes that are read and passed over for each value of a selection, as far as they cost time.
    [[nodiscard]] virtual std::uint64_t wastedBytesPerValue(const Selection& /*selection*/) const {
        return 0;
    }
    /// True if the selection, which is not empty, is known to hold only the fill value.
    [[nodiscard]] virtual bool isUnwritten(const Selection& /*selection*/) const { return false; }
    /// Throws now what reading the selection would throw for a file that is missing or not allowed.
    virtual void requireReadable(const Selection& /*selection*/) const {}
    /// A pass calls this before it reads the selection, while all cores are free. It computes what many tiles
    /// will share, such as a mean dark frame. Reading must also work without it.
    virtual void prepare(const Selection& /*selection*/, const Job& /*job*/) const {}
    /// Throws FileChanged if what was read may mix two versions of a file.
    virtual void requireUnchanged() const {}

    DType storedType = DType::Float64;
    Extents extents;
    /// How many of the last axes belong to an element's array type. The fill value may differ along them.
    std::size_t elementAxes = 0;
    /// Differs for any other numbers. Empty if they may change unnoticed, so that nothing may be cached.
    std::string key;
    /// The versions of the files that the numbers come from.
    std::vector<FileVersion> files;
    Costs costs;
    /// Set if all the numbers lie in memory, on any device.
    std::optional<ConstTensor> tensor;

    /// What a file declares about the numbers.
    hdf5::Packing packing;
    /// Null unless the packing has masks.
    std::shared_ptr<const PixelMask> mask;
    /// The element that stands for a missing value among computed numbers.
    MissingMark mark;
};

} // namespace h5prism::stream

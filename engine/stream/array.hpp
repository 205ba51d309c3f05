#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/file_version.hpp"
#include "engine/core/job.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"
#include "engine/core/tensor.hpp"
#include "engine/core/tiling.hpp"
#include "engine/stream/value_form.hpp"

#include <memory>
#include <string>
#include <vector>

namespace h5prism::hdf5 {
struct Located;
}

namespace h5prism::stream {

class StoredArray;
class Unpacking;

/// The numbers in a dataset, a struct field or a slice of either, as every view and operation sees
/// them: in host byte order, and scaled and masked as the file declares unless the source is raw. The axes of
/// an array type follow the dataset's own. Immutable, cheap to copy, and usable from any thread.
class Array {
public:
    /// Throws UnsupportedDatatype if the source does not hold numbers.
    [[nodiscard]] static Array open(const Source& source);
    [[nodiscard]] static Array open(const hdf5::Located& located, bool raw);

    [[nodiscard]] DType dtype() const;
    /// The type of the values themselves. dtype() is another where it must make room for missing ones.
    [[nodiscard]] DType valueType() const;
    [[nodiscard]] const Extents& extents() const { return extents_; }
    [[nodiscard]] std::uint64_t bytes() const;
    /// For messages: "file.h5::/path[slice]".
    [[nodiscard]] std::string name() const;
    /// Differs for any other file version, dataset, field, unpacking or slice. Empty if the values
    /// may change unnoticed, as in a file that this process has open for writing: cache nothing then.
    [[nodiscard]] std::string key() const;
    /// The same for all slices of these values.
    [[nodiscard]] std::string valuesKey() const;
    /// The versions of the files that it reads. Whatever is cached under its key depends on them.
    [[nodiscard]] const std::vector<FileVersion>& files() const;
    /// What a result should say about these values, such as that they were scaled, and how many are missing
    /// if that is known.
    [[nodiscard]] std::vector<std::string> notes(std::optional<std::uint64_t> missing = {}) const;

    /// Some values may be missing. Sums and statistics leave them out.
    [[nodiscard]] bool marksMissing() const;
    /// The element that stands for a missing value. At first that is a NaN, so integers that may be missing
    /// are read as floats.
    [[nodiscard]] MissingMark missingMark() const;
    /// The same values, but integers stay integers, of a wider type if they have no value to spare as a mark.
    [[nodiscard]] Array withExactIntegers() const;
    /// For reductions: each missing value is replaced by `neutral`. fixedMask and TileReader::missing
    /// together tell where that has happened.
    [[nodiscard]] Array withNeutral(MissingAs neutral) const;
    /// Bytes over the last axes that are 1 where a detector's mask hides a pixel in every frame. They are
    /// valid as long as this array.
    [[nodiscard]] std::optional<ConstTensor> fixedMask(const Job& job) const;
    /// A part of each value as float64. Of real values only Abs counts.
    [[nodiscard]] Array withPart(ComplexPart part) const;

    [[nodiscard]] Array sliced(const Selection& selection) const;

    /// The same values, but read only by H5Dread and never from a cache: a second opinion.
    [[nodiscard]] Array viaLibhdf5() const;

    [[nodiscard]] bool isCompressed() const;
    /// The bytes that a value counts for in a tile: more than its own if much is read and passed over for it.
    /// A thin slice is then still work for all cores.
    [[nodiscard]] std::uint64_t readCostPerValue() const;
    /// The smallest boxes that can be read without decoding anything twice. Join them to get tiles.
    [[nodiscard]] Tiling grain() const;
    /// The same, but small chunks that one system call can read are joined.
    [[nodiscard]] Tiling runs() const;
    /// Boxes that are cheap to read and fit a core's cache, unless one chunk is larger.
    [[nodiscard]] Tiling tiles() const;

    /// True if the box is known to hold only the fill value; TileReader::view then costs nothing.
    [[nodiscard]] bool isUnwritten(const Box& box) const;

    /// Throws MissingSource or NotAllowed now, if reading all of it would later.
    void requireReadable() const;
    /// Throws FileChanged if what was read since opening may mix two versions of the file.
    void requireUnchanged() const;

    [[nodiscard]] const StoredArray& stored() const { return *stored_; }
    [[nodiscard]] const Unpacking& unpacking() const { return *unpacking_; }
    /// What this array takes of the stored one.
    [[nodiscard]] const Selection& selection() const { return selection_; }

private:
    Array(std::shared_ptr<const StoredArray> stored, Selection selection, const ValueForm& form);

    std::shared_ptr<const StoredArray> stored_;
    std::shared_ptr<const Unpacking> unpacking_;
    Selection selection_;
    Extents extents_;
};

} // namespace h5prism::stream

#pragma once

#include "engine/core/records/convert_options.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/write/file_format.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// How a source's numbers become a result's, so that they mean the same.
///
/// Either the stored numbers are converted, and the packing goes with them as attributes. Or the packing is
/// applied, and missing values get a mark of the new type.
struct ConversionPlan {
    /// Empty for an array that holds no dataset's values, such as one in memory. Its plan always unpacks.
    std::optional<hdf5::Located> source;
    /// What the file declares, whether the source is raw or not.
    hdf5::Packing packing;
    bool unpacks = false;
    stream::Array array;
    /// The array's type, but with the declared sign if stored numbers change type.
    DType readAs = DType::Float64;
    DType target = DType::Float64;
    ConversionRules rules{};
    Axes order{};
    hdf5::FileFormat format = hdf5::FileFormat::Plain;
    std::optional<TileMarks::Rule> marks{};
    /// The result names its mark in _FillValue even if no value is missing.
    bool statesMark = false;
    /// What the result's attributes will call missing. Set if that has to be checked value by value, because
    /// rounding could carry a stored value across a limit or onto a mark.
    std::optional<hdf5::Packing> missingAfterwards{};
    /// The result's chunk shape, if the caller has chosen one.
    Extents chunk{};

    /// Throws what reading the source would, and ConversionFailed if a part is needed.
    [[nodiscard]] static ConversionPlan of(const hdf5::Located& source, const ConvertOptions& options,
                                           hdf5::FileFormat format);
    [[nodiscard]] static ConversionPlan of(const stream::Array& array, const ConvertOptions& options,
                                           hdf5::FileFormat format);

    [[nodiscard]] bool retypes() const { return !source || target != source->leaf.type->dtype; }
    [[nodiscard]] bool isRaw() const { return source && source->source.raw; }
    /// The source's own bits are converted, because they may not fit the float64 that the array holds.
    [[nodiscard]] bool takesWideBits() const;
    /// False if every value is sure to stay as it is.
    [[nodiscard]] bool mayLose() const;
    /// The mark may be exchanged for another integer if a value turns out to need it.
    [[nodiscard]] bool choosesMark() const {
        return marks && isInteger(target) && (unpacks || !marks->source);
    }
    /// The result's layout, which keeps a dataset's chunks, checksums, unwritten storage and fill value.
    [[nodiscard]] hdf5::DatasetLayout layout(const ConvertOptions& options) const;
};

/// Whether some of the dataset that the array is taken of was never written.
[[nodiscard]] bool hasUnwrittenStorage(const stream::Array& array);

} // namespace h5prism::datasets

#pragma once

#include "engine/core/selection.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/objects/locate.hpp"
#include "engine/hdf5/objects/object.hpp"
#include "engine/hdf5/values/types.hpp"

namespace h5prism::hdf5 {

/// The values that a path of fields picks out of one element. Arrays on the way become axes.
struct Leaf {
    const TypeNode* type = nullptr; ///< Never an Array.
    std::uint64_t offset = 0;       ///< Of the first value, in bytes.
    Extents extents;
    Strides strides; ///< In bytes.

    /// The values of one member of this struct.
    [[nodiscard]] Leaf entering(const TypeNode& member) const;
};

/// What stands in for the end of a netCDF variable that is shorter than its unlimited dimension.
struct Padding {
    Extents stored;              ///< The dataset's axes as they are in the file.
    std::vector<std::byte> fill; ///< One value of the leaf, laid out as the stored ones are.

    /// What `selection` takes of the stored elements. A count may be 0.
    [[nodiscard]] Selection storedPart(Selection selection) const;
};

/// An open dataset, a field of it, or a slice of either. Immutable, and usable from any thread.
struct Located {
    /// The source as it was given, but without the slice.
    Source source;
    Object dataset;
    /// The dataset's own axes, as they were when it was opened. Unless the source is raw, those of an empty
    /// MATLAB array are the ones it stands for, and those of a netCDF variable are its dimensions'.
    Space space;
    /// Null unless `space` reaches past what is stored.
    std::shared_ptr<const Padding> padding;
    /// The type of a whole element.
    std::shared_ptr<const TypeNode> type;
    std::vector<std::string> fields;
    Leaf leaf;
    /// With this memory type H5Dread gives the leaf's values packed, but otherwise as they are stored.
    std::shared_ptr<const Handle> memoryType;
    /// The dataset's axes, then the leaf's.
    Extents extents;
    /// What the source's slice takes of `extents`.
    Selection selection;

    /// Takes the element `at` of what `selection` takes. Throws BadCoordinates.
    [[nodiscard]] Selection selectElement(const Coordinates& at) const;
    /// For messages: "file.h5::/path/field[slice]".
    [[nodiscard]] std::string name() const { return source.text() + formatSlice(selection, extents); }
};

/// Like locate(source), for a source whose object is already open.
[[nodiscard]] Located locate(const Source& source, const Resolved& resolved);

/// The type that the leaf's values are computed as. Throws UnsupportedDatatype if they are no numbers, and
/// UnsupportedRank past kMaxRank axes.
[[nodiscard]] DType numberType(const Located& located);

/// The type of a dataset, or a committed datatype itself.
[[nodiscard]] TypeNode typeOf(const Object& object);
[[nodiscard]] Space spaceOf(const Object& dataset);

} // namespace h5prism::hdf5

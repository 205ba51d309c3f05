#pragma once

#include "engine/core/selection.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/object.hpp"
#include "engine/hdf5/types.hpp"

namespace h5prism::hdf5 {

/// The values that a path of fields picks out of one element. Arrays on the way become axes.
struct Leaf {
    const TypeNode* type = nullptr; ///< Never an Array.
    std::uint64_t offset = 0;       ///< Of the first value, in bytes.
    Extents extents;
    Strides strides; ///< In bytes.
};

/// An open dataset, a field of it, or a slice of either. Immutable, and usable from any thread.
struct Located {
    /// As it was given, but without the slice.
    Source source;
    Object dataset;
    /// The dataset's own axes, as they were when it was opened. Unless the source is raw, those of an empty
    /// MATLAB array are the ones it stands for.
    Space space;
    /// Of a whole element.
    std::shared_ptr<const TypeNode> type;
    std::vector<std::string> fields;
    Leaf leaf;
    /// With this memory type H5Dread gives the leaf's values packed, but otherwise as they are stored.
    std::shared_ptr<const Handle> memoryType;
    /// The dataset's axes, then the leaf's.
    Extents extents;
    /// Of `extents`.
    Selection selection;

    /// For messages: "file.h5::/path/field[slice]".
    [[nodiscard]] std::string name() const { return source.text() + formatSlice(selection, extents); }
};

/// Throws WrongObjectKind unless the source lies in a dataset, and NoSuchField or NotCompound for a field.
[[nodiscard]] Located locate(const Source& source);
[[nodiscard]] Located locate(const Source& source, const Resolved& resolved);
/// A caller's own hid_t, which is held open. `rest` may name fields and a slice: "pos/x[10:20]".
/// Throws InvalidDataset unless it is a dataset.
[[nodiscard]] Located locate(std::int64_t dataset, std::string_view rest = "");

/// How the numbers of a dataset or field can be had.
struct Numeric {
    /// Where they lie in an element's bytes in the file. The leaf's axes step by `Leaf::strides`.
    struct Stored {
        std::uint64_t elementBytes = 0;
        std::uint64_t offset = 0; ///< Of the first number, or of its real part.
        std::uint64_t imaginaryOffset = 0;
        bool bigEndian = false;
    };

    DType dtype = DType::Float64;
    /// Empty unless the stored bytes are exactly `dtype`'s. Then only readNumbers can read them.
    std::optional<Stored> stored;
};

/// Throws UnsupportedDatatype if the leaf is not a number, UnsupportedRank past kMaxRank axes.
[[nodiscard]] Numeric describeNumbers(const Located& located);

} // namespace h5prism::hdf5

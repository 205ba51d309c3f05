#pragma once

#include "engine/core/missing.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

namespace h5prism::datasets {

/// How a copy of a dataset differs from it.
struct Changes {
    /// What the source's file declares about its numbers.
    hdf5::Packing packing{};
    /// The packing was applied. Otherwise the copy holds stored values, and the packing must go with them.
    bool unpacked = false;
    DType dtype = DType::Float64;
    bool retyped = false;
    /// The copy's own mark for missing values.
    MissingMark mark{};
    std::optional<ComplexPart> part{};
    /// The copy holds a field of a struct or a part of a complex number. No packing applies to those, but it
    /// would to the copy.
    bool isFieldOrPart = false;
    /// Rounding or clamping changed some values.
    bool values = false;
    bool sliced = false;
    /// The axes were reordered, or some are gone.
    bool axes = false;
};

/// Gives `name` those attributes of `source` that still fit the data, and adds a note on the others. A
/// packing that depends on the source's surroundings is restated in CF's attributes. It keeps the source's
/// recorded command only if `keepCommand` is set.
void carryAttributes(const hdf5::Object& source, const Changes& changes, bool keepCommand,
                     hdf5::Writer& writer, const std::string& name, std::vector<std::string>& notes);

} // namespace h5prism::datasets

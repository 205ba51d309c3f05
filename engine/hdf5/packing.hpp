#pragma once

#include "engine/hdf5/located.hpp"

namespace h5prism::hdf5 {

/// netCDF's attributes, as the file gives them. stream::Array applies them.
struct Packing {
    std::optional<double> scale;
    std::optional<double> offset;
    /// The types of those two attributes, from which xarray chooses that of the unpacked values.
    std::optional<DType> scaleType;
    std::optional<DType> offsetType;
    /// _FillValue, then each missing_value. A long double holds every 64-bit integer.
    std::vector<long double> missing;
    /// _Unsigned: stored integers are to be taken with, or without, a sign.
    std::optional<bool> isUnsigned;

    [[nodiscard]] bool empty() const { return !scale && !offset && missing.empty() && !isUnsigned; }
};

/// Empty for a field, and for anything but numbers.
[[nodiscard]] Packing readPacking(const Located& located);

} // namespace h5prism::hdf5

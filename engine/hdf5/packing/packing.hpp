#pragma once

// What a file declares about its stored numbers. This is the only place that decides it; each
// convention has a reader in packing/, and stream::Array applies the result.

#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {

/// A value is `(stored + shift) * scale * channelScales[channel] + offset`, unless it is missing.
struct Packing {
    std::optional<double> shift;
    std::optional<double> scale;
    std::optional<double> offset;
    /// A factor for each index of axis 1. Empty if there are none.
    std::vector<double> channelScales;
    /// Scaled values may be float32, if the stored type fits it.
    bool allowsFloat32 = true;
    /// Set if stored integers are to be read with the other sign.
    std::optional<bool> isUnsigned;

    /// Stored values that are missing, and the limits of those that are not. All are values of the stored
    /// type, read with the sign above. A long double holds every 64-bit integer.
    std::vector<long double> missing;
    std::optional<long double> lowest;
    std::optional<long double> highest;
    /// The file names values as missing, and then NaN is missing too.
    bool nanIsMissing = false;
    /// Integers with the shape of the last axes. Where one has any of its low 16 bits set, a value is
    /// missing.
    std::vector<Located> masks;
    /// The names of what makes values missing, such as "_FillValue".
    std::vector<std::string> missingRules;
    /// Only netCDF's default fill value marks values as missing. Few variables really hold it.
    bool onlyDefaultFill = false;

    /// The dataset's own attributes that were applied. They no longer hold for the unpacked values.
    std::vector<std::string> attributes;
    /// What was applied, missing values aside, and what was declared but could not be applied.
    std::vector<std::string> notes;
    /// False if a declared scaling could not be applied, so that the values are not in their unit.
    bool unitHolds = true;

    [[nodiscard]] bool scales() const { return shift || scale || offset || !channelScales.empty(); }
    [[nodiscard]] bool marksMissing() const { return !missingRules.empty(); }
    /// The stored numbers are the values. There may still be notes.
    [[nodiscard]] bool empty() const { return !scales() && !marksMissing() && !isUnsigned; }
    /// Whether a stored value is missing, masks aside.
    [[nodiscard]] bool excludes(long double stored) const;
    /// The notes, and a sentence on missing values. That counts them if `missingValues` is given.
    [[nodiscard]] std::vector<std::string> explained(std::optional<std::uint64_t> missingValues = {}) const;
};

/// What the file declares, even for a raw source. Structs, their fields and complex numbers get only notes.
[[nodiscard]] Packing declaredPacking(const Located& located);
/// What applies to the source: nothing if it is raw.
[[nodiscard]] Packing readPacking(const Located& located);
/// Whether the source's values are in the dataset's unit. They are not if a scaling is left out, as it is
/// for a raw source.
[[nodiscard]] bool unitHolds(const Located& located);

/// The stored type with the sign that the packing gives it.
[[nodiscard]] DType withDeclaredSign(DType stored, const Packing& packing);
/// The smallest and the largest value of an integer type.
[[nodiscard]] std::pair<Int128, Int128> integerRange(DType integer);
/// Whether netCDF has signed the file whose root this is, as it does since version 4.4.1, and as it always
/// did for the classic model.
[[nodiscard]] bool isSignedByNetcdf(const Object& root);
/// What netCDF writes where nothing was written; empty for a type that it lacks.
[[nodiscard]] std::optional<long double> netcdfDefaultFill(DType dtype);
/// The same as one element in the host's byte order. It is zero for a type that netCDF lacks.
[[nodiscard]] std::vector<std::byte> netcdfDefaultFillElement(DType dtype);

} // namespace h5prism::hdf5

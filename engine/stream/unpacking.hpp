#pragma once

#include "engine/core/dtype.hpp"
#include "engine/hdf5/packing.hpp"

namespace h5prism::stream {

/// netCDF's rule for what stored numbers mean, with xarray's choice of type. Missing values become NaN.
class Unpacking {
public:
    Unpacking(DType stored, hdf5::Packing packing);

    [[nodiscard]] DType dtype() const { return unpacked_; }
    /// If not, the stored bytes are the values.
    [[nodiscard]] bool changesBytes() const;
    [[nodiscard]] bool marksMissing() const { return !packing_.missing.empty(); }
    [[nodiscard]] std::vector<std::string> notes() const;

    void apply(const void* stored, std::uint64_t count, void* unpacked) const;

private:
    [[nodiscard]] bool scales() const { return packing_.scale || packing_.offset; }
    [[nodiscard]] DType chooseFloatType() const;

    hdf5::Packing packing_;
    DType stored_; // With the sign that _Unsigned gives it.
    DType unpacked_;
    bool signChanged_ = false;
};

} // namespace h5prism::stream

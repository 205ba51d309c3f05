#pragma once

#include "engine/core/missing.hpp"
#include "engine/stream/missing_values.hpp"
#include "engine/stream/value_form.hpp"

namespace h5prism::stream {

/// How stored numbers become an array's values: their type, their scaling, and what replaces missing ones.
class Unpacking {
public:
    /// The packing must outlive it. `mark` is that of computed numbers.
    Unpacking(DType stored, const hdf5::Packing& packing, ValueForm form, const MissingMark& mark = {});

    [[nodiscard]] const ValueForm& form() const { return form_; }
    [[nodiscard]] DType dtype() const { return unpacked_; }
    /// The type of the values if none had to be marked as missing.
    [[nodiscard]] DType valueType() const { return value_; }
    /// Values that are not missing have other bytes than the stored ones.
    [[nodiscard]] bool converts() const { return unpacked_ != stored_ || packing_.scales() || takesPart_; }
    /// If not, the stored bytes are the values.
    [[nodiscard]] bool changesBytes() const {
        return converts() || packing_.marksMissing() ||
               (mark_ && (form_.isNeutral() || mark_ != missingBits_));
    }
    [[nodiscard]] bool marksMissing() const { return packing_.marksMissing() || mark_; }
    /// Tells apart any two unpackings of one dataset, masks aside.
    [[nodiscard]] std::string key() const;

    [[nodiscard]] decode::Conversion conversion() const;
    [[nodiscard]] const MissingValues& missingValues() const { return missing_; }
    /// The bits that replace a missing value.
    [[nodiscard]] std::uint64_t missingBits() const { return missingBits_; }

    /// At most this many values are converted at once, so that all steps find them in the first cache.
    static constexpr std::size_t kRunLength = 2048;
    /// Scales and widens a run. `factors` has one for each value, or is null.
    void convert(const std::byte* stored, std::size_t count, const double* factors,
                 std::byte* unpacked) const;

private:
    void chooseMark();
    void chooseNeutral();

    const hdf5::Packing& packing_;
    MissingMark mark_;
    ValueForm form_;
    DType stored_; // With the sign that the packing gives it.
    DType scaled_;
    DType value_;
    DType unpacked_;
    bool takesPart_;
    MissingValues missing_;
    std::uint64_t missingBits_ = 0;
};

} // namespace h5prism::stream

#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/records/picture.hpp"
#include "engine/core/records/reduce_op.hpp"
#include "engine/datasets/views/marked_values.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace h5prism::datasets {

/// Sums are promised to be right to within this fraction of the sum of magnitudes.
inline constexpr double kSumTolerance = 1e-12;

/// Any reduction but the median, taken one value at a time; sums to twice the precision of a double. It
/// shares nothing with the kernels, so it can check them.
class ReferenceReduction {
public:
    /// The value is `value + rest`, which holds any 64-bit integer.
    void add(ReduceOp op, double value, double rest = 0) {
        if (op == ReduceOp::Rms) {
            value *= value;
            rest = 0;
        }
        if (op == ReduceOp::Std) {
            // Welford's way: `high_` is the mean so far, and `low_` the squared distances from it.
            const double distance = value - high_;
            high_ += distance / static_cast<double>(count_ + 1);
            low_ += distance * (value - high_);
            magnitude_ += std::abs(value);
        } else if (!needsOrder(op)) {
            const double sum = high_ + value;
            const double taken = sum - high_;
            low_ += (high_ - (sum - taken)) + (value - taken) + rest;
            high_ = sum;
            magnitude_ += std::abs(value);
        } else if (const double ahead = (value - high_) + (rest - low_);
                   count_ == 0 || std::isnan(value) || (op == ReduceOp::Min ? ahead < 0 : ahead > 0)) {
            high_ = value;
            low_ = rest;
        }
        ++count_;
    }

    [[nodiscard]] long double value(ReduceOp op) const {
        if (op == ReduceOp::Count) return count_;
        if (count_ == 0 && op != ReduceOp::Sum) return std::numeric_limits<long double>::quiet_NaN();
        const long double whole = std::isfinite(high_) ? static_cast<long double>(high_) + low_ : high_;
        if (op == ReduceOp::Std) return std::sqrt(static_cast<long double>(low_) / count_);
        if (op == ReduceOp::Rms) return std::sqrt(whole / count_);
        return op == ReduceOp::Mean ? whole / count_ : whole;
    }

    [[nodiscard]] bool isEmpty() const { return count_ == 0; }

    /// How far from value() a floating-point result may be.
    [[nodiscard]] double tolerance(ReduceOp op) const {
        if (!std::isfinite(magnitude_) || count_ == 0) return 0;
        if (!isFold(op)) {
            const double size = op == ReduceOp::Std ? magnitude_ / static_cast<double>(count_) : 0;
            return kSumTolerance * (size + static_cast<double>(value(op)));
        }
        return kSumTolerance * magnitude_ / (op == ReduceOp::Mean ? static_cast<double>(count_) : 1);
    }

private:
    double high_ = 0;
    double low_ = 0;
    double magnitude_ = 0;
    std::uint64_t count_ = 0;
};

/// Checks a median without putting any values in order, by counting those on each side of it.
class MedianCheck {
public:
    explicit MedianCheck(double claimed = 0) : claimed_(claimed) {}

    void add(double value) {
        ++count_;
        hasNan_ |= std::isnan(value);
        if (value < claimed_) {
            ++below_;
            nearestBelow_ = std::max(nearestBelow_, value);
        } else if (value > claimed_) {
            ++above_;
            nearestAbove_ = std::min(nearestAbove_, value);
        }
    }

    [[nodiscard]] bool isEmpty() const { return count_ == 0; }

    /// The claimed median if that is right, and else another number, which lies towards the true one.
    [[nodiscard]] double value() const {
        if (count_ == 0 || hasNan_) return std::numeric_limits<double>::quiet_NaN();
        if (std::isnan(claimed_)) return 0;
        const auto at = [this](std::uint64_t rank) {
            return rank < below_ ? nearestBelow_ : rank >= count_ - above_ ? nearestAbove_ : claimed_;
        };
        return std::midpoint(at((count_ - 1) / 2), at(count_ / 2));
    }

private:
    double claimed_;
    double nearestBelow_ = -HUGE_VAL;
    double nearestAbove_ = HUGE_VAL;
    std::uint64_t count_ = 0;
    std::uint64_t below_ = 0;
    std::uint64_t above_ = 0;
    bool hasNan_ = false;
};

/// Elements of any type, in the form that a ReferenceReduction takes.
struct PlainValues {
    std::vector<double> re;
    std::vector<double> rest;          ///< What `re` lost of a 64-bit integer; otherwise zeros.
    std::vector<double> im;            ///< Empty unless they are complex.
    std::vector<std::uint8_t> missing; ///< Empty if none can be.

    void assign(const MarkedValues& tile) {
        const DType dtype = tile.dtype();
        const void* const elements = tile.dense(scratch_);
        const std::size_t count = tile.descriptor.size();
        missing = tile.missingFlags();
        re.resize(count);
        widen(dtype, elements, ComplexPart::Real, re);
        im.resize(isComplex(dtype) ? count : 0);
        widen(dtype, elements, ComplexPart::Imag, im);
        rest.assign(count, 0);
        if (dtype == DType::Int64) keepRest(static_cast<const std::int64_t*>(elements));
        if (dtype == DType::UInt64) keepRest(static_cast<const std::uint64_t*>(elements));
    }

    void takePart(ComplexPart part) {
        for (std::size_t i = 0; i < re.size(); ++i) {
            const double y = im.empty() ? 0 : im[i];
            if (part == ComplexPart::Imag) re[i] = y;
            if (part == ComplexPart::Abs) re[i] = std::hypot(re[i], y);
            if (part == ComplexPart::Phase) re[i] = std::atan2(y, re[i]);
        }
        im.clear();
        rest.assign(re.size(), 0);
    }

    [[nodiscard]] bool isMissing(std::size_t i) const { return !missing.empty() && missing[i] != 0; }
    [[nodiscard]] bool isLeftOut(std::size_t i, bool skipNan) const {
        return isMissing(i) || (skipNan && (std::isnan(re[i]) || (!im.empty() && std::isnan(im[i]))));
    }

private:
    template <class Integer>
    void keepRest(const Integer* elements) {
        for (std::size_t i = 0; i < re.size(); ++i)
            rest[i] = static_cast<double>(static_cast<long double>(elements[i]) - re[i]);
    }

    HostBytes scratch_;
};

} // namespace h5prism::datasets

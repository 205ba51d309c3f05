#include "engine/hdf5/values/wide_float_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace h5prism::hdf5 {
namespace {

/// A natural number of any size.
class Natural {
public:
    Natural(UInt128 value, int shift) : words_(static_cast<std::size_t>(shift / 32)) {
        for (; value != 0; value >>= 32) words_.push_back(static_cast<std::uint32_t>(value));
        *this *= 1U << (shift % 32);
    }

    void operator*=(std::uint32_t factor) {
        std::uint64_t carry = 0;
        for (std::uint32_t& word : words_) {
            carry += std::uint64_t{word} * factor;
            word = static_cast<std::uint32_t>(carry);
            carry >>= 32;
        }
        if (carry != 0) words_.push_back(static_cast<std::uint32_t>(carry));
    }

    void timesPowerOfTen(int exponent) {
        for (; exponent >= 9; exponent -= 9) *this *= 1'000'000'000;
        for (; exponent > 0; --exponent) *this *= 10;
    }

    /// With a `sign` of -1, `other` must not be larger.
    [[nodiscard]] Natural plus(const Natural& other, int sign = 1) const {
        Natural sum = *this;
        sum.words_.resize(std::max(words_.size(), other.words_.size()) + 1);
        std::int64_t carry = 0;
        for (std::size_t at = 0; at < sum.words_.size(); ++at) {
            carry += sum.words_[at] + sign * std::int64_t{at < other.words_.size() ? other.words_[at] : 0};
            sum.words_[at] = static_cast<std::uint32_t>(carry);
            carry >>= 32;
        }
        while (!sum.words_.empty() && sum.words_.back() == 0) sum.words_.pop_back();
        return sum;
    }

    bool operator<(const Natural& other) const {
        if (words_.size() != other.words_.size()) return words_.size() < other.words_.size();
        return std::lexicographical_compare(words_.rbegin(), words_.rend(), other.words_.rbegin(),
                                            other.words_.rend());
    }

private:
    std::vector<std::uint32_t> words_; // Lowest first.
};

/// The value is 0.digits * 10^point.
std::string placePoint(std::string digits, int point) {
    const auto count = static_cast<int>(digits.size());
    if (point < -3 || point > 16) {
        if (count > 1) digits.insert(1, ".");
        return fmt::format("{}e{:+03}", digits, point - 1);
    }
    if (point <= 0) return "0." + std::string(static_cast<std::size_t>(-point), '0') + digits;
    if (point >= count) return digits + std::string(static_cast<std::size_t>(point - count), '0');
    return digits.insert(static_cast<std::size_t>(point), ".");
}

} // namespace

// Steele and White's method: the value is rest / unit, and anything less than `below` under it or
// `above` over it reads back the same.
std::string formatWideFloat(const BinaryFloat& number, unsigned fractionBits) {
    const int up = std::max(number.exponent, 0);
    Natural rest(number.significand * 4, up);
    Natural unit(4, up - number.exponent);
    Natural above(2, up);
    Natural below(number.significand == UInt128{1} << fractionBits ? 1 : 2, up);

    // A text exactly halfway reads back as the even neighbour.
    const bool isEven = (number.significand & 1) == 0;
    const auto within = [isEven](const Natural& distance, const Natural& margin) {
        return isEven ? !(margin < distance) : distance < margin;
    };

    int point = static_cast<int>(std::floor(std::log10(static_cast<double>(number.significand)) +
                                            number.exponent * std::log10(2.0))) -
                1;
    unit.timesPowerOfTen(point);
    for (Natural* const scaled : {&rest, &above, &below}) scaled->timesPowerOfTen(-point);
    for (; within(unit, rest.plus(above)); ++point) unit *= 10;

    std::string digits;
    for (bool done = false; !done;) {
        for (Natural* const scaled : {&rest, &above, &below}) *scaled *= 10;
        char digit = '0';
        for (; !(rest < unit); ++digit) rest = rest.plus(unit, -1);
        const bool lowerFits = within(rest, below);
        const bool higherFits = within(unit, rest.plus(above));
        if (higherFits && (!lowerFits || unit < rest.plus(rest))) ++digit;
        digits += digit;
        done = lowerFits || higherFits;
    }
    return (number.negative ? "-" : "") + placePoint(std::move(digits), point);
}

} // namespace h5prism::hdf5

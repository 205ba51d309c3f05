#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism::hdf5 {

/// The plain data in one of Python's pickles. A pickle is a program that builds objects, and may call any
/// function to do so. This calls none: where one is asked for, it only notes the name and the arguments.
/// Time and memory grow no faster than the pickle's length.
class Pickle {
public:
    /// Names one value of the pickle.
    using Id = std::uint32_t;
    enum class Kind : std::uint8_t { None, Truth, Integer, Real, Text, List, Dict, Name, Object };

    /// Throws Damaged.
    explicit Pickle(std::string bytes);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;

    [[nodiscard]] Id root() const { return root_; }
    [[nodiscard]] Kind kind(Id value) const { return values_[value].kind; }
    /// The items of a list or a tuple, or a dict's keys and values in turn. Of an Object: what would have
    /// been called, its arguments, and perhaps its state. Anything else has none.
    [[nodiscard]] std::span<const Id> items(Id value) const;
    /// A Text as UTF-8, or a Name. Anything else is empty. It lives as long as the pickle, and a null
    /// character follows a Text.
    [[nodiscard]] std::string_view text(Id value) const;
    /// What a dict holds for a key that is a text.
    [[nodiscard]] std::optional<Id> find(Id dict, std::string_view key) const;
    /// A text, a number, a truth value or a date as text. Anything else has none.
    [[nodiscard]] std::optional<std::string> printed(Id value) const;
    /// None, NaN, or pandas' NA or NaT.
    [[nodiscard]] bool isMissing(Id value) const;
    [[nodiscard]] std::uint64_t heldBytes() const;

private:
    class Machine;

    struct Value {
        Kind kind = Kind::None;
        std::uint32_t length = 0;
        /// By kind: the bits of a number, the address of a text, or a place in `lists_`.
        std::uint64_t bits = 0;
    };

    std::string bytes_;
    std::deque<std::string> unescaped_;
    std::vector<Value> values_;
    std::vector<std::vector<Id>> lists_;
    Id root_ = 0;
};

} // namespace h5prism::hdf5

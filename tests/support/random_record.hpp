#pragma once

#include "engine/protocol/fields.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace h5prism::test {

/// Gives every field of a plain struct a seeded random value. A class derived from it, `Self`, can add
/// overloads of `fill` for the types whose values must follow rules.
template <class Self>
class RandomFiller {
public:
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

    template <class T>
    void fill(T& value) {
        if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) value = static_cast<T>(below(2));
        else if constexpr (std::is_integral_v<T>)
            value = static_cast<T>(below(2) == 0 ? below(4) : random_());
        else if constexpr (std::is_floating_point_v<T>) value = randomNumber<T>();
        else protocol::forEachField(value, [this](auto& field) { self().fill(field); });
    }
    template <class T>
    void fill(std::optional<T>& value) {
        value.reset();
        if (below(2) == 0) self().fill(value.emplace());
    }
    template <class T, std::size_t Size>
    void fill(std::array<T, Size>& items) {
        for (T& item : items) self().fill(item);
    }
    template <class T>
    void fill(std::vector<T>& items) {
        constexpr int kDeepest = 3; // Some types hold lists of themselves.
        items.resize(depth_ < kDeepest ? below(4) : 0);
        ++depth_;
        for (T& item : items) self().fill(item);
        --depth_;
    }
    void fill(std::string& text) {
        text.resize(below(10) == 0 ? 120 + below(20) : below(6));
        for (char& letter : text) letter = static_cast<char>(1 + below(255));
    }

private:
    friend Self;
    explicit RandomFiller(std::uint64_t seed) : random_(seed) {}

    Self& self() { return static_cast<Self&>(*this); }

    /// A small whole number, or one with all the digits that its type has.
    template <class T>
    T randomNumber() {
        if (below(2) == 0) return static_cast<T>(static_cast<int>(below(5)) - 2);
        const int exponent = static_cast<int>(below(120)) - 100;
        return std::ldexp(static_cast<T>(static_cast<std::int64_t>(random_())), exponent);
    }

    std::mt19937_64 random_;
    int depth_ = 0;
};

} // namespace h5prism::test

#pragma once

#include "engine/core/error.hpp"
#include "engine/core/shape.hpp"

#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace h5prism {

/// The bytes that one rank of an MPI job sends to another. Both run the same build. A new letter is written,
/// and a received one is read in the same order.
///
/// It takes plain data, strings, vectors, optionals, pairs, and any type T for which there is a function
/// `carryFields(Letter&, T&)`.
class Letter {
public:
    Letter() = default;
    explicit Letter(std::string received) : bytes_(std::move(received)), isReceived_(true) {}

    /// Writes the values to a new letter, or reads them from a received one.
    template <class... Values>
    void carry(Values&... values) {
        (carryOne(values), ...);
    }
    template <class... Values>
    void put(Values... values) {
        carry(values...);
    }
    template <class Value>
    [[nodiscard]] Value take() {
        Value value{};
        carry(value);
        return value;
    }

    /// The next `size` bytes, aligned for any number: to be filled in a new letter, and to be read in a
    /// received one. They are valid until more is written.
    [[nodiscard]] std::byte* block(std::size_t size) {
        constexpr std::size_t kAlignment = 16;
        static_cast<void>(next((kAlignment - position_ % kAlignment) % kAlignment));
        return next(size);
    }

    /// Whether a received letter has more to be read.
    [[nodiscard]] bool hasMore() const { return position_ < bytes_.size(); }
    [[nodiscard]] std::string release() && { return std::move(bytes_); }

private:
    std::byte* next(std::size_t size) {
        if (!isReceived_) bytes_.resize(position_ + size);
        if (size > bytes_.size() - position_)
            throw Error(Status::Internal, "A message from another rank is too short");
        return reinterpret_cast<std::byte*>(bytes_.data()) + std::exchange(position_, position_ + size);
    }

    template <class T>
    void carryOne(T& value) {
        if constexpr (!std::is_trivially_copyable_v<T>) carryFields(*this, value);
        else if (isReceived_) std::memcpy(static_cast<void*>(&value), next(sizeof value), sizeof value);
        else std::memcpy(next(sizeof value), &value, sizeof value);
    }
    template <class List>
    void carryList(List& items) {
        std::size_t size = items.size();
        carryOne(size);
        items.resize(size);
        for (auto& item : items) carryOne(item);
    }
    template <class T>
    void carryOne(std::vector<T>& items) {
        carryList(items);
    }
    void carryOne(std::string& text) { carryList(text); }
    void carryOne(Box& box) { carry(box.origin, box.extents); }
    template <class First, class Second>
    void carryOne(std::pair<First, Second>& pair) {
        carry(pair.first, pair.second);
    }
    template <class T>
    void carryOne(std::optional<T>& value) {
        bool isPresent = value.has_value();
        carryOne(isPresent);
        if (isPresent) carryOne(value ? *value : value.emplace());
        else value.reset();
    }

    std::string bytes_;
    std::size_t position_ = 0;
    bool isReceived_ = false;
};

} // namespace h5prism

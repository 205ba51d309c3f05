#pragma once

// Turns a request, a reply or any other plain struct into bytes, and back:
//
//     number, enum   Its bytes, in the host's order. Engines on two machines compare their layouts first.
//     bool           One byte, 0 or 1.
//     string, vector The length in groups of seven bits, lowest first, and then the items.
//     array          The items.
//     optional       A bool, and then the value if there is one.
//     struct         Its fields.

#include "engine/core/error.hpp"
#include "engine/protocol/fields.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace h5prism::protocol {
namespace detail {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// An x86 long double has six bytes of padding. They are not sent, so that equal messages have equal bytes.
template <class T>
inline constexpr std::size_t kSentBytes =
    std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64 ? 10 : sizeof(T);

/// A list of such items is copied as one block.
template <class T>
concept Dense = Scalar<T> && !std::is_same_v<T, bool> && kSentBytes<T> == sizeof(T);

/// Set in each byte of a length but the last.
inline constexpr std::uint8_t kLengthGoesOn = 0x80;

class MessageWriter {
public:
    explicit MessageWriter(std::string& bytes) : bytes_(bytes) {}

    template <class T>
    void write(const T& value) {
        if constexpr (Scalar<T>) writeBytes(&value, kSentBytes<T>);
        else forEachField(value, [this](const auto& field) { write(field); });
    }
    template <class T>
    void write(const std::optional<T>& value) {
        write(value.has_value());
        if (value) write(*value);
    }
    template <class T, std::size_t Size>
    void write(const std::array<T, Size>& items) {
        for (const T& item : items) write(item);
    }
    template <class T>
    void write(const std::vector<T>& items) {
        writeLength(items.size());
        if constexpr (Dense<T>) writeBytes(items.data(), items.size() * sizeof(T));
        else
            for (const T& item : items) write(item);
    }
    void write(const std::string& text) {
        writeLength(text.size());
        writeBytes(text.data(), text.size());
    }

private:
    void writeLength(std::size_t length) {
        for (; length >= kLengthGoesOn; length >>= 7) bytes_ += static_cast<char>(length | kLengthGoesOn);
        bytes_ += static_cast<char>(length);
    }

    void writeBytes(const void* data, std::size_t size) {
        // Leaves room for the fields that follow a large array, so that the array is not copied again.
        constexpr std::size_t kSlack = 4096;
        if (size > bytes_.capacity()) bytes_.reserve(bytes_.size() + size + kSlack);
        if (size != 0) bytes_.append(static_cast<const char*>(data), size);
    }

    std::string& bytes_;
};

/// Checks each length against the bytes that are left, before anything is allocated for it.
class MessageReader {
public:
    explicit MessageReader(std::string_view bytes) : rest_(bytes) {}

    template <class T>
    void read(T& value) {
        if constexpr (Scalar<T>) readBytes(&value, kSentBytes<T>);
        else forEachField(value, [this](auto& field) { read(field); });
    }
    void read(bool& value) {
        const std::uint8_t byte = readByte();
        require(byte <= 1);
        value = byte == 1;
    }
    template <class T>
    void read(std::optional<T>& value) {
        bool isPresent = false;
        read(isPresent);
        if (isPresent) read(value.emplace());
        else value.reset();
    }
    template <class T, std::size_t Size>
    void read(std::array<T, Size>& items) {
        for (T& item : items) read(item);
    }
    template <class T>
    void read(std::vector<T>& items) {
        const std::size_t length = readLength(Dense<T> ? sizeof(T) : 1);
        if constexpr (Dense<T>) {
            items.resize(length);
            readBytes(items.data(), length * sizeof(T));
        } else {
            // An item may be far larger than its bytes, so the list grows only as they prove to be there.
            require(++depth_ <= kDeepestLists);
            items.clear();
            items.reserve(std::min(length, kItemsReserved));
            while (items.size() < length) read(items.emplace_back());
            --depth_;
        }
    }
    void read(std::string& text) {
        const std::size_t length = readLength(1);
        text = rest_.substr(0, length);
        rest_.remove_prefix(length);
    }

    void requireEnd() const { require(rest_.empty()); }

private:
    static constexpr unsigned kDeepestLists = 1000;
    static constexpr std::size_t kItemsReserved = 1024;

    static void require(bool isSound) {
        if (!isSound) throw Error(Status::InvalidArgument, "A message to or from the engine is malformed");
    }

    std::size_t readLength(std::size_t leastItemBytes) {
        constexpr unsigned kMostBits = 35;
        std::size_t length = 0;
        std::uint8_t byte = kLengthGoesOn;
        for (unsigned shift = 0; byte >= kLengthGoesOn; shift += 7) {
            byte = readByte();
            require(shift < kMostBits && (byte != 0 || shift == 0)); // A length has one spelling only.
            length |= static_cast<std::size_t>(byte % kLengthGoesOn) << shift;
        }
        require(length <= rest_.size() / leastItemBytes);
        return length;
    }

    std::uint8_t readByte() {
        std::uint8_t byte = 0;
        readBytes(&byte, 1);
        return byte;
    }

    void readBytes(void* data, std::size_t size) {
        require(size <= rest_.size());
        if (size != 0) std::memcpy(data, rest_.data(), size);
        rest_.remove_prefix(size);
    }

    std::string_view rest_;
    unsigned depth_ = 0;
};

} // namespace detail

template <class Message>
[[nodiscard]] std::string encode(const Message& message) {
    std::string bytes;
    detail::MessageWriter(bytes).write(message);
    return bytes;
}

/// Throws InvalidArgument unless the bytes are exactly one such message.
template <class Message>
[[nodiscard]] Message decode(std::string_view bytes) {
    Message message{};
    detail::MessageReader reader(bytes);
    reader.read(message);
    reader.requireEnd();
    return message;
}

} // namespace h5prism::protocol

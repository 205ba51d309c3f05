#pragma once

#include "engine/hdf5/edit/literal.hpp"
#include "engine/hdf5/edit/number_encoding.hpp"
#include "engine/hdf5/packing/packing.hpp"

#include <deque>

namespace h5prism::hdf5 {

/// A typed value as the bytes that libhdf5 takes for it. What does not fit is refused, with ValueOutOfRange
/// for a number or a string, InvalidArgument for another kind of value, and TensorMismatch for another shape.
class NewValues {
public:
    struct Place {
        /// For messages: "run.h5::/x[3]".
        std::string name;
        /// References lead into its file.
        Object owner;
        /// How the numbers are packed. At most one channel's scale may be left in it.
        Packing packing{};
    };

    NewValues(const Literal& literal, const TypeNode& type, Place place);
    NewValues(const NewValues&) = delete;
    NewValues& operator=(const NewValues&) = delete;

    [[nodiscard]] const Extents& extents() const { return extents_; }
    /// The elements in row-major order. Their variable-length parts last as long as this object.
    [[nodiscard]] const std::byte* data() const { return blocks_.front().data(); }
    /// Says how the first number that changed was rounded; empty if none did.
    [[nodiscard]] const std::string& rounding() const { return rounding_; }

private:
    [[noreturn]] void refuse(Status status, const std::string& reason) const;
    std::byte* allocate(std::uint64_t bytes);
    /// Returns the end of what it wrote.
    std::byte* writeList(const Literal& literal, const TypeNode& type, std::span<const std::uint64_t> extents,
                         std::byte* to);
    void write(const Literal& literal, const TypeNode& type, std::byte* to);
    void writeSequence(const Literal& literal, const TypeNode& type, std::byte* to);
    void writeStruct(const Literal& literal, const TypeNode& type, std::byte* to);
    void writeText(const Literal& literal, const TypeNode& type, std::byte* to);
    void writeEnum(const Literal& literal, const TypeNode& type, std::byte* to) const;
    void writeReference(const Literal& literal, const TypeNode& type, std::byte* to) const;
    void writeHex(const Literal& literal, const TypeNode& type, std::byte* to) const;
    void writeReal(const Literal& literal, TypeNode type, std::byte* to);
    void writeMissing(const TypeNode& type, std::byte* to) const;

    Place place_;
    Extents extents_;
    /// The elements, and then their strings and sequences.
    std::deque<std::vector<std::byte>> blocks_;
    std::string rounding_;
};

} // namespace h5prism::hdf5

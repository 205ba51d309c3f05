#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

enum class TypeClass : std::uint8_t {
    Integer,
    Float,
    Complex, ///< HDF5's own class. A compound of a real and an imaginary part stays a Compound.
    Time,
    Bitfield,
    Enum,
    String,
    VariableString,
    Opaque,
    ObjectReference,
    RegionReference,
    Reference, ///< The kind that HDF5 1.12 added: to an object, a region or an attribute.
    Compound,
    Array,
    Sequence, ///< Of variable length.
};

enum class ByteOrder : std::uint8_t { Little, Big, Vax };

/// Where a number's bits lie, counted from the lowest bit of its bytes.
struct NumberLayout {
    ByteOrder order = ByteOrder::Little;
    bool isSigned = false;
    /// An integer's value, or a float's mantissa.
    std::uint32_t firstBit = 0;
    std::uint32_t bits = 0;
    std::uint32_t signBit = 0;
    std::uint32_t firstExponentBit = 0;
    std::uint32_t exponentBits = 0; ///< 0 for an integer.
    std::uint64_t exponentBias = 0;
    bool impliedLeadingBit = false;

    bool operator==(const NumberLayout&) const = default;
};

struct EnumMember {
    std::string name;
    std::int64_t value = 0; ///< An unsigned value keeps its bits.

    bool operator==(const EnumMember&) const = default;
};

/// An HDF5 datatype as plain data. Variable-length parts have the size they take in memory.
struct TypeNode {
    TypeClass kind = TypeClass::Opaque;
    std::string name;         ///< Of a compound's member.
    std::uint64_t offset = 0; ///< In bytes, within the parent.
    std::uint64_t size = 0;
    /// A compound's members, the two parts of a Complex, or the one type in an Array or Sequence.
    std::vector<TypeNode> children;
    Extents extents; ///< Of an Array.

    /// The type that a value is computed as; empty if it is not a number.
    std::optional<DType> dtype;
    /// The bytes, or those of each part, are `dtype`'s in `number.order`.
    bool exact = false;
    NumberLayout number;
    std::vector<EnumMember> members;

    bool nullTerminated = false; ///< Of a String, which is otherwise padded.
    bool spacePadded = false;
    bool utf8 = false;
    std::string tag; ///< Of an Opaque.

    /// Null unless this is a compound with such a member.
    [[nodiscard]] const TypeNode* field(std::string_view fieldName) const;
    /// The member that `path` starts with, up to a '/', a '[' or its end; null if there is none. The
    /// longest wins, as names may hold those characters.
    [[nodiscard]] const TypeNode* leadingField(std::string_view path) const;
    /// What an array, or an array of arrays, is made of; any other type itself.
    [[nodiscard]] const TypeNode& innermost() const;
    [[nodiscard]] bool isText() const {
        return kind == TypeClass::String || kind == TypeClass::VariableString;
    }
    [[nodiscard]] bool isList() const { return kind == TypeClass::Array || kind == TypeClass::Sequence; }
    [[nodiscard]] bool isReference() const {
        return kind == TypeClass::ObjectReference || kind == TypeClass::RegionReference ||
               kind == TypeClass::Reference;
    }
    /// The enum that h5py writes for NumPy's bool.
    [[nodiscard]] bool isBoolean() const;
    /// A compound that is not a complex number.
    [[nodiscard]] bool isStruct() const { return kind == TypeClass::Compound && !dtype; }
    /// Some part lies elsewhere in the file, so an element's bytes there differ from those in memory.
    [[nodiscard]] bool isIndirect() const;

    bool operator==(const TypeNode&) const = default;
};

/// Short, for a list: "float32", "complex32", "int24", "string(12)", "uint8[4]", "compound".
[[nodiscard]] std::string typeName(const TypeNode& type);
/// What the name leaves out, such as "big-endian" or an enum's members; often empty.
[[nodiscard]] std::string typeDetails(const TypeNode& type);

/// The real and the imaginary part, if `type` is a complex number in any spelling.
[[nodiscard]] std::optional<std::pair<const TypeNode*, const TypeNode*>> complexParts(const TypeNode& type);

} // namespace h5prism

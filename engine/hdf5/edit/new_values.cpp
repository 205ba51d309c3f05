#include "engine/hdf5/edit/new_values.hpp"

#include "engine/hdf5/library/read_buffer.hpp"
#include "engine/hdf5/values/stored_number.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace h5prism::hdf5 {
namespace {

using Kind = Literal::Kind;

template <class Item>
std::string namesIn(const std::vector<Item>& items) {
    constexpr std::size_t kListed = 12;
    std::vector<std::string_view> names;
    for (const Item& item : items) {
        if (names.size() < kListed) names.emplace_back(item.name);
    }
    return fmt::format("{}{}", fmt::join(names, ", "), items.size() > kListed ? " and more" : "");
}

/// Makes the stored number of a scaled value, and the other way round.
struct Scaling {
    const Packing& packing;
    long double factor =
        packing.scale.value_or(1) * (packing.channelScales.empty() ? 1 : packing.channelScales.front());

    [[nodiscard]] long double stored(long double value) const {
        return (value - packing.offset.value_or(0)) / factor - packing.shift.value_or(0);
    }
    [[nodiscard]] long double value(long double stored) const {
        return (stored + packing.shift.value_or(0)) * factor + packing.offset.value_or(0);
    }
    [[nodiscard]] TypedNumber pack(const TypeNode& type, long double value) const {
        return TypedNumber::of(type.number.exponentBits != 0 ? stored(value) : std::nearbyint(stored(value)));
    }
    /// Scales are often only floats, so further digits are shown only if they tell stored numbers apart.
    [[nodiscard]] std::string format(const TypeNode& type, long double number) const {
        std::array<std::byte, kMaxNumberBytes> bytes{};
        for (int digits = 7;; ++digits) {
            std::string text = fmt::format("{:.{}g}", value(number), digits);
            const std::optional<TypedNumber> read = TypedNumber::parse(text);
            if (!read || digits == std::numeric_limits<long double>::max_digits10 ||
                (encodeNumber(type, pack(type, read->wide), bytes.data()) &&
                 realAt(type, bytes.data()) == number))
                return text;
        }
    }
};

} // namespace

NewValues::NewValues(const Literal& literal, const TypeNode& type, Place place)
    : place_(std::move(place)), extents_(literal.extentsOf(type)) {
    writeList(literal, type, extents_, allocate(checkedProduct(elementCount(extents_), type.size)));
}

void NewValues::refuse(Status status, const std::string& reason) const {
    throw Error(status, fmt::format("Cannot set {}: {}", place_.name, reason));
}

std::byte* NewValues::allocate(std::uint64_t bytes) {
    if (bytes > kMaxValueBytes)
        refuse(Status::LimitExceeded,
               "the value takes more than the limit of " + formatBytes(kMaxValueBytes));
    return blocks_.emplace_back(bytes).data();
}

std::byte* NewValues::writeList(const Literal& literal, const TypeNode& type,
                                std::span<const std::uint64_t> extents, std::byte* to) {
    if (extents.empty()) {
        write(literal, type, to);
        return to + type.size;
    }
    if (literal.kind != Kind::List || literal.items.size() != extents.front()) {
        refuse(Status::TensorMismatch, fmt::format("{} was given where a list of {} is needed",
                                                   literal.described(), extents.front()));
    }
    for (const Literal& item : literal.items) to = writeList(item, type, extents.subspan(1), to);
    return to;
}

void NewValues::write(const Literal& literal, const TypeNode& type, std::byte* to) {
    if (type.kind == TypeClass::Array) {
        writeList(literal, type.children.front(), type.extents, to);
    } else if (type.kind == TypeClass::Sequence) {
        writeSequence(literal, type, to);
    } else if (type.isStruct() || (literal.kind == Kind::Struct && !type.children.empty())) {
        writeStruct(literal, type, to);
    } else if (literal.kind == Kind::List || literal.kind == Kind::Struct) {
        refuse(Status::TensorMismatch,
               fmt::format("{} was given where one {} is needed", literal.described(), typeName(type)));
    } else if (type.isText()) {
        writeText(literal, type, to);
    } else if (type.isReference()) {
        writeReference(literal, type, to);
    } else if (!type.dtype) {
        writeHex(literal, type, to);
    } else if (const auto parts = complexParts(type)) {
        const auto [real, imaginary] = splitComplex(literal.text);
        writeReal({.text = real}, *parts->first, to + parts->first->offset);
        writeReal({.text = imaginary}, *parts->second, to + parts->second->offset);
    } else if (type.kind == TypeClass::Enum) {
        writeEnum(literal, type, to);
    } else {
        writeReal(literal, type, to);
    }
}

void NewValues::writeSequence(const Literal& literal, const TypeNode& type, std::byte* to) {
    if (literal.kind != Kind::List)
        refuse(Status::TensorMismatch, literal.described() + " was given where a list is needed");
    const TypeNode& item = type.children.front();
    std::byte* const items = allocate(checkedProduct(literal.items.size(), item.size));
    writeList(literal, item, Extents{literal.items.size()}, items);
    const hvl_t sequence{literal.items.size(), items};
    std::memcpy(to, &sequence, sizeof sequence);
}

void NewValues::writeStruct(const Literal& literal, const TypeNode& type, std::byte* to) {
    const auto isGiven = [&](const TypeNode& member) {
        return std::ranges::count(literal.items, member.name, &Literal::name) == 1;
    };
    if (literal.kind != Kind::Struct || literal.items.size() != type.children.size() ||
        !std::ranges::all_of(type.children, isGiven)) {
        refuse(Status::InvalidArgument,
               fmt::format("a struct is written as {{name: value, ...}}, with each of its fields: {}",
                           namesIn(type.children)));
    }
    for (const TypeNode& member : type.children)
        write(*std::ranges::find(literal.items, member.name, &Literal::name), member, to + member.offset);
}

void NewValues::writeText(const Literal& literal, const TypeNode& type, std::byte* to) {
    const std::string& text = literal.text;
    if (!type.utf8 && !isAscii(text))
        refuse(Status::ValueOutOfRange,
               literal.described() + " is not ASCII, which is all that the type holds");
    if (text.find('\0') != std::string::npos)
        refuse(Status::ValueOutOfRange, "a string cannot hold a zero byte");
    if (type.kind == TypeClass::VariableString) {
        std::byte* const kept = allocate(text.size() + 1);
        std::ranges::copy(std::as_bytes(std::span(text)), kept);
        std::memcpy(to, static_cast<const void*>(&kept), sizeof kept);
        return;
    }
    // netCDF's single characters are declared as terminated too.
    const std::uint64_t room = type.size - (type.nullTerminated && type.size > 1 ? 1 : 0);
    if (text.size() > room) {
        refuse(Status::ValueOutOfRange,
               fmt::format("{} has {} bytes, and the type holds {}", literal.described(), text.size(), room));
    }
    std::fill_n(to, type.size, static_cast<std::byte>(type.spacePadded ? ' ' : '\0'));
    std::ranges::copy(std::as_bytes(std::span(text)), to);
}

void NewValues::writeEnum(const Literal& literal, const TypeNode& type, std::byte* to) const {
    const auto valueOf = [&](const EnumMember& member) {
        return type.number.isSigned ? Int128{member.value} : Int128{static_cast<std::uint64_t>(member.value)};
    };
    auto member = std::ranges::find(type.members, literal.text, &EnumMember::name);
    if (member == type.members.end() && literal.text == "missing") return writeMissing(type, to);
    const std::optional<TypedNumber> number = TypedNumber::parse(literal.text);
    if (member == type.members.end() && number && number->integer)
        member = std::ranges::find(type.members, *number->integer, valueOf);
    if (member == type.members.end() || !encodeNumber(type, {valueOf(*member)}, to)) {
        refuse(Status::ValueOutOfRange,
               fmt::format("{} is none of {}", literal.described(), namesIn(type.members)));
    }
}

void NewValues::writeReference(const Literal& literal, const TypeNode& type, std::byte* to) const {
    if (literal.text == "null") return;
    if (type.kind != TypeClass::ObjectReference)
        refuse(Status::NotSupported, "only plain references to objects can be set to anything but null");
    if (!literal.text.starts_with('/'))
        refuse(Status::InvalidArgument, literal.described() + " is neither a path nor null");
    const Object target = openPath(place_.owner, literal.text);
    if (target.file != place_.owner.file) refuse(Status::NotAllowed, literal.text + " lies in another file");
    const Gate gate = target.enter();
    hobj_ref_t reference = 0;
    checkCreation(H5Rcreate(&reference, target.id(), ".", H5R_OBJECT, -1));
    std::memcpy(to, &reference, sizeof reference);
}

void NewValues::writeHex(const Literal& literal, const TypeNode& type, std::byte* to) const {
    const std::string& text = literal.text;
    bool isHex = text.starts_with("0x") && text.size() == 2 + 2 * type.size;
    for (std::size_t index = 0; isHex && index < type.size; ++index) {
        const char* const digits = &text[2 + 2 * index];
        std::uint8_t byte = 0;
        isHex = std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
        to[index] = std::byte{byte};
    }
    if (isHex) return;
    refuse(Status::InvalidArgument,
           fmt::format("{} is not 0x followed by {} hex digits", literal.described(), 2 * type.size));
}

void NewValues::writeReal(const Literal& literal, TypeNode type, std::byte* to) {
    const Packing& packing = place_.packing;
    const bool isFloat = type.number.exponentBits != 0;
    if (packing.isUnsigned && !isFloat) type.number.isSigned = !*packing.isUnsigned;
    const std::optional<TypedNumber> typed = TypedNumber::parse(literal.text);
    const bool isNan = typed && std::isnan(typed->wide);
    // Missing values are printed as NaN where no other word will do, as in JSON.
    if (strcasecmp(literal.text.c_str(), "missing") == 0 || (isNan && !isFloat && packing.marksMissing()))
        return writeMissing(type, to);
    if (!typed) refuse(Status::InvalidArgument, literal.described() + " is not a real number");

    const Scaling scaling{packing};
    const TypedNumber number = packing.scales() ? scaling.pack(type, typed->wide) : *typed;
    if (!encodeNumber(type, number, to)) {
        const std::string packed = packing.scales() ? fmt::format(" packs to {}, which", number.narrow) : "";
        const char* const sign = type.number.isSigned ? " read as signed" : " read as unsigned";
        refuse(Status::ValueOutOfRange, fmt::format("{}{} does not fit {}{}", literal.text, packed,
                                                    typeName(type), packing.isUnsigned ? sign : ""));
    }
    if (isNan) return;
    const long double stored = realAt(type, to);
    if (packing.excludes(stored)) {
        refuse(
            Status::ValueOutOfRange,
            fmt::format("{} would be read as missing ({}); if that is what you want, enter the word missing",
                        literal.text, fmt::join(packing.missingRules, ", ")));
    }
    if (!rounding_.empty() || (!isFloat && !packing.scales())) return;
    const std::string shown = packing.scales() ? scaling.format(type, stored) : formatStored(type, to);
    const std::optional<TypedNumber> readBack = TypedNumber::parse(shown);
    if (readBack && readBack->wide != typed->wide)
        rounding_ = fmt::format("{} was rounded to {}.", literal.text, shown);
}

void NewValues::writeMissing(const TypeNode& type, std::byte* to) const {
    const Packing& packing = place_.packing;
    std::vector<long double> marks = packing.missing;
    if (packing.nanIsMissing) marks.push_back(std::numeric_limits<long double>::quiet_NaN());
    if (packing.lowest) marks.push_back(*packing.lowest - 1);
    if (packing.highest) marks.push_back(*packing.highest + 1);
    for (const long double mark : marks) {
        if (encodeNumber(type, TypedNumber::of(mark), to) && packing.excludes(realAt(type, to))) return;
    }
    refuse(Status::ValueOutOfRange, "no stored number is declared to mean missing");
}

} // namespace h5prism::hdf5

#include "engine/hdf5/values/types.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/library/limits.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace h5prism::hdf5 {
namespace {

struct FloatFormat {
    DType dtype;
    std::uint32_t exponentBits;
    std::uint32_t mantissaBits;
};

constexpr std::array<FloatFormat, 6> kFloatFormats{{{DType::Float8E4M3, 4, 3},
                                                    {DType::Float8E5M2, 5, 2},
                                                    {DType::Float16, 5, 10},
                                                    {DType::BFloat16, 8, 7},
                                                    {DType::Float32, 8, 23},
                                                    {DType::Float64, 11, 52}}};

void requireWithin(std::uint64_t first, std::uint64_t count, std::uint64_t size) {
    if (count == 0 || first > size || count > size - first) {
        throw Error(Status::Damaged,
                    "The datatype of " + Gate::subject() + " has a part that lies outside it");
    }
}

std::string takeText(char* text) {
    if (text == nullptr) fail(Status::Damaged, "read the datatype of");
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text;
}

ByteOrder orderOf(hid_t type, std::uint64_t size) {
    const H5T_order_t order = check(H5Tget_order(type));
    if (size == 1 || order == H5T_ORDER_LE) return ByteOrder::Little;
    return order == H5T_ORDER_VAX ? ByteOrder::Vax : ByteOrder::Big;
}

void describeInteger(hid_t type, bool isSigned, TypeNode& node) {
    node.number = {orderOf(type, node.size), isSigned, static_cast<std::uint32_t>(check(H5Tget_offset(type))),
                   static_cast<std::uint32_t>(H5Tget_precision(type))};
    requireWithin(node.number.firstBit, node.number.bits, 8 * node.size);
    if (node.size > kMaxNumberBytes) return;
    node.dtype = DType::Float64;
    constexpr std::array kSigned{DType::Int64, DType::Int32, DType::Int16, DType::Int8};
    constexpr std::array kUnsigned{DType::UInt64, DType::UInt32, DType::UInt16, DType::UInt8};
    for (const DType dtype : isSigned ? kSigned : kUnsigned) {
        if (node.number.bits > 8 * byteSize(dtype)) break;
        node.dtype = dtype;
        node.exact = node.size == byteSize(dtype) && node.number.bits == 8 * node.size;
        if (node.size == byteSize(dtype)) break;
    }
}

void describeFloat(hid_t type, TypeNode& node) {
    std::array<std::size_t, 5> fields{};
    auto& [sign, exponent, exponentBits, mantissa, mantissaBits] = fields;
    check(H5Tget_fields(type, &sign, &exponent, &exponentBits, &mantissa, &mantissaBits));
    requireWithin(sign, 1, 8 * node.size);
    requireWithin(exponent, exponentBits, 8 * node.size);
    requireWithin(mantissa, mantissaBits, 8 * node.size);
    const auto narrow = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
    node.number = {orderOf(type, node.size),
                   true,
                   narrow(mantissa),
                   narrow(mantissaBits),
                   narrow(sign),
                   narrow(exponent),
                   narrow(exponentBits),
                   H5Tget_ebias(type),
                   H5Tget_norm(type) == H5T_NORM_IMPLIED};
    if (node.size > kMaxNumberBytes || exponentBits > 15 || mantissaBits > 124 ||
        node.number.exponentBias > 1 << 15)
        return;
    node.dtype = DType::Float64;
    for (const auto& [dtype, e, m] : kFloatFormats) {
        const NumberLayout standard{node.number.order, true, 0, m, e + m, m, e, (1U << (e - 1)) - 1, true};
        if (node.number == standard && node.size == byteSize(dtype) && standard.order != ByteOrder::Vax) {
            node.dtype = dtype;
            node.exact = true;
        }
    }
}

void describeEnum(hid_t type, TypeNode& node) {
    const Handle base = own(H5Tget_super(type));
    describeInteger(base.get(), H5Tget_sign(base.get()) == H5T_SGN_2, node);
    if (!node.dtype || H5Tget_size(base.get()) != node.size) return;
    for (int index = 0, count = check(H5Tget_nmembers(type)); index < count; ++index) {
        std::array<std::byte, kMaxNumberBytes> value{};
        check(H5Tget_member_value(type, index, value.data()));
        node.members.push_back({takeText(H5Tget_member_name(type, index)),
                                static_cast<std::int64_t>(integerAt(node, value.data()))});
    }
    std::ranges::sort(node.members, {}, &EnumMember::value);
}

void recogniseComplex(TypeNode& node) {
    const auto parts = complexParts(node);
    if (!parts) return;
    const TypeNode& part = *parts->first;
    const std::optional<DType> same = complexType(*part.dtype);
    node.dtype = same.value_or(DType::Complex128);
    node.exact = same && part.exact;
    node.number.order = part.number.order;
}

TypeClass referenceKind(hid_t type) {
    if (H5Tequal(type, H5T_STD_REF_OBJ) > 0) return TypeClass::ObjectReference;
    return H5Tequal(type, H5T_STD_REF_DSETREG) > 0 ? TypeClass::RegionReference : TypeClass::Reference;
}

TypeNode describe(hid_t type, int depth) {
    if (depth > kMaxTypeDepth) {
        throw Error(Status::LimitExceeded,
                    fmt::format("The datatype of {} is nested more than {} levels deep", Gate::subject(),
                                kMaxTypeDepth));
    }
    TypeNode node;
    node.size = H5Tget_size(type);
    requireWithin(0, 1, node.size);
    const auto describeBase = [&] { return describe(own(H5Tget_super(type)).get(), depth + 1); };
    const H5T_class_t typeClass = check(H5Tget_class(type));
    switch (typeClass) {
    case H5T_INTEGER:
        node.kind = TypeClass::Integer;
        describeInteger(type, H5Tget_sign(type) == H5T_SGN_2, node);
        break;
    case H5T_TIME:
    case H5T_BITFIELD:
        node.kind = typeClass == H5T_TIME ? TypeClass::Time : TypeClass::Bitfield;
        describeInteger(type, typeClass == H5T_TIME, node);
        break;
    case H5T_FLOAT:
        node.kind = TypeClass::Float;
        describeFloat(type, node);
        break;
    case H5T_ENUM:
        node.kind = TypeClass::Enum;
        describeEnum(type, node);
        break;
    case H5T_STRING:
        node.kind = check(H5Tis_variable_str(type)) > 0 ? TypeClass::VariableString : TypeClass::String;
        node.spacePadded = node.kind == TypeClass::String && H5Tget_strpad(type) == H5T_STR_SPACEPAD;
        node.nullTerminated = H5Tget_strpad(type) == H5T_STR_NULLTERM;
        node.utf8 = H5Tget_cset(type) == H5T_CSET_UTF8;
        break;
    case H5T_OPAQUE: node.tag = takeText(H5Tget_tag(type)); break;
    case H5T_REFERENCE: node.kind = referenceKind(type); break;
    case H5T_VLEN:
        node.kind = TypeClass::Sequence;
        node.children.push_back(describeBase());
        break;
    case H5T_ARRAY: {
        node.kind = TypeClass::Array;
        node.children.push_back(describeBase());
        std::vector<hsize_t> extents(check(H5Tget_array_ndims(type)));
        check(H5Tget_array_dims2(type, extents.data()));
        node.extents.assign(extents.begin(), extents.end());
        requireWithin(0, checkedProduct(elementCount(node.extents), node.children[0].size), node.size);
        break;
    }
    case H5T_COMPOUND:
        node.kind = TypeClass::Compound;
        for (int index = 0, count = check(H5Tget_nmembers(type)); index < count; ++index) {
            TypeNode member = describe(own(H5Tget_member_type(type, index)).get(), depth + 1);
            member.name = takeText(H5Tget_member_name(type, index));
            member.offset = H5Tget_member_offset(type, index);
            requireWithin(member.offset, member.size, node.size);
            node.children.push_back(std::move(member));
        }
        break;
    default:
        if (!isComplexClass(typeClass)) {
            throw Error(Status::UnsupportedDatatype, Gate::subject() + " has a datatype of an unknown class");
        }
        node.kind = TypeClass::Complex;
        node.children.assign(2, describeBase());
        node.children[0].name = "real";
        node.children[1].name = "imag";
        node.children[1].offset = node.children[0].size;
        requireWithin(0, 2 * node.children[0].size, node.size);
    }
    recogniseComplex(node);
    return node;
}

} // namespace

TypeNode describeType(std::int64_t type) { return describe(type, 0); }

Space describeSpace(std::int64_t space) {
    const auto checked = [](auto result) {
        return check(result, Status::DataspaceError, "read the dataspace of");
    };
    if (checked(H5Sget_simple_extent_type(space)) == H5S_NULL) return {{0}, true};
    std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
    checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
    return {{extents.begin(), extents.end()}};
}

} // namespace h5prism::hdf5

#pragma once

#include "engine/core/complex.hpp"
#include "engine/core/numbers.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace h5prism {

/// The element types that operations compute on, always in the host's byte order.
enum class DType : std::uint8_t {
    Bit,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float8E4M3,
    Float8E5M2,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex32,
    Complex64,
    Complex128,
    CInt8,
    CUInt8,
    CInt16,
    CUInt16,
    CInt32,
    CUInt32,
};

template <class T>
struct TypeTag {
    using Type = T;
};

// This lets a visitor be host code or device code, whichever it needs.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
/// Calls `visit(TypeTag<T>{})` with the C++ type of `dtype`. Call it once for a tile, and not for each
/// element.
template <class Visitor>
H5PRISM_HOST_DEVICE constexpr decltype(auto) visitDType(DType dtype, const Visitor& visit) {
    switch (dtype) {
    case DType::Bit: break;
    case DType::Int8: return visit(TypeTag<std::int8_t>{});
    case DType::UInt8: return visit(TypeTag<std::uint8_t>{});
    case DType::Int16: return visit(TypeTag<std::int16_t>{});
    case DType::UInt16: return visit(TypeTag<std::uint16_t>{});
    case DType::Int32: return visit(TypeTag<std::int32_t>{});
    case DType::UInt32: return visit(TypeTag<std::uint32_t>{});
    case DType::Int64: return visit(TypeTag<std::int64_t>{});
    case DType::UInt64: return visit(TypeTag<std::uint64_t>{});
    case DType::Float8E4M3: return visit(TypeTag<Float8E4M3>{});
    case DType::Float8E5M2: return visit(TypeTag<Float8E5M2>{});
    case DType::Float16: return visit(TypeTag<Float16>{});
    case DType::BFloat16: return visit(TypeTag<BFloat16>{});
    case DType::Float32: return visit(TypeTag<float>{});
    case DType::Float64: return visit(TypeTag<double>{});
    case DType::Complex32: return visit(TypeTag<Complex<Float16>>{});
    case DType::Complex64: return visit(TypeTag<Complex<float>>{});
    case DType::Complex128: return visit(TypeTag<Complex<double>>{});
    case DType::CInt8: return visit(TypeTag<Complex<std::int8_t>>{});
    case DType::CUInt8: return visit(TypeTag<Complex<std::uint8_t>>{});
    case DType::CInt16: return visit(TypeTag<Complex<std::int16_t>>{});
    case DType::CUInt16: return visit(TypeTag<Complex<std::uint16_t>>{});
    case DType::CInt32: return visit(TypeTag<Complex<std::int32_t>>{});
    case DType::CUInt32: return visit(TypeTag<Complex<std::uint32_t>>{});
    }
    return visit(TypeTag<Bit>{});
}

namespace detail {
/// std::complex and its likes, such as thrust::complex. They are known by their members, so that not every
/// file has to include <complex>.
template <class T>
concept StandardComplex = requires(const T& value) {
    value.real();
    value.imag();
    requires sizeof(T) == 2 * sizeof(typename T::value_type);
};

/// The type of visitDType that has the layout of T.
template <class T>
struct SameLayout : TypeTag<T> {};
template <StandardComplex T>
struct SameLayout<T> : TypeTag<Complex<typename T::value_type>> {};
template <>
struct SameLayout<long long> : TypeTag<std::int64_t> {};
template <>
struct SameLayout<unsigned long long> : TypeTag<std::uint64_t> {};

template <class T>
struct IsType {
    template <class U>
    H5PRISM_HOST_DEVICE constexpr bool operator()(TypeTag<U> /*tag*/) const {
        return std::is_same_v<typename SameLayout<std::remove_cv_t<T>>::Type, U>;
    }
};

inline constexpr int kDTypeCount = static_cast<int>(DType::CUInt32) + 1;

/// The code of T's DType, or kDTypeCount if it has none.
template <class T>
constexpr int findDType() {
    int code = 0;
    while (code < kDTypeCount && !visitDType(static_cast<DType>(code), IsType<T>{})) ++code;
    return code;
}
} // namespace detail

/// A C++ type that has a DType: a fixed-width integer, a float, a Complex or a std::complex.
template <class T>
concept ElementType = (detail::findDType<T>() < detail::kDTypeCount);

template <ElementType T>
inline constexpr DType kDTypeOf = static_cast<DType>(detail::findDType<T>());

template <class Container>
using ElementOf = std::remove_cvref_t<decltype(*std::declval<Container&>().data())>;

/// Holds elements side by side, as std::vector, std::array and std::span do.
template <class Container>
concept ElementContainer = requires(Container& values) {
    values.size();
    requires ElementType<ElementOf<Container>>;
};

[[nodiscard]] std::span<const DType> allDTypes();
[[nodiscard]] std::string_view dtypeName(DType dtype);
/// Throws InvalidArgument, listing the names.
[[nodiscard]] DType parseDType(std::string_view name);

/// The size of an element. A Bit counts as one byte, as in files.
[[nodiscard]] std::size_t byteSize(DType dtype);
[[nodiscard]] bool isComplex(DType dtype);
/// These two look at the parts of a complex type. Bit is an unsigned integer.
[[nodiscard]] bool isInteger(DType dtype);
[[nodiscard]] bool isUnsigned(DType dtype);
/// Whether float32 holds every value of the type, or of its parts.
[[nodiscard]] bool fitsFloat32(DType dtype);
/// Whether it is int64 or uint64, which float64 does not hold.
[[nodiscard]] constexpr bool isWideInteger(DType dtype) {
    return dtype == DType::Int64 || dtype == DType::UInt64;
}
/// The type of a complex type's parts; a real type itself.
[[nodiscard]] DType partType(DType dtype);
[[nodiscard]] std::optional<DType> complexType(DType part);

} // namespace h5prism

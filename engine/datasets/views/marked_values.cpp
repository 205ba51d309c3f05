#include "engine/datasets/views/marked_values.hpp"

#include "engine/core/records/picture.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/ops/convert/convert.hpp"

#include <cstring>

namespace h5prism::datasets {
namespace {

/// Calls `visit` with the index of each value, and whether that value is the mark.
void forEachValue(const MarkedValues& values, const auto& visit) {
    HostBytes scratch;
    const auto* const bytes = static_cast<const std::byte*>(values.dense(scratch));
    const std::uint64_t count = values.descriptor.size();
    const auto compare = [bytes, count, &visit](auto mark) {
        for (std::uint64_t i = 0; i < count; ++i) {
            decltype(mark) bits;
            std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
            visit(i, bits == mark);
        }
    };
    switch (byteSize(values.dtype())) {
    case 1: return compare(static_cast<std::uint8_t>(*values.missing));
    case 2: return compare(static_cast<std::uint16_t>(*values.missing));
    case 4: return compare(static_cast<std::uint32_t>(*values.missing));
    default: return compare(*values.missing);
    }
}

template <class Real>
void markMissing(const MarkedValues& values, Real* reals) {
    if (!values.missing) return;
    forEachValue(values, [reals](std::uint64_t i, bool marked) {
        reals[i] = marked ? missingValue<Real>() : reals[i];
    });
}

} // namespace

bool MarkedValues::isUniform() const {
    for (std::size_t axis = 0; axis < extents().size(); ++axis) {
        if (extents()[axis] > 1 && strides()[axis] != 0) return false;
    }
    return true;
}

MarkedValues MarkedValues::distinct() const {
    return isUniform() ? MarkedValues{{TensorDescriptor::rowMajor(dtype(), {}), data}, missing} : *this;
}

const void* MarkedValues::dense(HostBytes& scratch) const {
    if (descriptor.isDense()) return data;
    const auto layout = TensorDescriptor::rowMajor(dtype(), extents());
    copyOnHost({layout, scratch.reserve(layout.spanBytes())}, *this);
    return scratch.data();
}

std::vector<std::uint8_t> MarkedValues::missingFlags() const {
    if (!missing) return {};
    std::vector<std::uint8_t> flags(descriptor.size());
    forEachValue(*this, [into = flags.data()](std::uint64_t i, bool marked) { into[i] = marked ? 1 : 0; });
    return flags;
}

template <class Real>
std::span<const Real> MarkedValues::reals(ComplexPart part, HostBytes& scratch) const {
    const std::uint64_t count = descriptor.size();
    const bool takesPart = isComplex(dtype()) || part == ComplexPart::Abs;
    if (!takesPart && dtype() == kDTypeOf<Real> && descriptor.isDense())
        return {static_cast<const Real*>(data), count};
    auto* const target = reinterpret_cast<Real*>(scratch.reserve(count * sizeof(Real)));
    ops::convert({TensorDescriptor::rowMajor(kDTypeOf<Real>, extents()), target}, *this,
                 {.part = takesPart ? std::optional(part) : std::nullopt});
    markMissing(*this, target);
    return {target, count};
}

template std::span<const float> MarkedValues::reals(ComplexPart, HostBytes&) const;
template std::span<const double> MarkedValues::reals(ComplexPart, HostBytes&) const;

std::span<const double> MarkedValues::realsFrom(double origin, HostBytes& scratch) const {
    const std::uint64_t count = descriptor.size();
    const std::span target(reinterpret_cast<double*>(scratch.reserve(count * sizeof(double))), count);
    HostBytes gapless;
    widenFrom(origin, dtype(), dense(gapless), ComplexPart::Real, target);
    markMissing(*this, target.data());
    return target;
}

} // namespace h5prism::datasets

#include "engine/ops/compare/compare.hpp"

#include "engine/core/error.hpp"
#include "engine/ops/compare/kernels.hpp"
#include "engine/ops/measure/measure_tiles.hpp"
#include "engine/ops/measure/measurer.hpp"

#include <fmt/format.h>

#include <utility>

#include <bit>

namespace h5prism::ops {
namespace {

/// The type in which the kernels get `dtype`. It holds every value, and is the same for both sides
/// unless one is a 64-bit integer or would lose its mark.
DType workingType(DType dtype, const MissingMark& mark, DType other) {
    if (isWideInteger(dtype)) return dtype;
    if (mark && !isComplex(dtype)) return fitsFloat32(dtype) ? DType::Float32 : DType::Float64;
    const DType part = fitsFloat32(dtype) && fitsFloat32(other) ? DType::Float32 : DType::Float64;
    return isComplex(dtype) || isComplex(other) ? *complexType(part) : part;
}

} // namespace

Comparison::Comparison(TensorDescriptor a, TensorDescriptor b, Tolerance tolerance, std::string tag)
    : a_(std::move(a)), b_(std::move(b)), tolerance_(tolerance), tag_(std::move(tag)) {
    requireSameExtents(a_.extents(), b_.extents(), "The reference");
    tolerance.check();
}

Comparison Comparison::withMarks(MissingMark a, MissingMark b) const {
    Comparison marked = *this;
    marked.aMark_ = a;
    marked.bMark_ = b;
    return marked;
}

Comparison::Addresses Comparison::addressesOf(const Operands& operands, Device device) const {
    Addresses addresses{operands.a.dataFor(a_, device, "a"), operands.b.dataFor(b_, device, "b"), nullptr,
                        reinterpret_cast<State*>(operands.result)};
    if (operands.result == nullptr || (a_.size() != 0 && (addresses.a == nullptr || addresses.b == nullptr)))
        throw Error(Status::InvalidArgument, "An operand of the comparison is a null pointer");
    if (operands.difference.data() != nullptr) {
        const auto planned = TensorDescriptor::rowMajor(differenceType(a_.dtype(), b_.dtype()), a_.extents());
        addresses.difference = operands.difference.dataFor(planned, device, "difference");
    }
    return addresses;
}

std::string Comparison::key() const {
    return fmt::format("{}{}{} {} {}{} {}{} {}", a_.text(), b_.text(), tolerance_.relative,
                       tolerance_.absolute, aMark_.has_value(), aMark_.value_or(0), bMark_.has_value(),
                       bMark_.value_or(0), tag_);
}

std::vector<Algorithm<Comparison::Addresses>> Comparison::algorithms(const Context& context) const {
    const DenseTileReader a(a_, workingType(a_.dtype(), aMark_, b_.dtype()));
    const DenseTileReader b(b_, workingType(b_.dtype(), bMark_, a_.dtype()));
    const Tiling tiles =
        cutIntoDenseTiles(a_.extents(), context.device(), a.needsScratch() || b.needsScratch());
    const TileLayout layout{tiles, a.scratchBytes(tiles) + b.scratchBytes(tiles), movedBytes()};
    const bool complex = isComplex(differenceType(a_.dtype(), b_.dtype()));
    const auto read = [a, b, aMark = a.converted(aMark_), bMark = b.converted(bMark_), complex,
                       tolerance = tolerance_, split = a.scratchBytes(tiles)](
                          const Addresses& operands, const DenseTile& tile, device::Stream& stream) {
        auto* const difference = static_cast<double*>(operands.difference);
        return compare::Pairs{{a.read(operands.a, tile.box, tile.scratch, stream), a.dtype(), aMark},
                              {b.read(operands.b, tile.box, tile.scratch + split, stream), b.dtype(), bMark},
                              tolerance,
                              tile.start,
                              static_cast<std::uint32_t>(tile.count),
                              difference != nullptr ? difference + tile.start * (complex ? 2 : 1) : nullptr,
                              complex};
    };
    if (context.device().isGpu()) {
        return {measureTilesOnGpu<Comparison>(
            layout, context.device(), compare::kGpuPartialBytes,
            [read](const Addresses& operands, const DenseTile& tile, void* partials, device::Stream& stream) {
                compare::tallyOnGpu(read(operands, tile, stream), operands.result, partials, stream);
            })};
    }
    return {measureTilesOnCpu<Comparison>(
        layout, [read](const Addresses& operands, const DenseTile& tile, device::Stream& stream) {
            return compare::tallyOnCpu(read(operands, tile, stream));
        })};
}

void placeWithin(compare::Tally& tally, const Box& box, const Extents& extents) {
    for (compare::Worst* each : {&tally.worst, &tally.worstMismatch})
        each->at = indexInWhole(each->at, box, extents);
    if (tally.mismatches == 0) return;
    tally.firstMismatch = indexInWhole(tally.firstMismatch, box, extents);
    tally.lastMismatch = indexInWhole(tally.lastMismatch, box, extents);
}

Differences toDifferences(const compare::Tally& tally, const Extents& extents) {
    const compare::Worst& worst = tally.mismatches != 0 ? tally.worstMismatch : tally.worst;
    Differences result{.count = elementCount(extents),
                       .mismatches = tally.mismatches,
                       .nonFinite = tally.nonFinite,
                       .missing = tally.missing,
                       .worstError = worst.error,
                       .maxError = tally.worst.error,
                       .snrDb = HUGE_VAL};
    if (tally.mismatches != 0) {
        result.firstMismatch = unravel(tally.firstMismatch, extents);
        result.lastMismatch = unravel(tally.lastMismatch, extents);
    }
    if (worst.at != kNowhere) result.worst = unravel(worst.at, extents);
    setErrorFigures(result, std::sqrt(tally.error.total()), std::sqrt(tally.reference.total()));
    return result;
}

void setErrorFigures(Differences& found, long double error, long double reference) {
    if (error == 0) return;
    found.rmsError =
        static_cast<double>(error / std::sqrt(static_cast<long double>(found.count - found.nonFinite)));
    found.evm = static_cast<double>(error / reference);
    found.snrDb = static_cast<double>(20 * std::log10(reference / error));
}

void Comparison::Result::merge(const Result& other) {
    auto tally = std::bit_cast<State>(*this);
    tally.merge(std::bit_cast<State>(other));
    *this = std::bit_cast<Result>(tally);
}

void placeWithin(Comparison::Result& tally, const Box& box, const Extents& extents) {
    auto placed = std::bit_cast<compare::Tally>(tally);
    placeWithin(placed, box, extents);
    tally = std::bit_cast<Comparison::Result>(placed);
}

Differences toDifferences(const Comparison::Result& tally, const Extents& extents) {
    return toDifferences(std::bit_cast<compare::Tally>(tally), extents);
}

Differences differences(const ConstTensor& a, const ConstTensor& b, Tolerance tolerance) {
    if (a.device != b.device) {
        throw Error(Status::TensorMismatch, fmt::format("Cannot compare a tensor on {} with one on {}",
                                                        a.device.name(), b.device.name()));
    }
    const Context context(a.device);
    return toDifferences(
        Measurer(context).run(Comparison(a.descriptor, b.descriptor, tolerance), {a.data, b.data}),
        a.extents());
}

} // namespace h5prism::ops

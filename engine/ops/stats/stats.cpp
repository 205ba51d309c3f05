#include "engine/ops/stats/stats.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/ops/measure/measurer.hpp"
#include "engine/ops/stats/value_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include <bit>
#include <cstring>

namespace h5prism::ops {
namespace {

using stats::givesIntegers;
using stats::Ruler;

Extreme toExtreme(std::int64_t key, std::uint64_t at, DType dtype, const Extents& extents) {
    const auto described = [&](auto value) {
        return Extreme{static_cast<double>(value), formatNumber(kDTypeOf<decltype(value)>, &value),
                       unravel(at, extents)};
    };
    if (dtype == DType::Int64) return described(key);
    if (dtype == DType::UInt64) return described(static_cast<std::uint64_t>(key ^ INT64_MIN));
    const double value = Ruler::floatOf(key);
    if (givesIntegers(dtype)) return described(static_cast<std::int64_t>(value));
    return stats::workingType(dtype) == DType::Float32 ? described(static_cast<float>(value))
                                                       : described(value);
}

long double valueOf(const Ruler& ruler, std::int64_t key) {
    if (ruler.kind == Ruler::Kind::Float) return Ruler::floatOf(key);
    return key + (ruler.kind == Ruler::Kind::UInt64 ? 0x1p63L : 0);
}

/// The value at the lower edge of a bin. A long double holds every 64-bit integer.
long double edgeOf(const stats::Summary& summary, std::int64_t bin) {
    const long double keyBias = summary.ruler.kind == Ruler::Kind::UInt64 ? 0x1p63L : 0;
    return std::ldexp(static_cast<long double>(bin), summary.grid.exponent) + keyBias;
}

} // namespace

Summarization::Summarization(TensorDescriptor values, ComplexPart part, std::string tag)
    : Summarization(std::move(values), Sampling{part}, std::move(tag)) {}

Summarization::Summarization(TensorDescriptor values, const Sampling& sampling, std::string tag)
    : values_(std::move(values)), sampling_(sampling), tag_(std::move(tag)) {}

Summarization::Addresses Summarization::addressesOf(const Operands& operands, Device device) const {
    const void* const values = operands.values.dataFor(values_, device, "values");
    if (operands.result == nullptr || (values == nullptr && values_.size() != 0))
        throw Error(Status::InvalidArgument, "An operand of the summarization is a null pointer");
    return {values, reinterpret_cast<State*>(operands.result)};
}

std::string Summarization::key() const {
    return fmt::format("{}{} {}{} {:a} {:a} {}", values_.text(), complexPartName(sampling_.part),
                       sampling_.mark.has_value(), sampling_.mark.value_or(0), sampling_.low, sampling_.high,
                       tag_);
}

std::vector<Algorithm<Summarization::Addresses>> Summarization::algorithms(const Context& context) const {
    const stats::ValueReader reader(values_, sampling_, context.device());
    const TileLayout& layout = reader.layout();
    const auto read = [reader](const Addresses& operands, const DenseTile& tile, device::Stream& stream) {
        return reader.read(operands.values, tile, stream);
    };
    if (context.device().isGpu()) {
        return {measureTilesOnGpu<Summarization>(
            layout, context.device(), stats::kGpuPartialBytes,
            [read](const Addresses& operands, const DenseTile& tile, void* partials, device::Stream& stream) {
                stats::summarizeOnGpu(read(operands, tile, stream), operands.result, partials, stream);
            })};
    }
    return {measureTilesOnCpu<Summarization>(
        layout, [read](const Addresses& operands, const DenseTile& tile, device::Stream& stream) {
            return stats::summarizeOnCpu(read(operands, tile, stream));
        })};
}

void placeWithin(stats::Summary& summary, const Box& box, const Extents& extents) {
    for (std::uint64_t* at : {&summary.extremes.minAt, &summary.extremes.maxAt})
        *at = indexInWhole(*at, box, extents);
}

Statistics toStatistics(const stats::Summary& summary, DType dtype, const Extents& extents) {
    const stats::Extremes& extremes = summary.extremes;
    Statistics result{.count = extremes.count,
                      .missing = extremes.missing,
                      .nan = extremes.nan,
                      .positiveInfinity = extremes.above,
                      .negativeInfinity = extremes.below,
                      .zeros = extremes.zeros,
                      .integers = givesIntegers(dtype),
                      .mean = NAN,
                      .meanText = "nan",
                      .deviation = NAN};
    if (extremes.count == 0) return result;
    result.min = toExtreme(extremes.minKey, extremes.minAt, dtype, extents);
    result.max = toExtreme(extremes.maxKey, extremes.maxAt, dtype, extents);

    const stats::Grid& grid = summary.grid;
    const long double offset = summary.moments.sum / static_cast<long double>(extremes.count);
    const long double variance =
        summary.moments.squares / static_cast<long double>(extremes.count) - offset * offset;
    const long double low = valueOf(summary.ruler, extremes.minKey);
    const long double high = valueOf(summary.ruler, extremes.maxKey);
    const long double mean =
        std::clamp(edgeOf(summary, grid.centre) + std::ldexp(offset, grid.exponent), low, high);
    result.mean = static_cast<double>(mean);
    result.meanText = result.integers && std::abs(mean) > 0x1p53L ? formatLimit(std::rint(mean))
                                                                  : fmt::format("{}", result.mean);
    result.deviation =
        extremes.minKey == extremes.maxKey
            ? 0
            : static_cast<double>(std::ldexp(std::sqrt(std::max(variance, 0.0L)), grid.exponent));

    const std::int64_t last = summary.ruler.binOf(extremes.maxKey, grid.exponent) - grid.first;
    result.histogram = {edgeOf(summary, grid.first),
                        std::ldexp(1.0L, grid.exponent),
                        {summary.bins, summary.bins + last + 1},
                        low,
                        high};
    return result;
}

void Summarization::Result::merge(const Result& other) {
    auto summary = std::bit_cast<State>(*this);
    summary.merge(std::bit_cast<State>(other));
    std::memcpy(bytes.data(), &summary, sizeof summary);
}

void placeWithin(Summarization::Result& summary, const Box& box, const Extents& extents) {
    auto placed = std::bit_cast<stats::Summary>(summary);
    placeWithin(placed, box, extents);
    std::memcpy(summary.bytes.data(), &placed, sizeof placed);
}

Statistics toStatistics(const Summarization::Result& summary, DType dtype, const Extents& extents) {
    return toStatistics(std::bit_cast<stats::Summary>(summary), dtype, extents);
}

Statistics statistics(const ConstTensor& values, ComplexPart part) {
    const Context context(values.device);
    return toStatistics(Measurer(context).run(Summarization(values.descriptor, part), {values.data}),
                        values.dtype(), values.extents());
}

} // namespace h5prism::ops

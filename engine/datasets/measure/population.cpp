#include "engine/datasets/measure/population.hpp"

#include "engine/core/ranks.hpp"
#include "engine/ops/measure/dense_tiles.hpp"
#include "engine/ops/measure/measurer.hpp"
#include "engine/ops/stats/stats.hpp"
#include "engine/ops/stats/summary.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gather.hpp"

#include <algorithm>
#include <limits>

namespace h5prism::datasets {
namespace {

using ops::stats::Summary;
using stream::PassTile;

/// Turns the summary of one value into that of `count` equal ones.
void repeat(Summary& summary, std::uint64_t count) {
    ops::stats::Extremes& found = summary.extremes;
    for (std::uint64_t* each : {&found.count, &found.missing, &found.nan, &found.above, &found.below,
                                &found.zeros, &summary.bins[0]})
        *each *= count;
    for (double* sum : {&summary.moments.sum, &summary.moments.squares}) *sum *= static_cast<double>(count);
}

class ArrayPopulation : public Population {
public:
    ArrayPopulation(const stream::Array& array, ComplexPart part, const stream::Pass& pass)
        : ArrayPopulation(array, {.part = part, .mark = array.missingMark()}, array.dtype(), pass) {}

    Statistics describe(long double low, long double high) override {
        const ops::Sampling sampling{sampling_.part, sampling_.mark, low, high};
        ops::Measurers measurers(pass_.device());
        const Summary total = stream::gatherShared(pass_, plan_, [&](PassTile& tile) {
            const ConstTensor values = valuesOf(tile);
            Summary summary =
                measurers[tile.worker()].run(ops::Summarization(values.descriptor, sampling), {values.data});
            if (tile.repeats() != 1) repeat(summary, tile.repeats());
            ops::placeWithin(summary, tile.box(), extents_);
            return summary;
        });
        return ops::toStatistics(total, dtype_, extents_);
    }

    ops::BinCounts count(const Histogram& histogram) override {
        std::vector<std::optional<ops::BinCounter>> counters(availableThreads());
        std::vector<ops::BinCounts> totals(counters.size());
        pass_.forEachTile(plan_, [&](PassTile& tile) {
            std::optional<ops::BinCounter> ofUniform;
            std::optional<ops::BinCounter>& counter =
                tile.repeats() != 1 ? ofUniform : counters[tile.worker()];
            if (!counter) counter.emplace(histogram, dtype_, sampling_, pass_.device());
            counter->add(valuesOf(tile));
            if (!ofUniform) return;
            ops::BinCounts bins = ofUniform->total();
            for (std::uint64_t& each : bins.counts) each *= tile.repeats();
            totals[tile.worker()].merge(bins);
        });
        ops::BinCounts total;
        for (std::size_t worker = 0; worker < counters.size(); ++worker) {
            total.merge(totals[worker]);
            if (counters[worker]) total.merge(counters[worker]->total());
        }
        total.counts.resize(histogram.counts.size() + 2);
        ranks::addUp("the histogram", total.counts);
        return total;
    }

protected:
    /// The type and the mark are those of what `valuesOf` gives.
    ArrayPopulation(const stream::Array& array, ops::Sampling sampling, DType dtype, const stream::Pass& pass)
        : plan_{.inputs = {array},
                .isUniform = [array](const Box& box) { return stream::isUniform(array, box); },
                .scratchBytes =
                    [](const Extents& tile) {
                        return ops::scratchBytesOnGpu(elementCount(tile), sizeof(double));
                    },
                .partialBytes = sizeof(Summary),
                .isShared = true},
          extents_(array.extents()),
          sampling_(sampling),
          dtype_(dtype),
          pass_(pass) {}

    [[nodiscard]] virtual ConstTensor valuesOf(PassTile& tile) { return tile.read(); }

private:
    stream::TilePlan plan_;
    Extents extents_;
    ops::Sampling sampling_;
    DType dtype_;
    const stream::Pass& pass_;
};

/// The unsigned type of the same size holds every magnitude, and has its largest value to spare as a mark.
template <class T>
class MagnitudePopulation final : public ArrayPopulation {
public:
    MagnitudePopulation(const stream::Array& array, const stream::Pass& pass)
        : ArrayPopulation(array, {.mark = MissingMark(kMark)}, kDTypeOf<Unsigned>, pass),
          mark_(array.missingMark()),
          magnitudes_(availableThreads()) {}

private:
    using Unsigned = std::make_unsigned_t<T>;
    static constexpr Unsigned kMark = std::numeric_limits<Unsigned>::max();

    ConstTensor valuesOf(PassTile& tile) override {
        const ConstTensor read = tile.read();
        const std::span values(static_cast<const T*>(read.data), read.descriptor.size());
        auto* const magnitudes =
            reinterpret_cast<Unsigned*>(magnitudes_[tile.worker()].reserve(values.size_bytes()));
        std::ranges::transform(values, magnitudes, [this](T value) {
            const auto bits = static_cast<Unsigned>(value);
            if (mark_ && bits == *mark_) return kMark;
            return value < 0 ? static_cast<Unsigned>(0 - bits) : bits;
        });
        return {TensorDescriptor::rowMajor(kDTypeOf<Unsigned>, read.extents()), magnitudes};
    }

    MissingMark mark_;
    std::vector<HostBytes> magnitudes_;
};

} // namespace

std::unique_ptr<Population> populationOf(const stream::Array& array, ComplexPart part,
                                         const stream::Pass& pass) {
    return std::make_unique<ArrayPopulation>(array, part, pass);
}

std::unique_ptr<Population> magnitudesOf(const stream::Array& array, const stream::Pass& pass) {
    return visitDType(array.dtype(), [&]<class T>(TypeTag<T>) -> std::unique_ptr<Population> {
        if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
            return std::make_unique<MagnitudePopulation<T>>(array, pass);
        else return populationOf(array, ComplexPart::Abs, pass);
    });
}

} // namespace h5prism::datasets

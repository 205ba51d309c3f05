#include "engine/datasets/measure/population.hpp"

#include "engine/core/ranks.hpp"
#include "engine/datasets/tables/sparse_blocks.hpp"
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

/// Some of a tile's values, without gaps.
struct Sample {
    ConstTensor values;
    /// The part of the array that they lie in.
    Box box;
    /// How many values each of them stands for.
    std::uint64_t repeats = 1;
    /// Where each lies in the box, ascending and in row-major order. Empty if they fill it from its start.
    std::span<const std::uint64_t> indices{};
};
using TakeSample = std::function<void(const Sample&)>;

class ArrayPopulation : public Population {
public:
    ArrayPopulation(const stream::Array& array, ComplexPart part, const stream::Pass& pass)
        : ArrayPopulation(array, {.part = part, .mark = array.missingMark()}, array.dtype(), pass) {}

    Statistics describe(long double low, long double high) override {
        const ops::Sampling sampling{sampling_.part, sampling_.mark, low, high};
        ops::Measurers measurers(pass_.device());
        const Summary total = stream::gatherShared(pass_, sharedPlan(), [&](PassTile& tile) {
            std::optional<Summary> ofTile;
            forEachSample(tile, [&](const Sample& sample) {
                Summary summary = measurers[tile.worker()].run(
                    ops::Summarization(sample.values.descriptor, sampling), {sample.values.data});
                if (sample.repeats != 1) repeat(summary, sample.repeats);
                if (!sample.indices.empty() && summary.extremes.count != 0) {
                    for (std::uint64_t* at : {&summary.extremes.minAt, &summary.extremes.maxAt})
                        *at = sample.indices[*at];
                }
                ops::placeWithin(summary, sample.box, array_.extents());
                if (ofTile) ofTile->merge(summary);
                else ofTile = summary;
            });
            return *ofTile;
        });
        return ops::toStatistics(total, dtype_, array_.extents());
    }

    ops::BinCounts count(const Histogram& histogram) override {
        std::vector<std::optional<ops::BinCounter>> counters(availableThreads());
        std::vector<ops::BinCounts> totals(counters.size());
        pass_.forEachTile(sharedPlan(), [&](PassTile& tile) {
            forEachSample(tile, [&](const Sample& sample) {
                std::optional<ops::BinCounter> ofUniform;
                std::optional<ops::BinCounter>& counter =
                    sample.repeats != 1 ? ofUniform : counters[tile.worker()];
                if (!counter) counter.emplace(histogram, dtype_, sampling_, pass_.device());
                counter->add(sample.values);
                if (!ofUniform) return;
                ops::BinCounts bins = ofUniform->total();
                for (std::uint64_t& each : bins.counts) each *= sample.repeats;
                totals[tile.worker()].merge(bins);
            });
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
    /// The type and the mark are those of the samples.
    ArrayPopulation(stream::Array array, ops::Sampling sampling, DType dtype, const stream::Pass& pass)
        : array_(std::move(array)), sampling_(sampling), dtype_(dtype), pass_(pass) {}

    [[nodiscard]] virtual stream::TilePlan plan() const {
        return {.inputs = {array_},
                .isUniform = [this](const Box& box) { return stream::isUniform(array_, box); },
                .scratchBytes =
                    [](const Extents& tile) {
                        return ops::scratchBytesOnGpu(elementCount(tile), sizeof(double));
                    }};
    }
    /// Gives at least one sample.
    virtual void forEachSample(PassTile& tile, const TakeSample& take) {
        take({valuesOf(tile), tile.box(), tile.repeats()});
    }
    [[nodiscard]] virtual ConstTensor valuesOf(PassTile& tile) { return tile.read(); }

private:
    [[nodiscard]] stream::TilePlan sharedPlan() const {
        stream::TilePlan shared = plan();
        shared.partialBytes = sizeof(Summary);
        shared.isShared = true;
        return shared;
    }

    stream::Array array_;
    ops::Sampling sampling_;
    DType dtype_;
    const stream::Pass& pass_;
};

/// Takes the entries of each block of a sparse matrix, and one zero for all the others.
class SparsePopulation final : public ArrayPopulation {
public:
    SparsePopulation(const stream::Array& array, SparseBlocks blocks, ComplexPart part,
                     const stream::Pass& pass)
        : ArrayPopulation(array, part, pass), blocks_(std::move(blocks)), type_(array.dtype()) {}

private:
    [[nodiscard]] stream::TilePlan plan() const override { return blocks_.plan(); }

    void forEachSample(PassTile& tile, const TakeSample& take) override {
        SparseEntries entries;
        blocks_.read(tile, entries);
        const std::vector<std::uint64_t> indices = blocks_.sortInRows(entries);
        if (!indices.empty()) {
            take({{TensorDescriptor::rowMajor(type_, {indices.size()}), entries.values.data()},
                  entries.box,
                  1,
                  indices});
        }
        const std::uint64_t zeros = elementCount(entries.box.extents) - indices.size();
        if (zeros == 0) return;
        std::uint64_t firstZero = 0;
        while (firstZero < indices.size() && indices[firstZero] == firstZero) ++firstZero;
        alignas(std::max_align_t) const std::array<std::byte, 16> zero{};
        take({{TensorDescriptor::rowMajor(type_, {1}), zero.data()}, entries.box, zeros, {&firstZero, 1}});
    }

    SparseBlocks blocks_;
    DType type_;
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
    if (auto blocks = SparseBlocks::of(array); blocks && blocks->suit(pass))
        return std::make_unique<SparsePopulation>(array, std::move(*blocks), part, pass);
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

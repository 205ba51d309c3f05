#include "engine/datasets/measure/compare_arrays.hpp"

#include "engine/datasets/measure/compare_wide.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/device/scratch.hpp"
#include "engine/ops/compare/compare.hpp"
#include "engine/ops/compare/tally.hpp"
#include "engine/ops/measure/dense_tiles.hpp"
#include "engine/ops/measure/measurer.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/box_relay.hpp"
#include "engine/stream/gather.hpp"
#include "engine/stream/traverse.hpp"

namespace h5prism::datasets {
namespace {

using ops::compare::Tally;

/// Turns the tally of one pair of values into that of `count` equal pairs.
void repeat(Tally& tally, std::uint64_t count) {
    if (tally.mismatches != 0) tally.lastMismatch = count - 1;
    tally.mismatches *= count;
    tally.nonFinite *= count;
    tally.missing *= count;
    for (ops::compare::Energy* energy : {&tally.error, &tally.reference}) {
        for (double* sum : {&energy->small, &energy->medium, &energy->large})
            *sum *= static_cast<double>(count);
    }
}

bool isWide(const ArrayPair& pair) { return hasWideNumbers(pair.a) || hasWideNumbers(pair.b); }

void writeDifference(stream::BoxRelay& relay, const Box& box, const ConstTensor& values, const Job& job) {
    if (!values.device.isGpu()) return relay.put(box, values);
    const stream::Array onGpu = stream::Array::of(values);
    stream::forEachTile(onGpu, onGpu.tiles(), job.quiet(), [&](const stream::Tile& tile) {
        relay.put(placeWithin(box, tile.box), tile.values);
    });
}

stream::TilePlan planFor(const ArrayPair& pair, DType differenceType, Device device) {
    constexpr std::uint64_t kShortestWrite = 4096;
    stream::TilePlan plan{.inputs = {pair.a, pair.b}, .partialBytes = sizeof(Tally)};
    const std::uint64_t writtenBytes = pair.difference != nullptr ? byteSize(differenceType) : 0;
    plan.scratchBytes = [=](const Extents& tile) {
        const std::uint64_t values = elementCount(tile);
        return values * writtenBytes +
               (device.isGpu() ? ops::scratchBytesOnGpu(values, 2 * byteSize(differenceType)) : 0);
    };
    if (pair.difference != nullptr) {
        plan.shortestRow = kShortestWrite;
        plan.mailings = {&pair.difference->mailing()};
    } else {
        plan.isUniform = [&pair](const Box& box) {
            return stream::isUniform(pair.a, box) && stream::isUniform(pair.b, box);
        };
    }
    return plan;
}

} // namespace

std::pair<std::string, std::string> contrast(const ArrayPair& pair, const Coordinates& at, const Job& job) {
    const ExactValue a = exactValueAt(pair.a, at, job);
    const ExactValue b = exactValueAt(pair.b, at, job);
    return tellApart({a.text, b.text}, a.number, b.number);
}

stream::Work workOf(const ArrayPair& pair) {
    if (isWide(pair)) return {.device = Device::cpu()};
    return {.inputs = {pair.a, pair.b}, .measures = true};
}

Differences compareIn(const stream::Pass& pass, const ArrayPair& pair) {
    if (isWide(pair)) return compareWide(pair, pass.job());
    const DType written = differenceType(pair.a.dtype(), pair.b.dtype());
    ops::Measurers measurers(pass.device());
    std::vector<device::Memory> differences(pair.difference != nullptr ? availableThreads() : 0);
    const Tally total =
        stream::gatherShared(pass, planFor(pair, written, pass.device()), [&](stream::PassTile& tile) {
            const ConstTensor a = tile.read(0);
            const ConstTensor b = tile.read(1);
            ops::Measurer& measurer = measurers[tile.worker()];
            Tensor difference{TensorDescriptor::rowMajor(written, a.extents()), nullptr, pass.device()};
            if (pair.difference != nullptr)
                difference.data =
                    growTo(differences[tile.worker()], difference.descriptor.spanBytes(), measurer.stream());
            Tally tally = measurer.run(ops::Comparison(a.descriptor, b.descriptor, pair.tolerance)
                                           .withMarks(pair.a.missingMark(), pair.b.missingMark()),
                                       {a.data, b.data, difference.data});
            if (pair.difference != nullptr)
                writeDifference(*pair.difference, tile.box(), difference, pass.job());
            if (tile.repeats() != 1) repeat(tally, tile.repeats());
            ops::placeWithin(tally, tile.box(), pair.a.extents());
            return tally;
        });
    return ops::toDifferences(total, pair.a.extents());
}

} // namespace h5prism::datasets

#include "engine/core/strided_copy.hpp"
#include "engine/datasets/contract/tiles.hpp"
#include "engine/device/scratch.hpp"
#include "engine/stream/box_relay.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace h5prism::datasets {
namespace {

/// How much of a tile's progress is the fetching of its inputs.
constexpr double kFetchShare = 0.5;
/// A tile with this many bytes for each byte of its result loses little by handing that on.
constexpr double kInputsPerResult = 16;

template <class Float>
void addTo(HostTensor& sums, const ConstTensor& term) {
    const std::span all(static_cast<Float*>(sums.view().data), sums.bytes().size() / sizeof(Float));
    std::transform(all.begin(), all.end(), static_cast<const Float*>(term.data), all.begin(), std::plus());
}

/// A sink that adds up the `terms` that each box comes in, in their order, and passes the sum on.
Contraction::Sink addingUp(std::uint64_t terms, const Contraction::Sink& sink) {
    struct Running {
        HostTensor sums;
        std::uint64_t terms = 0;
    };
    const auto boxes = std::make_shared<std::map<Coordinates, Running>>();
    return [=](const Box& box, const ConstTensor& term) {
        Running& running = (*boxes)[box.origin];
        if (running.terms == 0) {
            running.sums = HostTensor(term.dtype(), box.extents);
            copyOnHost(running.sums.view(), term);
        } else if (partType(term.dtype()) == DType::Float32) {
            addTo<float>(running.sums, term);
        } else {
            addTo<double>(running.sums, term);
        }
        if (++running.terms == terms) sink(box, boxes->extract(box.origin).mapped().sums.view());
    };
}

} // namespace

/// What one worker needs to contract tile after tile.
class TiledContraction::TileWorker {
public:
    TileWorker(const TiledContraction& tiled, const Contraction::Sink& sink)
        : tiled_(tiled),
          whole_(tiled.whole_),
          sink_(sink),
          device_(tiled.context_.device()),
          stream_(device_),
          inputs_(tiled.inputs_.size()) {}

    /// Contracts one tile. With `standsApart`, its result is delivered by itself, and not added to the tile
    /// before it.
    void add(stream::PassTile& tile, const Term& term, bool standsApart) {
        const auto layoutOf = [&](const Box& box) {
            return TensorDescriptor::rowMajor(whole_.dtype(), whole_.boxOf(inputs_.size(), box).extents);
        };
        const Tensor sums{layoutOf(term.box),
                          growTo(sums_, layoutOf(wholeBox(tiled_.tile_)).spanBytes(), stream_), device_};
        for (std::size_t input = 0; input < inputs_.size(); ++input) inputs_[input] = tile.read(input);
        const Extents slices = tiled_.termCounts(term.box.extents, tiled_.slice_);
        Coordinates at(slices.size());
        do {
            const Term slice = tiled_.termAt(at, term.box.extents, tiled_.slice_);
            compute(slice.box, sums, slice.isFirst && (term.isFirst || standsApart), term.isFirst);
            tile.advance((1 - kFetchShare) / static_cast<double>(elementCount(slices)));
        } while (advance(at, slices));
        if (term.isLast || standsApart) deliver(whole_.boxOf(inputs_.size(), term.box), sums);
    }

private:
    void compute(const Box& slice, const Tensor& sums, bool startsSum, bool takesAddend) {
        const ContractOptions& options = whole_.options_;
        const Tensor result = sums.sliced(whole_.boxOf(inputs_.size(), slice));
        ops::Contraction::Operands operands{.result = result.data, .alpha = options.alpha};
        std::vector<TensorDescriptor> inputs;
        for (std::size_t input = 0; input < whole_.operands_.size(); ++input) {
            const ConstTensor values = inputs_[input].sliced(whole_.boxOf(input, slice));
            inputs.push_back(values.descriptor);
            operands.inputs.push_back(values.data);
        }
        std::optional<TensorDescriptor> addend;
        if (!startsSum || (takesAddend && options.addend)) {
            const ConstTensor values = startsSum
                                           ? inputs_.back().sliced(whole_.boxOf(inputs_.size() - 1, slice))
                                           : ConstTensor(result);
            addend = values.descriptor;
            operands.addend = values.data;
            if (startsSum) operands.beta = options.beta;
        }
        const auto plan =
            tiled_.context_.plan(whole_.describe(inputs, result.descriptor, addend), tiled_.preference_);
        growTo(workspace_, plan->workspaceBytes(), stream_);
        plan->execute(operands, {workspace_.data(), workspace_.size()}, stream_);
        stream_.synchronize();
    }

    /// Hands the sums on a little at a time, so that the host needs little memory and a cancel is soon
    /// answered.
    void deliver(const Box& box, const ConstTensor& sums) const {
        constexpr std::uint64_t kDeliveredBytes = 32 << 20;
        const Job quiet = tiled_.job_.quiet();
        const stream::Pass pass(quiet);
        const std::uint64_t values = pass.valuesPerLoneTile(byteSize(sums.dtype()), kDeliveredBytes);
        if (!device_.isGpu() && sums.descriptor.size() <= values) return sink_(box, sums);
        pass.forEachTile(
            {.inputs = {stream::Array::of(sums)}, .tiles = tileInRows(box.extents, values), .inOrder = true},
            [&](stream::PassTile& tile) { sink_(placeWithin(box, tile.box()), tile.read()); });
    }

    const TiledContraction& tiled_;
    const Contraction& whole_;
    const Contraction::Sink& sink_;
    Device device_;
    device::Stream stream_;
    std::vector<ConstTensor> inputs_;
    device::Memory sums_;
    device::Memory workspace_;
};

void TiledContraction::run(const Contraction::Sink& sink) const {
    if (elementCount(whole_.extents()) == 0) return;
    std::mutex sinkMutex;
    const Contraction::Sink inTurn = [&](const Box& box, const ConstTensor& values) {
        const std::scoped_lock lock(sinkMutex);
        sink(box, values);
    };
    // The pass counts the tiles, since the product of all modes may not fit 64 bits.
    const Extents& modes = whole_.einsum_->extents;
    const Extents counts = termCounts(modes, tile_);
    const auto termOf = [&](const Box& tile) { return termAt(tile.origin, modes, tile_); };
    const auto scratchBytes = static_cast<std::uint64_t>(bytesOf(inputs_.size(), tile_)) +
                              ops::estimateWorkspace(context_, whole_.describe(slice_), preference_);

    // The terms of one box of the result are a batch, which one rank adds up. Where the box is small beside
    // the inputs, each term is computed apart and added afterwards, so that ranks can share one long sum.
    Extents termsOfBox = counts;
    std::fill_n(termsOfBox.begin(), whole_.einsum_->output.size(), 1);
    const std::uint64_t terms = elementCount(termsOfBox);
    const double boxBytes = bytesOf(inputs_.size(), tile_);
    const bool standApart = terms > 1 && kInputsPerResult * boxBytes <= tileBytes(tile_) &&
                            (!pass_.device().isGpu() || ranks::place() != nullptr);
    stream::BoxRelay relay(!sink ? nullptr : standApart ? addingUp(terms, inTurn) : inTurn);
    relay.mailing().bytesPerBatch = static_cast<std::uint64_t>(boxBytes);
    const Contraction::Sink toRelay = std::bind_front(&stream::BoxRelay::put, &relay);

    const stream::TilePlan plan{
        .inputs = inputs_,
        .tiles = Tiling(counts, Extents(counts.size(), 1)),
        .batches = terms > 1 && !standApart ? std::optional(Tiling(counts, termsOfBox)) : std::nullopt,
        .boxOfInput = [&](std::size_t input,
                          const Box& tile) { return whole_.boxOf(input, termOf(tile).box); },
        .fetch = stream::Fetch::ByAllCores,
        .inOrder = !isTilePerCore_,
        .scratchBytes = [=](const Extents&) { return scratchBytes; },
        .fetchShare = kFetchShare,
        .isShared = true,
        .mailings = {&relay.mailing()}};
    std::vector<std::optional<TileWorker>> workers(availableThreads());
    pass_.forEachTile(plan, [&](stream::PassTile& tile) {
        std::optional<TileWorker>& worker = workers[tile.worker()];
        if (!worker) worker.emplace(*this, toRelay);
        worker->add(tile, termOf(tile.box()), standApart);
    });
}

} // namespace h5prism::datasets

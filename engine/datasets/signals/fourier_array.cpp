#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/gpu_computed_origin.hpp"
#include "engine/datasets/joining/tiling_with_axis.hpp"
#include "engine/datasets/kept_array.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/signals/signals.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/fft/batches.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/memory_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

using stream::Array;

/// A tile is cut, whatever the chunks of its input, if it would have more values than this.
constexpr std::uint64_t kMostTileValues = 1U << 21;
/// A transform of more values takes too long to be done again for each look at some of them.
constexpr std::uint64_t kLongLine = 1U << 16;
/// Lines of which little is wanted are transformed in batches of about this many values.
constexpr std::uint64_t kBatchValues = 1U << 17;

class FourierArray final : public GpuComputedOrigin {
public:
    FourierArray(const Array& values, const FourierOptions& options)
        : input(stream::withNeutral(values, stream::MissingAs::Nan)),
          axis(options.axis),
          transform{options.length, fitsFloat32(values.valueType()) ? DType::Complex64 : DType::Complex128,
                    options.isInverse, options.factor} {
        addInput(input);
        storedType = transform.dtype;
        extents = input.extents();
        extents[axis] = options.length;
        hasMissingComplex |= input.marksMissing(); // Their NaN spreads over their whole line.
        setKey(fmt::format("fft {} {} {} {}", axis, options.length, options.isInverse, options.factor));
        const std::uint64_t tileValues = elementCount(chunks(selectAll(extents), 0).tileExtents());
        costs.computesWholeChunks = true;
        costs.readerBytes = ops::Fft::bytesFor(transform) + stream::readerBytes(input, tileValues) +
                            checkedProduct(tileValues, byteSize(storedType));
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        const Array lines = input.sliced(selectInInput(selection));
        const std::size_t own = axisAfterDropping(selection, axis);
        Tiling others = lines.chunks().without({own});
        const std::uint64_t most = std::max<std::uint64_t>(kMostTileValues / transform.length, 1);
        if (elementCount(others.tileExtents()) > most) others = tileInRows(others.extents(), most);
        const Range& range = selection[axis];
        return range.dropped ? others : withAxis(others, own, range.count, range.count, 0);
    }
    /// A whole line is computed for any of its values.
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        return transform.length / std::max<std::uint64_t>(selection[axis].count, 1) * byteSize(storedType);
    }
    void requireReadable(const Selection& selection) const override {
        datasets::requireReadable(input, selectInInput(selection));
    }
    void prepare(const Selection& selection, const Job& job) const override {
        requireRoom(job);
        datasets::prepare(input, selectInInput(selection), job);
    }

    [[nodiscard]] std::optional<stream::GpuRecipe> recipeFor(const Selection& selection,
                                                             const Job& /*job*/) const override {
        // A GPU's arithmetic would lose the NaN that tells missing values from others.
        if (hasMissingComplex) return std::nullopt;
        constexpr double kFlopsPerValueAndStage = 12;
        const std::uint64_t lines = elementCount(selectedExtents(selection)) / selection[axis].count;
        const auto length = static_cast<double>(transform.length);
        return stream::GpuRecipe{
            .inputs = {input.sliced(selectInInput(selection))},
            .run =
                [this, wanted = selection[axis]](std::span<const ConstTensor> values, const Tensor& target,
                                                 device::Stream& stream) {
                    ops::transformOnGpu(transform, values[0].permuted(linesLast()), wanted,
                                        target.permuted(linesLast()), stream);
                },
            .scratchBytes = ops::bytesToTransformOnGpu(transform),
            .flops = kFlopsPerValueAndStage * static_cast<double>(lines) * length * std::log2(length),
            .needsFloat64 = storedType == DType::Complex128,
            .isPossibleOn =
                [this](Device device) {
                    return device.isGpu() && input.extents()[axis] != 0 && ops::hasCufft() &&
                           lineFits(device);
                }};
    }

    /// A line cannot be cut. Its input, its result and cuFFT's own memory take this many times its size, for
    /// the worst lengths.
    [[nodiscard]] bool lineFits(Device gpu) const {
        constexpr std::uint64_t kCopies = 12;
        return transform.length <= engine().limit(gpu, {}) / kCopies / byteSize(storedType);
    }

    /// The order of axes that puts the transformed one last.
    [[nodiscard]] Axes linesLast() const {
        Axes order = allAxes(extents.size());
        std::rotate(&order[axis], &order[axis] + 1, order.data() + order.size());
        return order;
    }

    void requireRoom(const Job& job) const {
        constexpr std::uint64_t kAlwaysAllowed = 32U << 20;
        const std::uint64_t bytes =
            ops::Fft::bytesFor(transform) + 2 * transform.length * byteSize(storedType);
        if (bytes <= std::max(job.hostBudget(), kAlwaysAllowed)) return;
        throw Error(
            Status::LimitExceeded,
            fmt::format("A transform of {} values takes {}, and the memory limit is {}; take a slice, or "
                        "cut the values into frames",
                        transform.length, formatBytes(bytes), formatBytes(job.hostBudget())));
    }

    [[nodiscard]] Selection selectInInput(Selection selection) const {
        selection[axis] = {0, std::min(input.extents()[axis], transform.length)};
        return selection;
    }

    const Array input;
    const std::size_t axis;
    const ops::Fft::Options transform;
};

class FourierReader final : public stream::Origin::Reader {
public:
    FourierReader(const FourierArray& origin, const Array& array, const Job& job, stream::Visits visits)
        : origin_(origin),
          job_(job),
          input_(origin.input, origin.selectInInput(array.selection()), job, visits),
          linesLast_(origin.linesLast()) {
        origin.requireRoom(job);
    }

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        if (selection[origin_.axis] == Range{0, origin_.transform.length})
            return compute(selection, targetTensor(origin_.storedType, selection, target, targetStrides));
        if (canHoldLines(selection))
            return stream::copySelected(fromLines(selection), selection, target, targetStrides);

        const Selection whole = undropped(selection);
        const Tensor values = targetTensor(origin_.storedType, selection, target, targetStrides);
        const Tiling batches = origin_.chunks(whole, 0).joinedInRows(
            divideUp(kBatchValues, origin_.transform.length) * selection[origin_.axis].count);
        for (std::uint64_t i = 0; i < batches.size(); ++i) {
            job_.throwIfStopped();
            copyOnHost(values.sliced(batches[i]), fromLines(compose(whole, selectBox(batches[i]))));
        }
    }

    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        return canHoldLines(selection) ? std::optional(fromLines(selection)) : std::nullopt;
    }

private:
    /// A few values from each of many lines are a small request, but the whole lines may be of any size.
    [[nodiscard]] bool canHoldLines(Selection selection) const {
        const std::uint64_t wanted = std::exchange(selection[origin_.axis], {0, 1}).count;
        return origin_.transform.length <= 4 * wanted ||
               elementCount(selectedExtents(selection)) <= divideUp(kBatchValues, origin_.transform.length);
    }

    /// The whole lines are kept, as a shifted spectrum asks for one half of them and then the other.
    ConstTensor fromLines(const Selection& selection) {
        Selection lines = undropped(selection);
        lines[origin_.axis] = {0, origin_.transform.length};
        const auto layout = TensorDescriptor::rowMajor(origin_.storedType, selectedExtents(lines));
        if (lines != held_) {
            held_.clear();
            compute(lines, {layout, results_.reserve(layout.spanBytes())});
            held_ = lines;
        }
        Selection within = selection;
        for (std::size_t axis = 0; axis < within.size(); ++axis) {
            if (axis != origin_.axis) within[axis] = {0, within[axis].count, 1, within[axis].dropped};
        }
        return ConstTensor{layout, results_.data()}.sliced(within);
    }

    void compute(const Selection& selection, const Tensor& target) {
        const Selection ofInput = origin_.selectInInput(selection);
        const DType dtype =
            isComplex(origin_.input.dtype()) ? origin_.storedType : partType(origin_.storedType);
        ConstTensor values{TensorDescriptor::rowMajor(dtype, selectedExtents(undropped(ofInput)))};
        if (values.descriptor.size() != 0) values = input_.view(ofInput);
        if (values.dtype() != dtype) {
            const auto layout = TensorDescriptor::rowMajor(dtype, values.extents());
            const Tensor floats{layout, floats_.reserve(layout.spanBytes())};
            ops::convert(floats, values);
            values = floats;
        }
        if (!fft_) fft_ = ops::Fft::make(origin_.transform);
        fft_->transform(values.permuted(linesLast_), target.permuted(linesLast_));
    }

    const FourierArray& origin_;
    const Job& job_;
    SelectionReader input_;
    Axes linesLast_;
    std::unique_ptr<ops::Fft> fft_;
    HostBytes floats_;
    HostBytes results_;
    Selection held_; ///< What `results_` holds.
};

std::unique_ptr<stream::Origin::Reader> FourierArray::reader(const Array& array, const Job& job,
                                                             stream::Visits visits) const {
    return std::make_unique<FourierReader>(*this, array, job, visits);
}

} // namespace

Array fourier(const Array& input, const FourierOptions& options, std::string name) {
    const Labelling labelling = [input, options](const Job& job) {
        return fourierLabels(input, options, job);
    };
    // Where the lines run across many large chunks, each tile would decode or compute all of those again.
    const bool isCostly =
        stream::isCompressed(input) || (computedOriginOf(input) != nullptr && !isAtHand(input));
    const bool cutsChunks = elementCount(input.chunks().without({options.axis}).tileExtents()) >
                            std::max<std::uint64_t>(kMostTileValues / options.length, 1);
    const auto origin = std::make_shared<FourierArray>(
        isCostly && cutsChunks ? kept(input, input.name(), nullptr) : input, options);
    origin->text = name;
    origin->labelling = labelling;
    return options.length > kLongLine ? kept(Array(origin), std::move(name), labelling) : Array(origin);
}

} // namespace h5prism::datasets

#include "engine/datasets/reduced_array.hpp"

#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/datasets/summation.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/memory_array.hpp"
#include "engine/stream/missing_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

class ReducedArray final : public stream::Origin {
public:
    ReducedArray(const stream::Array& input, Axes axes, ops::ReductionOptions options, IntegerSums sums,
                 std::uint64_t valuesPerRead, ReadProgress progress)
        : input_(summedValues(input, options.op, options.skipNan)),
          axes_(std::move(axes)),
          options_(options),
          progress_(progress) {
        extents = ops::reducedExtents(input.extents(), axes_);
        std::ranges::sort(axes_);
        const stream::Array marked = input.withExactIntegers();
        const bool picksOne = options.op == ReduceOp::Min || options.op == ReduceOp::Max;
        storedType = ops::reducedType(picksOne ? marked.dtype() : input_.dtype(), options.op);
        if (!picksOne && sums == IntegerSums::Rounded && isInteger(storedType)) storedType = DType::Float64;
        if (input.marksMissing() && options.op != ReduceOp::Count) {
            mark = picksOne                ? marked.missingMark()
                   : isInteger(storedType) ? stream::kMissingWideInteger
                                           : kMissingDoubleBits;
        }
        if (!stream::keyOf(input_).empty()) {
            key = fmt::format("{} {} {} {}({})", reduceOpName(options.op), fmt::join(axes_, ","),
                              options.skipNan, dtypeName(storedType), stream::keyOf(input_));
        }
        files = input.origin().files;
        costs.valuesPerParallelRead = std::max<std::uint64_t>(valuesPerRead, 1);
    }

    [[nodiscard]] std::string name() const override {
        return fmt::format("{}({})", reduceOpName(options_.op), input_.name());
    }
    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        Selection ofInput = selectInInput(selection);
        Axes reduced;
        std::size_t kept = 0;
        for (std::size_t axis = 0; axis < ofInput.size(); ++axis) {
            if (std::ranges::binary_search(axes_, axis)) reduced.push_back(kept);
            kept += ofInput[axis].dropped ? 0 : 1;
        }
        const Tiling chunks = input_.sliced(ofInput).chunks().without(reduced);
        const bool fits = elementCount(chunks.tileExtents()) <= costs.valuesPerParallelRead;
        return fits ? chunks : tileInRows(chunks.extents(), costs.valuesPerParallelRead);
    }
    /// Equal values give equal results.
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        return datasets::isUniform(input_, selectInInput(selection));
    }
    void requireReadable(const Selection& selection) const override {
        datasets::requireReadable(input_, selectInInput(selection));
    }

    void prepare(const Selection& selection, const Job& job) const override {
        datasets::prepare(input_, selectInInput(selection), job);
    }
    void requireUnchanged() const override { input_.origin().requireUnchanged(); }

    /// The result is row-major, and has this array's type and mark.
    [[nodiscard]] HostTensor compute(const Selection& selection, const Job& job) const {
        const Summation summation{input_.sliced(selectInInput(undropped(selection))), {axes_}, options_};
        SumResult result;
        stream::Pass::run(summation.work(), job,
                          [&](const stream::Pass& pass) { result = std::move(summation.run(pass)[0]); });
        if (isInteger(storedType) && (!isInteger(result.values.dtype()) || holdsMark(result.values)))
            throw SumDoesNotFit(input_.name());
        if (result.values.dtype() != storedType) {
            HostTensor wider(storedType, result.values.extents());
            ops::convert(wider.view(), result.values.view());
            result.values = std::move(wider);
        }
        if (mark) {
            stream::replaceFlagged(static_cast<std::byte*>(result.values.view().data), byteSize(storedType),
                                   result.empty.size(), result.empty.data(), *mark);
        }
        return std::move(result.values);
    }

private:
    [[nodiscard]] Selection selectInInput(Selection selection) const {
        for (const std::size_t axis : axes_)
            selection.insert(selection.begin() + static_cast<std::ptrdiff_t>(axis),
                             {0, input_.extents()[axis]});
        return selection;
    }

    /// A sum that equals the mark would pass for a missing one.
    [[nodiscard]] bool holdsMark(const HostTensor& sums) const {
        if (!mark || options_.op != ReduceOp::Sum) return false;
        const std::span bits(static_cast<const std::uint64_t*>(sums.view().data),
                             elementCount(sums.extents()));
        return std::ranges::find(bits, *mark) != bits.end();
    }

    stream::Array input_;
    Axes axes_;
    ops::ReductionOptions options_;
    ReadProgress progress_;
};

class ReducedReader final : public stream::Origin::Reader {
public:
    ReducedReader(const ReducedArray& origin, Job job) : origin_(origin), job_(std::move(job)) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        stream::copySelected(compute(selection), selection, target, targetStrides);
    }
    std::optional<ConstTensor> inPlace(const Selection& selection) override { return compute(selection); }

private:
    ConstTensor compute(const Selection& selection) {
        last_ = {};
        last_ = origin_.compute(selection, job_);
        return {TensorDescriptor::rowMajor(last_.dtype(), selectedExtents(selection)), last_.view().data};
    }

    const ReducedArray& origin_;
    Job job_;
    HostTensor last_;
};

std::unique_ptr<stream::Origin::Reader> ReducedArray::reader(const stream::Array& /*array*/, const Job& job,
                                                             stream::Visits /*visits*/) const {
    return std::make_unique<ReducedReader>(*this, progress_ == ReadProgress::Reported ? job : job.quiet());
}

} // namespace

stream::Array reduced(const stream::Array& input, Axes axes, ops::ReductionOptions options, IntegerSums sums,
                      std::uint64_t valuesPerRead, ReadProgress progress) {
    return stream::Array(std::make_shared<const ReducedArray>(input, std::move(axes), options, sums,
                                                              valuesPerRead, progress))
        .withExactIntegers();
}

} // namespace h5prism::datasets

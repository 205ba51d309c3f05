#include "engine/datasets/views/shown_values.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/datasets/browse/export_formats.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/missing_values.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::datasets {
namespace {

DType typeOfPart(DType dtype, ComplexPart part) {
    const bool isStored = part == ComplexPart::Real || part == ComplexPart::Imag;
    const bool keepsType = isStored || (!isComplex(dtype) && !isInteger(dtype));
    return keepsType ? numpyType(partType(dtype)) : DType::Float64;
}

} // namespace

ShownValues::ShownValues(NamedCut named, CutValues values, bool marksIntegers, const Job& job)
    : named_(std::move(named)),
      cutValues_(std::move(values)),
      job_(job),
      order_(allAxes(cutValues_.extents().size())),
      dtype_(cutValues_.values().dtype()),
      notes_(cutValues_.notes()) {
    if (named_.transposed && order_.size() >= 2) std::swap(order_[0], order_[1]);
    const stream::Array& input = cutValues_.input();
    const bool isReduced = !cutValues_.reductions().empty();
    const bool mayOverflow = isReduced && !cutValues_.held() && byteSize(input.dtype()) >= 4;
    if (marksIntegers && !isReduced) {
        missing_ = input.missingMark();
    } else if (isInteger(dtype_) && (input.marksMissing() || mayOverflow)) {
        try {
            if (lacksAnyValue()) missing_ = cutValues_.values().missingMark();
        } catch (const SumDoesNotFit&) {
            cutValues_ = cutValues_.rounded();
        }
    } else if (mayOverflow) {
        cutValues_ = cutValues_.rounded(); // The integers would only go into floats.
    }
    dtype_ = typeOfPart(cutValues_.values().dtype(), cutValues_.part());
    if (isInteger(dtype_) && missing_ && !marksIntegers) {
        dtype_ = DType::Float64;
        notes_.push_back(name() + " is written as float64, with NaN for its missing values.");
    }
    if (!isInteger(dtype_) && input.marksMissing())
        missing_ = dtype_ == DType::Float32 ? kMissingFloatBits : kMissingDoubleBits;
}

bool ShownValues::lacksAnyValue() const {
    std::atomic<bool> lacksAny = false;
    const stream::TilePlan plan = cutValues_.joiningPlanFor(wholeBox(cutValues_.extents()));
    stream::Pass(job_).forEachTile(plan, [&](stream::PassTile& tile) {
        if (std::ranges::count(cutValues_.view(tile).distinct().missingFlags(), 1) != 0) lacksAny = true;
    });
    return lacksAny;
}

void ShownValues::read(const Box& box, std::byte* to, const Strides& strides) const {
    const Axes inverse = inverseOrder(order_);
    const Box own{reordered(box.origin, inverse), reordered(box.extents, inverse)};
    const Strides ownStrides = reordered(strides, inverse);
    stream::Pass(job_).forEachTile(cutValues_.planFor(own), [&](stream::PassTile& tile) {
        const Box& at = tile.box();
        const MarkedValues shown = cutValues_.view(tile);
        const bool takesPart = isComplex(shown.dtype()) || cutValues_.part() == ComplexPart::Abs;
        HostTensor converted(dtype_, at.extents);
        ops::convert(converted.view(), shown,
                     {.part = takesPart ? std::optional(cutValues_.part()) : std::nullopt});
        auto* const values = static_cast<std::byte*>(converted.view().data);
        if (const std::vector<std::uint8_t> flags = shown.missingFlags(); missing_ && !flags.empty())
            stream::replaceFlagged(values, byteSize(dtype_), flags.size(), flags.data(), *missing_);
        std::byte* first = to;
        for (std::size_t axis = 0; axis < ownStrides.size(); ++axis)
            first += (at.origin[axis] - own.origin[axis]) * ownStrides[axis];
        copyStrided(first, ownStrides, values, byteStrides(converted.view().descriptor), at.extents,
                    byteSize(dtype_));
    });
}

} // namespace h5prism::datasets

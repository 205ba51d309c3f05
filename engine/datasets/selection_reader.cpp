#include "engine/datasets/selection_reader.hpp"

#include "engine/stream/array_internals.hpp"

#include <algorithm>

namespace h5prism::datasets {

SelectionReader::SelectionReader(stream::Array array, Selection expected, const Job& job,
                                 stream::Visits visits)
    : array_(std::move(array)), base_(undropped(std::move(expected))), job_(job), visits_(visits) {}

Box SelectionReader::boxOf(const Selection& selection) {
    if (std::optional<Box> box = boxWithin(base_, selection)) return std::move(*box);
    // A TileReader reads only boxes. This one's array has all the indices that the selection's steps reach.
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        const Range& range = selection[axis];
        const std::int64_t step = range.count > 1 ? range.step : 1;
        const auto size = static_cast<std::uint64_t>(std::abs(step));
        const std::uint64_t lowest = range.start % size;
        const std::uint64_t count = divideUp(array_.extents()[axis] - lowest, size);
        base_[axis] = {step > 0 ? lowest : lowest + (count - 1) * size, count, step};
    }
    reader_.reset();
    lastBox_.reset();
    return *boxWithin(base_, selection);
}

const ConstTensor& SelectionReader::view(const Selection& selection) {
    Box box = boxOf(selection);
    if (lastBox_ == box) return last_;
    if (!reader_) reader_.emplace(array_.sliced(base_), job_, visits_);
    lastBox_.reset();
    last_ = reader_->view(box);
    lastBox_ = std::move(box);
    return last_;
}

void SelectionReader::read(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    const Box box = boxOf(selection);
    if (!reader_) reader_.emplace(array_.sliced(base_), job_, visits_);
    lastBox_.reset();
    reader_->readInto(box, targetTensor(array_.dtype(), selection, target, targetStrides));
}

ConstTensor withoutDropped(const ConstTensor& values, const Selection& selection) {
    Strides strides;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (!selection[axis].dropped) strides.push_back(values.strides()[axis]);
    }
    return {{values.dtype(), selectedExtents(selection), std::move(strides)}, values.data};
}

Tensor targetTensor(DType dtype, const Selection& selection, std::byte* target,
                    const Strides& targetStrides) {
    Strides strides = targetStrides;
    for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(byteSize(dtype));
    return {{dtype, selectedExtents(undropped(selection)), std::move(strides)}, target};
}

std::optional<Box> boxWithin(const Selection& whole, const Selection& part) {
    Box box{Coordinates(whole.size()), Extents(whole.size())};
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
        const Range& outer = whole[axis];
        const Range& inner = part[axis];
        const auto distance = static_cast<std::int64_t>(inner.start - outer.start);
        const std::int64_t first = distance / outer.step;
        if ((inner.count > 1 && inner.step != outer.step) || distance % outer.step != 0 || first < 0 ||
            first + inner.count > outer.count)
            return std::nullopt;
        box.origin[axis] = first;
        box.extents[axis] = inner.count;
    }
    return box;
}

std::size_t axisAfterDropping(const Selection& selection, std::size_t axis) {
    return static_cast<std::size_t>(
        std::ranges::count(std::span(selection).first(axis), false, &Range::dropped));
}

void prepare(const stream::Array& array, const Selection& selection, const Job& job) {
    if (elementCount(selectedExtents(selection)) != 0)
        array.origin().prepare(compose(array.selection(), selection), job);
}

void requireReadable(const stream::Array& array, const Selection& selection) {
    array.origin().requireReadable(compose(array.selection(), selection));
}

std::uint64_t wastedBytesPerValue(const stream::Array& array, const Selection& selection) {
    return array.origin().wastedBytesPerValue(compose(array.selection(), selection));
}

bool isUniform(const stream::Array& array, const Selection& selection) {
    const stream::Array part = array.sliced(selection);
    return stream::isUniform(part, wholeBox(part.extents()));
}

} // namespace h5prism::datasets

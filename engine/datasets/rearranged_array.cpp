#include "engine/datasets/rearranged_array.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/gpu_computed_origin.hpp"
#include "engine/datasets/rearrangement.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/device/memory.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace h5prism::datasets {
namespace {

/// A selection is read in halves if this many more values would be read than it has.
constexpr std::uint64_t kMostSpareValues = 1U << 16;

bool isEmpty(const Selection& selection) { return std::ranges::count(selection, 0U, &Range::count) != 0; }

std::uint64_t coveredValues(const Rearrangement& map, const Selection& selection) {
    return elementCount(selectedExtents(map.cover(selection).ofInput));
}

/// Cuts a box of the selection along the axis that reaches farthest through the input.
std::array<Box, 2> halvesOf(const Rearrangement& map, const Selection& selection, const Box& box) {
    const auto reach = [&](std::size_t axis) {
        return map.inputAxisOf(axis)
                   ? 0
                   : (box.extents[axis] - 1) * std::abs(selection[axis].step) * map.axes[axis].stride;
    };
    const std::size_t axis = std::ranges::max(allAxes(selection.size()), {}, reach);
    std::array<Box, 2> halves{box, box};
    halves[0].extents[axis] /= 2;
    halves[1].origin[axis] += halves[0].extents[axis];
    halves[1].extents[axis] -= halves[0].extents[axis];
    return halves;
}

/// Whether the selection's steps skip nearly all of the input. If they do not, those of its boxes do not.
bool skipsNearlyAll(const Rearrangement& map, Selection selection) {
    constexpr std::uint64_t kWidestStep = 256;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        const std::int64_t step = selection[axis].count > 1 ? std::abs(selection[axis].step) : 1;
        selection[axis] = {0, divideUp(map.axes[axis].extent, step), step};
    }
    return coveredValues(map, selection) / kWidestStep > elementCount(selectedExtents(selection));
}

/// Boxes of the selection that each need little more of the input than their own values. One that runs from
/// the end of a row into the next would need both rows.
std::vector<Box> closelyCoveredBoxes(const Rearrangement& map, const Selection& selection) {
    constexpr std::size_t kMostBoxes = 64;
    std::vector<Box> boxes{wholeBox(selectedExtents(selection))};
    for (std::size_t i = 0; i < boxes.size() && boxes.size() < kMostBoxes;) {
        const std::uint64_t covered = coveredValues(map, compose(selection, selectBox(boxes[i])));
        if (covered / 2 <= elementCount(boxes[i].extents) + kMostSpareValues) {
            ++i;
            continue;
        }
        const auto [first, second] = halvesOf(map, selection, boxes[i]);
        boxes.erase(boxes.begin() + static_cast<std::ptrdiff_t>(i));
        boxes.insert(boxes.end(), {first, second});
    }
    return boxes;
}

class RearrangedArray final : public GpuComputedOrigin {
public:
    RearrangedArray(const stream::Array& input, Rearrangement places, const std::string& name,
                    Labelling labels)
        : map(std::move(places)) {
        takeValuesOf(input);
        text = name;
        labelling = std::move(labels);
        extents = TensorDescriptor::rowMajor(storedType, map.extents()).extents();
        costs.readerBytes =
            stream::readerBytes(values(), kMostSpareValues + elementCount(input.chunks().tileExtents()));
        setKey("rearranged " + map.text());
    }

    [[nodiscard]] const stream::Array& values() const { return inputs()[0]; }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;

    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        if (isEmpty(selection)) return tileInRows(selectedExtents(selection), 1);
        const Rearrangement::Cover cover = map.cover(selection);
        const Tiling ofCover =
            values().origin().chunks(compose(values().selection(), cover.ofInput), valueBytes);
        Axes dropped = allAxes(selection.size());
        std::erase_if(dropped, [&](std::size_t axis) { return !selection[axis].dropped; });
        return map.tilingLike(ofCover, cover, selection).without(dropped);
    }
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        if (isEmpty(selection)) return 0;
        return datasets::wastedBytesPerValue(values(), map.cover(selection).ofInput);
    }
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        return datasets::isUniform(values(), map.cover(selection).ofInput);
    }
    void prepare(const Selection& selection, const Job& job) const override {
        datasets::prepare(values(), map.cover(selection).ofInput, job);
    }

    [[nodiscard]] std::optional<stream::GpuRecipe> recipeFor(const Selection& selection,
                                                             const Job& /*job*/) const override {
        if (skipsNearlyAll(map, selection)) return std::nullopt;
        const std::vector<Box> boxes = closelyCoveredBoxes(map, selection);
        std::vector<Rearrangement::Cover> covers;
        stream::GpuRecipe recipe;
        for (const Box& box : boxes) {
            covers.push_back(map.cover(compose(selection, selectBox(box))));
            recipe.inputs.push_back(values().sliced(covers.back().ofInput));
        }
        recipe.run = [this, boxes, covers](std::span<const ConstTensor> covered, const Tensor& target,
                                           device::Stream& stream) {
            for (std::size_t i = 0; i < boxes.size(); ++i)
                rearrange(covered[i], covers[i], target.sliced(boxes[i]), stream);
        };
        return recipe;
    }

    void rearrange(ConstTensor covered, const Rearrangement::Cover& cover, const Tensor& target,
                   device::Stream& stream) const {
        device::OwnedTensor dense;
        if (map.mergesAxes() && !covered.descriptor.isDense()) {
            dense = {TensorDescriptor::rowMajor(storedType, covered.extents()), stream};
            ops::convert(dense.view(), covered, stream);
            covered = dense.view();
        }
        ops::convert(target, map.view(covered, cover, target.extents()), stream);
    }

    const Rearrangement map;
};

class RearrangedReader final : public stream::Origin::Reader {
public:
    RearrangedReader(const RearrangedArray& origin, const Selection& expected, const Job& job,
                     stream::Visits visits)
        : map_(origin.map),
          dtype_(origin.storedType),
          input_(origin.values(),
                 isEmpty(expected) ? selectAll(map_.inputExtents) : map_.cover(expected).ofInput, job,
                 visits) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        fill(undropped(selection), targetTensor(dtype_, selection, target, targetStrides));
    }

    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        const std::optional<ConstTensor> values = view(undropped(selection));
        return values ? std::optional(withoutDropped(*values, selection)) : std::nullopt;
    }

private:
    void fill(const Selection& selection, const Tensor& target) {
        if (const std::optional<ConstTensor> values = view(selection)) return copyOnHost(target, *values);
        for (const Box& half : halvesOf(map_, selection, wholeBox(target.extents())))
            fill(compose(selection, selectBox(half)), target.sliced(half));
    }

    /// Empty if that would read too much that is not wanted.
    std::optional<ConstTensor> view(const Selection& selection) {
        const Rearrangement::Cover cover = map_.cover(selection);
        const Extents extents = selectedExtents(selection);
        if (elementCount(selectedExtents(cover.ofInput)) > elementCount(extents) + kMostSpareValues)
            return std::nullopt;
        const ConstTensor& values = input_.view(cover.ofInput);
        return map_.view(map_.mergesAxes() ? withoutGaps(values) : values, cover, extents);
    }

    ConstTensor withoutGaps(const ConstTensor& values) {
        if (values.descriptor.isDense()) return values;
        const TensorDescriptor dense = TensorDescriptor::rowMajor(dtype_, values.extents());
        const Tensor copy{dense, copy_.reserve(dense.spanBytes())};
        copyOnHost(copy, values);
        return copy;
    }

    const Rearrangement& map_;
    DType dtype_;
    SelectionReader input_;
    HostBytes copy_;
};

std::unique_ptr<stream::Origin::Reader> RearrangedArray::reader(const stream::Array& array, const Job& job,
                                                                stream::Visits visits) const {
    return std::make_unique<RearrangedReader>(*this, array.selection(), job, visits);
}

Labels labelsAfter(const stream::Array& array, const Rearrangement& map, const Job& job) {
    Labels labels = labelsOf(array, job);
    const std::vector<AxisLabels> before =
        std::exchange(labels.axes, std::vector<AxisLabels>(map.axes.size()));
    for (std::size_t axis = 0; axis < map.axes.size() && !before.empty(); ++axis) {
        if (const std::optional<std::size_t> same = map.inputAxisOf(axis)) labels.axes[axis] = before[*same];
    }
    return labels;
}

stream::Array rearranged(const stream::Array& array, const Rearrangement& map, const std::string& name,
                         Labelling labelling = {}) {
    if (!labelling) labelling = [array, map](const Job& job) { return labelsAfter(array, map, job); };
    return stream::Array(std::make_shared<const RearrangedArray>(array, map, name, std::move(labelling)));
}

Rearrangement unchanged(const Extents& extents) {
    Rearrangement map = Rearrangement::ofEachAxis(extents);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) map.axes.push_back({extents[axis], axis});
    return map;
}

/// The coordinates within a frame count from its start. They are those of the first frame.
AxisLabels labelsWithinFrame(const AxisLabels& axis, std::uint64_t length) {
    if (!axis.hasRuler || !axis.calendar.empty()) return {};
    const Source& scale = axis.scales[0];
    return {.name = axis.name + "_in_frame",
            .scales = {{"", fmt::format("=let x = {}; x[:{}] - x[0]", asOperand(scale), length), false,
                        scale.allowExternal}},
            .units = axis.units,
            .hasRuler = true,
            .title = axis.name + " in frame"};
}

} // namespace

stream::Array withAxes(const stream::Array& array, const std::vector<std::optional<std::size_t>>& order,
                       const std::string& name) {
    if (std::ranges::equal(order, allAxes(array.extents().size()), std::equal_to())) return array;
    Rearrangement map = Rearrangement::ofEachAxis(array.extents());
    for (const std::optional<std::size_t>& axis : order)
        map.axes.push_back({axis ? array.extents()[*axis] : 1, axis});
    return rearranged(array, map, name);
}

stream::Array reshaped(const stream::Array& array, const Extents& extents, const std::string& name) {
    return extents == array.extents()
               ? array
               : rearranged(array, Rearrangement::reshaping(array.extents(), extents), name);
}

stream::Array framed(const stream::Array& array, std::size_t axis, std::uint64_t length, std::uint64_t hop,
                     const std::string& name) {
    const std::uint64_t extent = array.extents()[axis];
    const Range starts{0, (extent - length) / hop + 1, static_cast<std::int64_t>(std::min(hop, extent))};
    Rearrangement map = unchanged(array.extents());
    map.axes[axis].extent = length;
    map.axes.insert(map.axes.begin() + static_cast<std::ptrdiff_t>(axis),
                    {starts.count, axis, static_cast<std::uint64_t>(starts.step)});
    return rearranged(array, map, name, [=](const Job& job) {
        Labels labels = labelsOf(array, job);
        labels.axes.resize(array.extents().size());
        const AxisLabels within = labelsWithinFrame(labels.axes[axis], length);
        labels.axes[axis].bins.reset();
        Selection selection = selectAll(array.extents());
        selection[axis] = starts;
        labels = labels.sliced(selection, array.extents());
        labels.axes.insert(labels.axes.begin() + static_cast<std::ptrdiff_t>(axis) + 1, within);
        return labels;
    });
}

stream::Array relabelled(const stream::Array& array, const std::string& name, Labelling labelling) {
    return rearranged(array, unchanged(array.extents()), name, std::move(labelling));
}

} // namespace h5prism::datasets

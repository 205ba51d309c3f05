#include "engine/datasets/gpu_computed_origin.hpp"
#include "engine/datasets/joining/tiling_with_axis.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/signals/signals.hpp"
#include "engine/ops/convert/convert.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using stream::Array;

class RotatedArray final : public GpuComputedOrigin {
public:
    RotatedArray(const Array& values, std::size_t along, std::uint64_t first)
        : input(values.withExactIntegers()), axis(along), first_(first) {
        takeValuesOf(input);
        extents = input.extents();
        costs.readerBytes = stream::readerBytes(input, stream::kTileBytes);
        setKey(fmt::format("rotate {} {}", axis, first));
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        const Range& range = selection[axis];
        Tiling model = input.sliced(around(selection)).chunks();
        if (first_ == 0 || range.count <= 1) return model;
        const std::size_t own = axisAfterDropping(selection, axis);
        const std::uint64_t length = model.cell()[own];
        const bool isCut = model.counts()[own] > 1 && range.step == 1;
        return withAxis(model.without({own}), own, range.count, length,
                        isCut ? (range.start + first_) % length : 0);
    }
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        return datasets::wastedBytesPerValue(input, around(selection));
    }
    void requireReadable(const Selection& selection) const override {
        datasets::requireReadable(input, around(selection));
    }
    void prepare(const Selection& selection, const Job& job) const override {
        datasets::prepare(input, around(selection), job);
    }

    [[nodiscard]] std::optional<stream::GpuRecipe> recipeFor(const Selection& selection,
                                                             const Job& /*job*/) const override {
        const Range range = selection[axis];
        // An input such as a transform costs as much for half of an axis as for all of it.
        const bool takesWholeAxis = pieceAt(range, 0).count != range.count && 2 * range.count > extents[axis];
        stream::GpuRecipe recipe;
        if (takesWholeAxis) recipe.inputs.push_back(input.sliced(around(selection)));
        Selection piece = selection;
        for (std::uint64_t before = 0; !takesWholeAxis && before < range.count; before += piece[axis].count) {
            piece[axis] = pieceAt(range, before);
            recipe.inputs.push_back(input.sliced(piece));
        }
        recipe.run = [this, range, takesWholeAxis](std::span<const ConstTensor> values, const Tensor& target,
                                                   device::Stream& stream) {
            Selection from = selectAll(target.extents());
            Selection to = from;
            for (std::uint64_t before = 0, i = 0; before < range.count; before += from[axis].count, ++i) {
                from[axis] = pieceAt(range, before);
                to[axis] = {before, from[axis].count};
                ops::convert(target.sliced(to), takesWholeAxis ? values[0].sliced(from) : values[i], stream);
            }
        };
        return recipe;
    }

    /// The input's indices for `range`, after its first `before` indices and up to where they wrap around.
    [[nodiscard]] Range pieceAt(Range range, std::uint64_t before) const {
        const std::uint64_t start = (range.at(before) + first_) % extents[axis];
        const std::uint64_t ahead = range.step > 0 ? extents[axis] - 1 - start : start;
        const std::uint64_t count = std::min(ahead / std::abs(range.step) + 1, range.count - before);
        return {start, count, count > 1 ? range.step : 1, range.dropped};
    }
    /// A selection of the input that holds all the values.
    [[nodiscard]] Selection around(Selection selection) const {
        Range& range = selection[axis];
        if (range.count == 0) return selection;
        const Range piece = pieceAt(range, 0);
        range = piece.count == range.count ? piece : Range{0, extents[axis]};
        return selection;
    }

    const Array input;
    const std::size_t axis;

private:
    std::uint64_t first_;
};

class RotatedReader final : public stream::Origin::Reader {
public:
    RotatedReader(const RotatedArray& origin, const Array& array, const Job& job, stream::Visits visits)
        : origin_(origin), input_(origin.input, origin.around(array.selection()), job, visits) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const std::size_t axis = origin_.axis;
        Selection piece = selection;
        for (std::uint64_t before = 0; before < selection[axis].count; before += piece[axis].count) {
            piece[axis] = origin_.pieceAt(selection[axis], before);
            input_.read(piece, target + static_cast<std::int64_t>(before) * targetStrides[axis],
                        targetStrides);
        }
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    const RotatedArray& origin_;
    SelectionReader input_;
};

std::unique_ptr<stream::Origin::Reader> RotatedArray::reader(const Array& array, const Job& job,
                                                             stream::Visits visits) const {
    return std::make_unique<RotatedReader>(*this, array, job, visits);
}

} // namespace

Array rotated(const Array& input, std::size_t axis, std::uint64_t first, std::string name,
              Labelling labelling) {
    const auto origin = std::make_shared<RotatedArray>(input, axis, first);
    origin->text = std::move(name);
    origin->labelling = std::move(labelling);
    return Array(origin);
}

} // namespace h5prism::datasets

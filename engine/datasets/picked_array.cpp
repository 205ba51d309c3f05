#include "engine/datasets/picked_array.hpp"

#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/selection_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// Up to this many indices are prepared one by one. A kept array holds no more blocks at once.
constexpr std::uint64_t kFewPicks = 8;

class PickedArray final : public ComputedOrigin {
public:
    PickedArray(const stream::Array& input, std::size_t ofAxis, Coordinates picks, const std::string& name)
        : axis(ofAxis), indices(std::move(picks)) {
        takeValuesOf(input);
        text = name;
        extents = input.extents();
        extents[axis] = indices.size();
        const std::string list = fmt::format("{}", fmt::join(indices, ","));
        labelling = [input, ofAxis, list](const Job& job) {
            return labelsReindexed(input, ofAxis, job, [&](const std::string& scale) {
                return fmt::format("{}[[{}]]", scale, list);
            });
        };
        setKey(fmt::format("picked {} {}", axis, list));
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;

    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        const stream::Array part = inputs()[0].sliced(cover(selection));
        return {selectedExtents(selection), part.origin().chunks(part.selection(), valueBytes).tileExtents()};
    }
    void prepare(const Selection& selection, const Job& job) const override {
        const Range wanted = selection[axis];
        if (wanted.count > kFewPicks) return datasets::prepare(inputs()[0], cover(selection), job);
        // What lies between a few indices is never read, and may be far more than they are.
        Selection one = selection;
        for (std::uint64_t turn = 0; turn < wanted.count; ++turn) {
            one[axis] = {indices[wanted.at(turn)], 1};
            datasets::prepare(inputs()[0], one, job);
        }
    }

    /// The selection of the input that reaches from the least picked index to the greatest.
    [[nodiscard]] Selection cover(Selection selection) const {
        Range& range = selection[axis];
        std::uint64_t low = UINT64_MAX;
        std::uint64_t high = 0;
        for (std::uint64_t i = 0; i < range.count; ++i) {
            low = std::min(low, indices[range.at(i)]);
            high = std::max(high, indices[range.at(i)]);
        }
        range = range.count == 0 ? Range() : Range{low, high - low + 1, 1, range.dropped};
        return selection;
    }

    const std::size_t axis;
    const Coordinates indices;
};

class PickedReader final : public stream::Origin::Reader {
public:
    PickedReader(const PickedArray& origin, const Selection& expected, const Job& job, stream::Visits visits)
        : origin_(origin), input_(origin.inputs()[0], origin.cover(expected), job, visits) {}

    // Indices that follow each other are read together.
    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const Range wanted = selection[origin_.axis];
        Selection part = selection;
        Range& run = part[origin_.axis];
        for (std::uint64_t done = 0; done < wanted.count; done += run.count) {
            run = {origin_.indices[wanted.at(done)], 1};
            while (done + run.count < wanted.count &&
                   origin_.indices[wanted.at(done + run.count)] == run.at(run.count))
                ++run.count;
            input_.read(part, target + static_cast<std::int64_t>(done) * targetStrides[origin_.axis],
                        targetStrides);
        }
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    const PickedArray& origin_;
    SelectionReader input_;
};

std::unique_ptr<stream::Origin::Reader> PickedArray::reader(const stream::Array& array, const Job& job,
                                                            stream::Visits visits) const {
    return std::make_unique<PickedReader>(*this, array.selection(), job, visits);
}

} // namespace

stream::Array picked(const stream::Array& array, std::size_t axis, Coordinates indices,
                     const std::string& name) {
    return stream::Array(std::make_shared<const PickedArray>(array, axis, std::move(indices), name));
}

} // namespace h5prism::datasets

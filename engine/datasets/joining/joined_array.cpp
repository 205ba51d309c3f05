#include "engine/datasets/joining/joined_array.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/joining/part_readers.hpp"
#include "engine/datasets/joining/tiling_with_axis.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/segments.hpp"
#include "engine/stream/unpacking.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using stream::Array;

/// What a selection of the joined array takes of one part.
struct PartSelection {
    std::size_t part = 0;
    /// It has the part's own axes, without the new axis of a stack.
    Selection selection;
    /// How many of the selected indices along the joined axis come before it.
    std::uint64_t before = 0;
};

class JoinedArray final : public ComputedOrigin,
                          public stream::ListsRemoteBytes,
                          public stream::MadeOfDatasets {
public:
    JoinedArray(std::vector<JoinedPart> all, const JoinOptions& how) : parts(std::move(all)), options(how) {
        layOutParts();
        for (const JoinedPart& part : parts) addInput(part.array);
        isBoolean = std::ranges::all_of(inputs(), datasets::isBoolean);
        choosePacking();
        chooseCosts();
        std::string operation = fmt::format("join {} {}", options.axis, options.stacks);
        for (const JoinedPart& part : parts) {
            if (!part.ownTime) continue;
            operation += fmt::format(" {}:{}:{}:{}", &part - parts.data(), part.ownTime->nanoseconds,
                                     options.time.nanoseconds, part.ownTime->epoch - options.time.epoch);
        }
        setKey(operation);
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override;
    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        if (elementCount(selectedExtents(selection)) == 0) return 0;
        const PartSelection first = takenAt(selection, 0);
        const Array part = parts[first.part].array.sliced(first.selection);
        return part.origin().wastedBytesPerValue(part.selection());
    }
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        // Each part may have a fill value of its own.
        const std::optional<PartSelection> taken = takenOfOnePart(selection);
        if (!taken) return false;
        const Array part = parts[taken->part].array.sliced(taken->selection);
        return stream::isUniform(part, wholeBox(part.extents()));
    }
    void requireReadable(const Selection& selection) const override {
        forEachPart(selection, [&](const PartSelection& taken) {
            datasets::requireReadable(parts[taken.part].array, taken.selection);
        });
    }
    void listRemoteBytes(const Selection& selection, stream::RemoteBytes& list) const override {
        forEachPart(selection, [&](const PartSelection& taken) {
            list.addValues(parts[taken.part].array, taken.selection);
        });
    }
    [[nodiscard]] std::vector<stream::Segment> segmentsOf(const Selection& selection) const override;
    void prepare(const Selection& selection, const Job& job) const override {
        forEachPart(selection, [&](const PartSelection& taken) {
            datasets::prepare(parts[taken.part].array, taken.selection, job);
        });
    }

    /// What is taken of the part that starts with the selection's index number `before` along the joined
    /// axis.
    [[nodiscard]] PartSelection takenAt(const Selection& selection, std::uint64_t before) const {
        const Range& whole = selection[options.axis];
        const std::uint64_t start = whole.at(before);
        const auto end = std::ranges::upper_bound(starts_, start);
        const std::uint64_t ahead = whole.step > 0 ? *end - 1 - start : start - end[-1];
        PartSelection taken{static_cast<std::size_t>(end - starts_.begin() - 1), selection, before};
        if (options.stacks) {
            taken.selection.erase(taken.selection.begin() + static_cast<std::ptrdiff_t>(options.axis));
        } else {
            const std::uint64_t count = std::min(ahead / std::abs(whole.step) + 1, whole.count - before);
            taken.selection[options.axis] = {start - end[-1], count, count > 1 ? whole.step : 1,
                                             whole.dropped};
        }
        return taken;
    }
    [[nodiscard]] std::uint64_t lengthOf(const PartSelection& taken) const {
        return options.stacks ? 1 : taken.selection[options.axis].count;
    }
    [[nodiscard]] std::optional<PartSelection> takenOfOnePart(const Selection& selection) const {
        PartSelection first = takenAt(selection, 0);
        return lengthOf(first) == selection[options.axis].count ? std::optional(std::move(first))
                                                                : std::nullopt;
    }
    template <class Visit>
    void forEachPart(const Selection& selection, const Visit& visit) const {
        if (elementCount(selectedExtents(selection)) == 0) return;
        for (std::uint64_t before = 0; before < selection[options.axis].count;) {
            const PartSelection taken = takenAt(selection, before);
            visit(taken);
            before += lengthOf(taken);
        }
    }

    const std::vector<JoinedPart> parts;
    const JoinOptions options;
    /// The numbers are the parts' stored ones, and this array unpacks them. Otherwise each part does.
    bool passesStored = false;

private:
    void layOutParts() {
        const Array& first = parts[0].array;
        starts_ = {0};
        for (const JoinedPart& part : parts) {
            Extents shape = part.array.extents();
            std::uint64_t length = 1;
            if (!options.stacks && shape.size() == first.extents().size())
                length = std::exchange(shape[options.axis], first.extents()[options.axis]);
            if (shape != first.extents()) {
                throw Error(Status::TensorMismatch,
                            fmt::format("{} cannot be joined: its shape is {}, and that of {} is {}",
                                        part.array.name(), formatExtents(part.array.extents()), first.name(),
                                        formatExtents(first.extents())));
            }
            starts_.push_back(checkedProduct(starts_.back() + length, 1));
        }
        extents = first.extents();
        if (options.stacks) extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(options.axis), 0);
        extents[options.axis] = starts_.back();
        static_cast<void>(TensorDescriptor::rowMajor(DType::UInt8, extents)); // Checks the rank and the size.
    }

    void choosePacking() {
        constexpr std::size_t kMostNotes = 4;
        const stream::Origin& model = parts[0].array.origin();
        passesStored = arePackedAlike(parts, options.axis + (options.stacks ? 0 : 1));
        std::vector<std::string> notes = std::move(packing.notes);
        if (passesStored) {
            storedType = model.storedType;
            packing = model.packing;
            mask = model.mask;
            mark = model.mark;
        } else {
            const CommonType common = commonTypeOf(parts);
            storedType = common.dtype;
            mark = common.mark;
            hasMissingComplex |= std::ranges::any_of(inputs(), &Array::marksMissing);
        }
        if (notes.size() > kMostNotes) {
            notes.resize(1);
            notes.emplace_back("That note describes one of the joined parts. Each of the others is read as "
                               "its own file declares.");
        }
        packing.notes = std::move(notes);
    }

    void chooseCosts() {
        constexpr std::uint64_t kFramesInBands = 16;
        // A reader holds two parts at a time, so the frames whose bands it reads must lie in no more.
        costs = {.allowsBands = passesStored};
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const Array& part = parts[i].array;
            const Costs& own = part.origin().costs;
            const bool isInner = i != 0 && i + 1 != parts.size();
            costs.isCompressed |= own.isCompressed;
            costs.computesWholeChunks |= own.computesWholeChunks;
            costs.allowsBands &=
                own.allowsBands && (!isInner || starts_[i + 1] - starts_[i] >= kFramesInBands);
            costs.valuesPerParallelRead = std::max(costs.valuesPerParallelRead, own.valuesPerParallelRead);
            const std::uint64_t tileValues = passesStored ? 0 : stream::kTileBytes + own.readerBytes / 8;
            costs.readerBytes = std::max(costs.readerBytes, 2 * stream::readerBytes(part, tileValues));
        }
    }

    /// Where each part begins along the joined axis, and then where the last one ends.
    std::vector<std::uint64_t> starts_;
};

// The grid is that of the first part. Where later ones do not start on it, it cuts their chunks, and so its
// cells are made longer to cut fewer.
Tiling JoinedArray::chunks(const Selection& selection, std::uint64_t valueBytes) const {
    constexpr std::uint64_t kMostChunks = 8;
    constexpr std::uint64_t kMostBytes = 32U << 20;
    const Extents selected = selectedExtents(selection);
    if (elementCount(selected) == 0) return {selected, selected};
    const Range& joined = selection[options.axis];
    PartSelection first = takenAt(selection, 0);
    const Array& part = parts[first.part].array;
    if (joined.dropped) return part.sliced(first.selection).chunks();

    const std::size_t axis = axisAfterDropping(selection, options.axis);
    if (options.stacks) return withAxis(part.sliced(first.selection).chunks(), axis, joined.count, 1, 0);
    const std::uint64_t start =
        std::exchange(first.selection[options.axis], {0, part.extents()[options.axis]}).start;
    const Tiling model = part.sliced(first.selection).chunks();
    const Tiling others = model.without({axis});
    const std::uint64_t chunk = model.tileExtents()[axis];
    std::uint64_t length = std::max<std::uint64_t>(chunk / std::abs(joined.step), 1);
    const bool isAligned = std::ranges::all_of(std::span(starts_).first(parts.size()),
                                               [&](std::uint64_t at) { return at % chunk == 0; });
    if (costs.isCompressed && !isAligned)
        length *= std::clamp<std::uint64_t>(kMostBytes / valueBytes / elementCount(model.tileExtents()), 1,
                                            kMostChunks);
    return withAxis(others, axis, joined.count, length, joined.step == 1 ? start % chunk : 0);
}

std::vector<stream::Segment> JoinedArray::segmentsOf(const Selection& selection) const {
    std::vector<stream::Segment> all;
    bool areDatasets = true;
    forEachPart(selection, [&](const PartSelection& taken) {
        const JoinedPart& part = parts[taken.part];
        std::vector<stream::Segment> own = stream::segmentsOf(part.array.sliced(taken.selection));
        if (!passesStored) {
            const std::optional<Array> values = valuesAsJoined(part, {storedType, mark});
            const bool isUnpacked = values && values->unpacking().changesBytes();
            if (!values || (isUnpacked && (own.size() != 1 || own[0].unpacked))) own.clear();
            else if (isUnpacked) own[0].unpacked = values->sliced(taken.selection);
        }
        areDatasets &= !own.empty();
        Selection place = selectAll(selectedExtents(selection));
        if (!selection[options.axis].dropped)
            place[axisAfterDropping(selection, options.axis)] = {taken.before, lengthOf(taken), 1,
                                                                 options.stacks};
        for (stream::Segment& segment : own) {
            segment.place = compose(place, segment.place);
            all.push_back(std::move(segment));
        }
    });
    return areDatasets ? all : std::vector<stream::Segment>();
}

class JoinedReader final : public stream::Origin::Reader {
public:
    JoinedReader(const JoinedArray& origin, const Array& array, const Job& job, stream::Visits visits)
        : origin_(origin), expected_(array.selection()), job_(job), visits_(visits) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const std::size_t axis = origin_.options.axis;
        Strides strides = targetStrides;
        if (origin_.options.stacks) strides.erase(strides.begin() + static_cast<std::ptrdiff_t>(axis));
        origin_.forEachPart(selection, [&](const PartSelection& taken) {
            job_.throwIfStopped();
            readerOf(taken).read(taken.selection,
                                 target + static_cast<std::int64_t>(taken.before) * targetStrides[axis],
                                 strides);
        });
    }

    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        const std::optional<PartSelection> taken = origin_.takenOfOnePart(selection);
        std::optional<ConstTensor> values = taken ? readerOf(*taken).inPlace(taken->selection) : std::nullopt;
        const std::size_t axis = origin_.options.axis;
        if (!values || !origin_.options.stacks || selection[axis].dropped) return values;
        Strides strides = values->strides();
        strides.insert(strides.begin() + static_cast<std::ptrdiff_t>(axisAfterDropping(selection, axis)),
                       static_cast<std::int64_t>(values->descriptor.size()));
        return ConstTensor{{values->dtype(), selectedExtents(selection), std::move(strides)}, values->data};
    }

private:
    struct Open {
        std::size_t part = 0;
        std::unique_ptr<Reader> reader;
    };

    /// Each reader holds a file open, so only those of the last two parts are kept.
    Reader& readerOf(const PartSelection& taken) {
        if (open_[0].reader && open_[0].part == taken.part) return *open_[0].reader;
        std::swap(open_[0], open_[1]);
        if (open_[0].reader && open_[0].part == taken.part) return *open_[0].reader;
        open_[0] = {};
        const JoinedPart& part = origin_.parts[taken.part];
        const std::size_t axis = origin_.options.axis;
        Selection expected = expected_;
        if (origin_.options.stacks) expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(axis));
        else if (expected[axis].count == 1) expected[axis] = taken.selection[axis];
        else expected[axis] = {0, part.array.extents()[axis]};
        open_[0] = {taken.part, origin_.passesStored
                                    ? storedPartReader(part.array, expected, job_, visits_)
                                    : unpackedPartReader(part, {origin_.storedType, origin_.mark},
                                                         origin_.options.time, expected, job_, visits_)};
        return *open_[0].reader;
    }

    const JoinedArray& origin_;
    Selection expected_;
    const Job& job_;
    stream::Visits visits_;
    /// The one that was used last comes first.
    std::array<Open, 2> open_;
};

std::unique_ptr<stream::Origin::Reader> JoinedArray::reader(const Array& array, const Job& job,
                                                            stream::Visits visits) const {
    return std::make_unique<JoinedReader>(*this, array, job, visits);
}

} // namespace

std::shared_ptr<ComputedOrigin> joinedOrigin(std::vector<JoinedPart> parts, const JoinOptions& options) {
    return std::make_shared<JoinedArray>(std::move(parts), options);
}

} // namespace h5prism::datasets

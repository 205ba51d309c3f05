// The array that runs all the steps of a term in one pass.

#include "engine/core/error.hpp"
#include "engine/datasets/expression/term.hpp"
#include "engine/datasets/gpu_computed_origin.hpp"
#include "engine/datasets/kept_array.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/elementwise/gpu_program.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/stored_array.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::expression {
namespace {

using ops::elementwise::Program;

/// A larger box is computed in parts, so that its inputs stay in the cache and take little memory.
constexpr std::uint64_t kValuesAtOnce = 1U << 16;
/// Tiles grow up to this many values in order to span the chunks of all the inputs.
constexpr std::uint64_t kMostSharedValues = 1U << 22;

/// How a term's values are stored in an array.
struct Output {
    DType type = DType::Float64;
    MissingMark mark{};
    std::vector<Step> parts{};
};

/// An integer type that holds `range` and one more value to mark missing ones, and that value.
std::pair<DType, Int128> markFor(DType type, Interval range) {
    const Interval room = Interval::of(type);
    if (room.low < range.low && !isUnsigned(type)) return {type, room.low};
    if (room.high > range.high) return {type, room.high};
    if (isWideInteger(type)) {
        return {type, isUnsigned(type) ? Int128{stream::kMissingWideInteger}
                                       : Int128{static_cast<std::int64_t>(stream::kMissingWideInteger)}};
    }
    return markFor(byteSize(type) == 1   ? DType::Int16
                   : byteSize(type) == 2 ? DType::Int32
                                         : DType::Int64,
                   range);
}

Output outputOf(const Term& term) {
    Output output{term.type};
    Step filler;
    if (term.missing && term.isIntegral()) {
        const auto [type, mark] = markFor(term.type, term.range);
        output = {type, static_cast<std::uint64_t>(mark) & (~std::uint64_t{0} >> (64 - 8 * byteSize(type)))};
        filler = Step::ofInteger(mark, ops::elementwise::laneOf(type));
    } else if (term.missing) {
        const DType part = fitsFloat32(term.type) ? DType::Float32 : DType::Float64;
        if (term.im) output = {*complexType(part)};
        else output = {part, part == DType::Float32 ? kMissingFloatBits : kMissingDoubleBits};
        filler = Step::ofFloat(missingValue<double>(), ops::elementwise::laneOf(part));
    }
    for (const Step& part : {term.re, term.im}) {
        if (!part) continue;
        const Step values = part.in(ops::elementwise::laneOf(partType(output.type)));
        output.parts.push_back(filler ? select(term.missing, filler, values) : values);
    }
    return output;
}

/// Whether reading an input a band at a time decodes nothing twice. Its reader holds the chunks of a batch.
bool survivesBands(const stream::Array& input) {
    const stream::StoredArray* const stored = input.stored();
    if (stored == nullptr || input.origin().costs.allowsBands)
        return input.origin().costs.allowsBands || input.origin().tensor;
    return !stored->isFiltered() || (stored->kind() == hdf5::Storage::Kind::Chunked && !stored->mask);
}

class FusedArray final : public datasets::GpuComputedOrigin, public stream::ListsRemoteBytes {
public:
    FusedArray(const Term& term, const std::string& name) {
        const Output output = outputOf(term);
        text = name;
        extents = term.extents;
        storedType = output.type;
        mark = output.mark;
        labelling = term.labelling;
        isBoolean = term.isBoolean;
        std::map<std::string, std::size_t> numbers;
        program_.emplace(output.parts, storedType, [&](const ops::elementwise::Input& input) {
            const stream::Array& array = static_cast<const ArrayInput&>(input).array;
            std::string identity = stream::keyOf(array);
            if (identity.empty()) identity = std::to_string(reinterpret_cast<std::uintptr_t>(&input));
            const auto [place, isNew] = numbers.emplace(std::move(identity), numbers.size());
            if (isNew) addInput(array);
            return place->second;
        });
        onGpu_.emplace(*program_);
        if (term.isMasked) addNotesOf({.missingRules = {"masked by the expression"}});
        hasMissingComplex = term.im && term.missing;
        setKey(program_->listing() + formatExtents(extents));
        addCosts();
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;

    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t valueBytes) const override {
        std::optional<Tiling> shared;
        std::vector<Extents> spanned;
        for (const stream::Array& input : inputs()) {
            if (input.extents() != extents) continue;
            const stream::Array part = input.sliced(selection);
            const Tiling own =
                part.origin().chunks(part.selection(), std::max(valueBytes, stream::readCostPerValue(part)));
            if (stream::hasCostlyChunks(part)) spanned.push_back(own.tileExtents());
            if (!shared || elementCount(own.tileExtents()) > elementCount(shared->tileExtents()))
                shared = own;
        }
        if (!shared) return tileInRows(selectedExtents(selection), stream::kSmallestTileBytes / valueBytes);
        for (const Extents& chunk : spanned) shared = shared->grownToSpan(chunk, kMostSharedValues);
        return *shared;
    }

    [[nodiscard]] std::uint64_t wastedBytesPerValue(const Selection& selection) const override {
        std::uint64_t bytes = 0;
        for (const stream::Array& input : inputs()) {
            if (input.extents() == extents) bytes += datasets::wastedBytesPerValue(input, selection);
        }
        return bytes;
    }

    /// Equal operands give equal results.
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        return std::ranges::all_of(inputs(), [&](const stream::Array& input) {
            return elementCount(input.extents()) == 1 ||
                   datasets::isUniform(input, selectIn(input, selection));
        });
    }

    void requireReadable(const Selection& selection) const override {
        if (elementCount(selectedExtents(selection)) == 0) return;
        for (const stream::Array& input : inputs())
            datasets::requireReadable(input, selectIn(input, selection));
    }

    void listRemoteBytes(const Selection& selection, stream::RemoteBytes& list) const override {
        for (const stream::Array& input : inputs()) list.addValues(input, selectIn(input, selection));
    }

    void prepare(const Selection& selection, const Job& job) const override {
        // A job may prepare all that it will read, and then each piece of that again.
        expectedValues_ = std::max<std::uint64_t>(expectedValues_, elementCount(selectedExtents(selection)));
        for (const stream::Array& input : inputs()) datasets::prepare(input, selectIn(input, selection), job);
    }

    [[nodiscard]] std::optional<stream::GpuRecipe> recipeFor(const Selection& selection,
                                                             const Job& job) const override {
        if (!onGpu_->canRun()) return std::nullopt;
        stream::GpuRecipe recipe{.flops = program_->flopsPerValue() *
                                          static_cast<double>(elementCount(selectedExtents(selection))),
                                 .needsFloat64 = program_->usesLane(Lane::Float64)};
        for (const stream::Array& input : inputs())
            recipe.inputs.push_back(input.sliced(selectIn(input, selection)));
        recipe.run = [this, &job](std::span<const ConstTensor> operands, const Tensor& target,
                                  device::Stream& stream) {
            compute(target.descriptor.size(), job, [&] {
                if (stream.device().isGpu()) onGpu_->run(operands, target, stream);
                else Program::Runner(*program_).run(operands, target);
            });
        };
        return recipe;
    }

    /// Calls `run`, which computes this many values. Throws LimitExceeded if the rest would repeat a
    /// reduction too often.
    template <class Run>
    void compute(std::uint64_t values, const Job& job, const Run& run) const {
        try {
            run();
        } catch (const Error& error) {
            throw Error(error.status(), std::string(error.what()) + " in " + name());
        }
        const auto done = static_cast<double>(doneValues_ += values);
        const double share = done / std::max(done, static_cast<double>(expectedValues_));
        for (const stream::Array& input : inputs()) {
            if (input.extents() != extents && datasets::isAtHand(input))
                datasets::requireFewRepeats(input, share, job);
        }
    }

    [[nodiscard]] const Program& program() const { return *program_; }

    /// What a selection of the result needs of an input, which may be broadcast.
    [[nodiscard]] static Selection selectIn(const stream::Array& input, const Selection& selection) {
        Selection own(selection.end() - std::ssize(input.extents()), selection.end());
        for (std::size_t axis = 0; axis < own.size(); ++axis) {
            if (input.extents()[axis] == 1) own[axis] = {0, 1};
        }
        return own;
    }

private:
    void addCosts() {
        costs.readerBytes = program_->workspaceBytes();
        const std::uint64_t chunkValues = std::max(
            kValuesAtOnce, elementCount(chunks(selectAll(extents), byteSize(storedType)).tileExtents()));
        for (const stream::Array& input : inputs()) {
            costs.readerBytes +=
                stream::readerBytes(input, std::min(chunkValues, elementCount(input.extents())));
            if (input.extents() != extents) continue;
            costs.isCompressed |= stream::isCompressed(input);
            costs.computesWholeChunks |= input.origin().costs.computesWholeChunks;
            costs.valuesPerParallelRead =
                std::max(costs.valuesPerParallelRead, input.origin().costs.valuesPerParallelRead);
        }
        costs.allowsBands =
            costs.isCompressed && std::ranges::all_of(inputs(), [this](const stream::Array& input) {
                return input.extents() != extents || survivesBands(input);
            });
    }

    std::optional<Program> program_;
    std::optional<ops::elementwise::GpuProgram> onGpu_;
    mutable std::atomic<std::uint64_t> expectedValues_ = 0;
    mutable std::atomic<std::uint64_t> doneValues_ = 0;
};

class FusedReader final : public stream::Origin::Reader {
public:
    FusedReader(const FusedArray& origin, const Selection& expected, const Job& job, stream::Visits visits)
        : origin_(origin),
          job_(job),
          runner_(origin.program()),
          readsBands_(visits == stream::Visits::InBands) {
        readers_.reserve(origin.inputs().size());
        for (const stream::Array& input : origin.inputs()) {
            readers_.emplace_back(input, FusedArray::selectIn(input, expected), job,
                                  input.extents() == origin.extents ? visits : stream::Visits::Many);
        }
    }

    void read(const Selection& given, std::byte* target, const Strides& targetStrides) override {
        const Selection selection = undropped(given);
        const Tensor result = datasets::targetTensor(origin_.storedType, selection, target, targetStrides);
        const std::uint64_t atOnce = std::max(kValuesAtOnce, origin_.costs.valuesPerParallelRead);
        // The inputs would take each part of a band for the next band, and let go of their chunks.
        if (readsBands_ || result.descriptor.size() <= atOnce) return compute(selection, result);
        const Tiling parts = origin_.chunks(selection, byteSize(origin_.storedType)).joinedInRows(atOnce);
        for (std::uint64_t index = 0; index < parts.size(); ++index)
            compute(compose(selection, selectBox(parts[index])), result.sliced(parts[index]));
    }

    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    void compute(const Selection& selection, const Tensor& result) {
        job_.throwIfStopped();
        operands_.clear();
        for (std::size_t i = 0; i < readers_.size(); ++i)
            operands_.push_back(readers_[i].view(FusedArray::selectIn(origin_.inputs()[i], selection)));
        origin_.compute(result.descriptor.size(), job_, [&] { runner_.run(operands_, result); });
    }

    const FusedArray& origin_;
    const Job& job_;
    Program::Runner runner_;
    bool readsBands_;
    std::vector<datasets::SelectionReader> readers_;
    std::vector<ConstTensor> operands_;
};

std::unique_ptr<stream::Origin::Reader> FusedArray::reader(const stream::Array& array, const Job& job,
                                                           stream::Visits visits) const {
    return std::make_unique<FusedReader>(*this, array.selection(), job, visits);
}

} // namespace

stream::Array toArray(const Term& term, const std::string& name) {
    if (term.unchanged) return *term.unchanged;
    return stream::Array(std::make_shared<const FusedArray>(term, name));
}

} // namespace h5prism::expression

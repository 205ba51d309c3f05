#include "engine/ops/reduce/moments.hpp"

#include "engine/core/missing.hpp"
#include "engine/core/ranks.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/reduce/cell_runs.hpp"
#include "engine/ops/reduce/fold_to_host.hpp"
#include "engine/ops/reduce/moment_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace h5prism::ops {
namespace {

ConstTensor partsOf(const ConstTensor& tile) {
    if (!isComplex(tile.dtype())) return tile;
    Extents extents = tile.extents();
    Strides strides = tile.strides();
    for (std::int64_t& stride : strides) stride *= 2;
    extents.push_back(2);
    strides.push_back(1);
    return {{partType(tile.dtype()), std::move(extents), std::move(strides)}, tile.data};
}

/// Makes all parts of a value missing if one is left out. Returns how many values were missing before.
template <class Float>
std::uint64_t openGaps(Float* values, std::uint64_t count, std::uint64_t parts, bool skipNan) {
    std::uint64_t missing = 0;
    for (Float* first = values; first != values + count; first += parts) {
        Float* const last = first + parts - 1;
        const bool wasMissing = isMissing(*first) || isMissing(*last);
        missing += wasMissing ? 1 : 0;
        if (wasMissing || (skipNan && std::isunordered(*first, *last)))
            *first = *last = missingValue<Float>();
    }
    return missing;
}

/// Calls `visit(in, out)` for each step of the loops.
template <class Visit>
void forEachStep(std::span<const Loop> loops, std::int64_t in, std::int64_t out, const Visit& visit) {
    if (loops.empty()) return visit(in, out);
    for (std::int64_t i = 0; i < loops[0].extent; ++i)
        forEachStep(loops.subspan(1), in + i * loops[0].in, out + i * loops[0].out, visit);
}

} // namespace

Terms TermMaker::view(const ConstTensor& tile) {
    const DType dtype = tile.dtype();
    const DType part = partType(dtype);
    if (dtype == DType::UInt16) return {tile};
    if (part != DType::Float32 && part != DType::Float64) return copy(tile);
    if (!marksMissing_ && !skipNan_) return {partsOf(tile)};
    if (isComplex(dtype) || !tile.descriptor.isDense()) return copy(tile);
    const NanCounts nans = countNans(tile.data, dtype, tile.descriptor.size());
    if (skipNan_ ? nans.all != nans.missing : !marksMissing_ && nans.missing != 0) return copy(tile);
    return {tile, marksMissing_ ? nans.missing : 0, nans.missing != 0};
}

Terms TermMaker::copy(const ConstTensor& tile) {
    const ConstTensor parts = partsOf(tile);
    const DType dtype = fitsFloat32(parts.dtype()) ? DType::Float32 : DType::Float64;
    const auto layout = TensorDescriptor::rowMajor(dtype, parts.extents());
    const Tensor floats{layout, scratch_.reserve(layout.spanBytes())};
    convert(floats, parts);
    if (isInteger(parts.dtype()) || (!marksMissing_ && !skipNan_)) return {floats};
    const NanCounts nans = countNans(floats.data, dtype, layout.size());
    std::uint64_t missing = nans.missing;
    const bool hasGaps = (skipNan_ ? nans.all : nans.missing) != 0;
    if (hasGaps && (isComplex(tile.dtype()) || (skipNan_ && nans.all != nans.missing))) {
        const std::uint64_t each = isComplex(tile.dtype()) ? 2 : 1;
        missing = dtype == DType::Float32
                      ? openGaps(static_cast<float*>(floats.data), layout.size(), each, skipNan_)
                      : openGaps(static_cast<double*>(floats.data), layout.size(), each, skipNan_);
    }
    return {floats, marksMissing_ ? missing : 0, hasGaps};
}

Moments Moments::alikeOver(const Box& input) const {
    Moments moments(*fold_, op_);
    moments.start(input);
    return moments;
}

void Moments::start(const Box& input) {
    const Extents cells = fold_->project(input).extents;
    input_ = input;
    strides_ = fold_->spread(rowMajorStrides(cells));
    size_ = elementCount(cells) * fold_->parts();
    std::byte* const all = memory_.reserve(size_ * kBytesEach);
    forEachRun(size_, [all](std::uint64_t first, std::uint64_t end) {
        std::memset(all + first * kBytesEach, 0, (end - first) * kBytesEach);
    });
}

Moments::Columns Moments::columnsAt(const Box& box) const {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis)
        offset += static_cast<std::int64_t>(box.origin[axis] - input_.origin[axis]) * strides_[axis];
    auto* const first = reinterpret_cast<double*>(memory_.data());
    return Columns{first, first + size_, first + 2 * size_}.from(offset);
}

void Moments::add(const Box& box, const Terms& terms) {
    Strides strides = strides_;
    strides.resize(terms.values.extents().size(), 1); // The parts of complex values.
    Loops loops = collapse(loopsOver(terms.values.descriptor, strides));
    if (loops.empty() || loops.back().in != 1 || loops.back().out > 1) loops.push_back({1, 1, 1});
    TermRows rows{.dtype = terms.values.dtype(),
                  .hasGaps = terms.hasGaps,
                  .centres = op_ == ReduceOp::Std,
                  .length = loops.back().extent,
                  .alongRows = loops.back().out == 0};
    loops.pop_back();
    const auto outer = std::find_if(loops.rbegin(), loops.rend(),
                                    [&](const Loop& loop) { return rows.alongRows || loop.out == 0; });
    if (outer != loops.rend()) {
        rows.rows = *outer;
        loops.erase(std::prev(outer.base()));
    }
    const Columns first = columnsAt(box);
    const auto valueBytes = static_cast<std::int64_t>(byteSize(rows.dtype));
    forEachStep(loops, 0, 0, [&](std::int64_t in, std::int64_t out) {
        rows.values = static_cast<const std::byte*>(terms.values.data) + in * valueBytes;
        addTermRows(rows, first.from(out));
    });
}

void Moments::takeOnGpu(const ConstTensor& values, bool marksMissing, bool skipNan, const Context& context) {
    const FoldRule rule{.part = partType(values.dtype()),
                        .combine = Combine::Moments,
                        .skipNan = skipNan,
                        .pairs = isComplex(values.dtype()),
                        .centres = op_ == ReduceOp::Std,
                        .skipsMissing = marksMissing};
    foldToHost(std::array{HostStates{{rule, strides_}, {data(), bytes()}}}, values, context);
}

void Moments::addRepeated(const Box& box, const Terms& terms) {
    const Box one{box.origin, Extents(box.extents.size(), 1)};
    Moments all = alikeOver(one);
    all.add(one, terms);
    const std::uint64_t repeats = elementCount(box.extents) / elementCount(fold_->project(box).extents);
    const Columns columns = all.columnsAt(one);
    for (std::uint64_t part = 0; part < all.size_; ++part) {
        columns.count[part] *= static_cast<double>(repeats);
        columns.squares[part] *= static_cast<double>(repeats);
    }
    all.input_ = box;
    std::ranges::fill(all.strides_, 0);
    merge(all);
}

void Moments::merge(const Moments& other) {
    Loops loops;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
        if (fold_->reduced[axis]) continue;
        loops.push_back(
            {static_cast<std::int64_t>(other.input_.extents[axis]), other.strides_[axis], strides_[axis]});
    }
    loops.push_back({static_cast<std::int64_t>(fold_->parts()), 1, 1});
    const Columns from = other.columnsAt(other.input_);
    const Columns to = columnsAt(other.input_);
    loops.resize(joinLoops(loops).size());
    const Loop line = loops.empty() ? Loop() : loops.back();
    if (!loops.empty()) loops.pop_back();
    const auto mergeRun = [&](std::int64_t in, std::int64_t out, std::int64_t first, std::int64_t end) {
        for (std::int64_t i = first; i < end; ++i) {
            Moment moment = to.get(out + i * line.out);
            moment.merge(from.get(in + i * line.in));
            to.set(out + i * line.out, moment);
        }
    };
    forEachStep(loops, 0, 0, [&](std::int64_t in, std::int64_t out) {
        if (!loops.empty()) return mergeRun(in, out, 0, line.extent);
        forEachRun(line.extent, [&](std::uint64_t first, std::uint64_t end) {
            mergeRun(in, out, static_cast<std::int64_t>(first), static_cast<std::int64_t>(end));
        });
    });
}

void Moments::combineRanks() {
    constexpr std::array<std::byte, sizeof(double)> kZero{};
    ranks::combine("the size of a result\n" + std::to_string(bytes()), {data(), bytes()}, kZero);
}

HostTensor Moments::finish() const {
    HostTensor result(reducedType(DType::Float64, op_), fold_->project(input_).extents);
    const Columns columns = columnsAt(input_);
    const std::uint64_t parts = fold_->parts();
    if (op_ == ReduceOp::Count) {
        const std::span<std::int64_t> counts = result.values<std::int64_t>();
        for (std::uint64_t cell = 0; cell < counts.size(); ++cell)
            counts[cell] = static_cast<std::int64_t>(columns.count[cell * parts]);
        return result;
    }
    const std::span<double> roots = result.values<double>();
    forEachRun(roots.size(), [&](std::uint64_t first, std::uint64_t end) {
        for (std::uint64_t cell = first; cell < end; ++cell) {
            const double squares =
                columns.squares[cell * parts] + (parts == 2 ? columns.squares[2 * cell + 1] : 0);
            // Rounding may leave a sum of nothing but zeros just below 0.
            roots[cell] = std::sqrt(std::max(squares, 0.0) / columns.count[cell * parts]);
        }
    });
    return result;
}

std::vector<std::uint8_t> Moments::emptyCells() const {
    const double* const counts = columnsAt(input_).count;
    if (std::find(counts, counts + size_, 0) == counts + size_) return {};
    std::vector<std::uint8_t> empty(size_ / fold_->parts());
    for (std::uint64_t cell = 0; cell < empty.size(); ++cell)
        empty[cell] = counts[cell * fold_->parts()] == 0 ? 1 : 0;
    return empty;
}

} // namespace h5prism::ops

#include "engine/datasets/measure/compare_rows.hpp"

#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/datasets/measure/compare_values.hpp"
#include "engine/datasets/measure/exact_number.hpp"
#include "engine/datasets/measure/stored_rows.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/ops/compare/compare.hpp"
#include "engine/ops/compare/tally.hpp"
#include "engine/ops/measure/measurer.hpp"

#include <fmt/format.h>

#include <cstring>

namespace h5prism::datasets {
namespace {

/// Starting on a column costs as much as some hundred of its values, so tiles of wide rows are large.
constexpr std::uint64_t kRowsAtOnce = 1024;
constexpr std::uint64_t kMostTileBytes = 16U << 20;

/// How one column differs.
struct ColumnDifferences {
    std::uint64_t mismatches = 0;
    /// The position of the worst mismatch, or of the first if the values are not numbers.
    Coordinates at;
    std::optional<double> error;
    std::pair<std::string, std::string> texts;

    /// Counts more mismatches. If their worst is the worst so far, `spell` gives its two values.
    template <class Spell>
    void add(std::uint64_t count, const Coordinates& worst, std::optional<double> size, const Spell& spell) {
        if (count != 0 && (mismatches == 0 || size > error || (size == error && worst < at)))
            *this = {mismatches, worst, size, spell()};
        mismatches += count;
    }
};

void carryFields(Letter& letter, ColumnDifferences& tally) {
    letter.carry(tally.mismatches, tally.at, tally.error, tally.texts);
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

hdf5::Values columnOf(const hdf5::Values& rows, const hdf5::Leaf& leaf) {
    return {rows.owner, leaf.type, joined(rows.extents, leaf.extents), joined(rows.strides, leaf.strides),
            rows.first + leaf.offset};
}

bool haveSameBytes(const hdf5::Values& a, const hdf5::Values& b) {
    const Strides packed = hdf5::packedStrides(a.extents, a.type->size);
    return a.strides == packed && b.strides == packed &&
           std::memcmp(a.first, b.first, a.size() * a.type->size) == 0;
}

ConstTensor gatherNumbers(const hdf5::Values& values, HostBytes& memory) {
    const DType dtype = *values.type->dtype;
    std::byte* const numbers = memory.reserve(values.size() * byteSize(dtype));
    hdf5::packNumbers(*values.type, values.first, values.strides, values.extents, numbers,
                      hdf5::packedStrides(values.extents, byteSize(dtype)));
    return {TensorDescriptor::rowMajor(dtype, {values.size()}), numbers};
}

class RowComparer {
public:
    RowComparer(const hdf5::Located& a, const hdf5::Located& b, const std::vector<ColumnPair>& columns,
                Tolerance tolerance, const Job& job)
        : columns_(columns),
          tolerance_(tolerance),
          job_(job),
          a_(a, plan_),
          b_(b, plan_),
          rowBytes_(a.leaf.type->size + b.leaf.type->size),
          bytesTell_(*a.leaf.type == *b.leaf.type && !a.leaf.type->isIndirect()),
          tallies_(columns.size()) {}

    std::vector<ColumnDifferences> run() && {
        const stream::Pass pass(job_);
        plan_.tiles = pass.sharedTiles(a_.chunks(), b_.chunks(), rowBytes_)
                          .joinedInRows(std::min(kRowsAtOnce, pass.valuesPerTile(rowBytes_, kMostTileBytes)));
        plan_.isUniform = [this](const Box& box) { return a_.isUniform(box) && b_.isUniform(box); };
        plan_.scratchBytes = stream::bytesPerValue(2 * rowBytes_);
        plan_.progressBytes = checkedProduct(elementCount(plan_.tiles->extents()), rowBytes_);
        plan_.isShared = true;
        pass.forEachTile(plan_, [this](stream::PassTile& tile) { compareBox(tile, tile.distinctBox()); });
        Letter own;
        own.carry(tallies_);
        std::vector<ColumnDifferences> all(tallies_.size());
        ranks::tellAll("which rows differ", std::move(own), [&](Letter& letter) {
            const auto theirs = letter.take<std::vector<ColumnDifferences>>();
            for (std::size_t column = 0; column < all.size(); ++column)
                all[column].add(theirs[column].mismatches, theirs[column].at, theirs[column].error,
                                [&] { return theirs[column].texts; });
        });
        return all;
    }

private:
    void compareBox(stream::PassTile& tile, const Box& box) {
        job_.throwIfStopped();
        hdf5::Values a;
        hdf5::Values b;
        try {
            a = a_.read(tile, box);
            b = b_.read(tile, box);
        } catch (const Error& error) { // Values of variable length may be too long to be read many at once.
            if (error.status() != Status::LimitExceeded || elementCount(box.extents) == 1) throw;
            const Tiling smaller = tileInRows(box.extents, elementCount(box.extents) / 64);
            for (std::uint64_t index = 0; index < smaller.size(); ++index)
                compareBox(tile, placeWithin(box, smaller[index]));
            return;
        }
        if (bytesTell_ && haveSameBytes(a, b)) return;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            compareColumn(columnOf(a, columns_[column].a), columnOf(b, columns_[column].b), box.origin,
                          tile.repeats(), tile.worker(), tallies_[column]);
        }
    }

    void compareColumn(const hdf5::Values& a, const hdf5::Values& b, Coordinates origin,
                       std::uint64_t repeats, unsigned worker, ColumnDifferences& tally) {
        UnequalValues unequal;
        std::optional<double> error;
        if (a.type->dtype && !isWiderThanFloat64(*a.type) && !isWiderThanFloat64(*b.type)) {
            const ConstTensor aNumbers = gatherNumbers(a, numbers_[worker].first);
            const ConstTensor bNumbers = gatherNumbers(b, numbers_[worker].second);
            if (aNumbers.dtype() == bNumbers.dtype() &&
                std::memcmp(aNumbers.data, bNumbers.data, aNumbers.descriptor.spanBytes()) == 0)
                return;
            const ops::compare::Tally found =
                measurers_[worker].run(ops::Comparison(aNumbers.descriptor, bNumbers.descriptor, tolerance_),
                                       {aNumbers.data, bNumbers.data});
            unequal = {found.mismatches, found.worstMismatch.at};
            error = found.worstMismatch.error;
        } else {
            unequal = findUnequal(a, b, tolerance_, job_);
        }
        if (unequal.count == 0) return;

        origin.resize(a.extents.size());
        const Coordinates at = placeWithin({origin, a.extents}, {unravel(unequal.at, a.extents), {}}).origin;
        const std::scoped_lock lock(mutex_);
        tally.add(unequal.count * repeats, at, error, [&] { return contrast(a, b, unequal.at, job_); });
    }

    const std::vector<ColumnPair>& columns_;
    Tolerance tolerance_;
    const Job& job_;
    stream::TilePlan plan_;
    StoredRows a_;
    StoredRows b_;
    /// The bytes of one element of each side together.
    std::uint64_t rowBytes_;
    bool bytesTell_;
    ops::Measurers measurers_{Device::cpu()};
    std::vector<std::pair<HostBytes, HostBytes>> numbers_{availableThreads()};
    std::mutex mutex_;
    std::vector<ColumnDifferences> tallies_;
};

} // namespace

std::vector<Finding> compareRows(const hdf5::Located& a, const hdf5::Located& b,
                                 const std::vector<ColumnPair>& columns, Tolerance tolerance,
                                 const Job& job) {
    const std::uint64_t rows = elementCount(selectedExtents(a.selection));
    if (rows == 0 || columns.empty()) return {};
    const std::vector<ColumnDifferences> tallies = RowComparer(a, b, columns, tolerance, job).run();
    std::vector<Finding> findings;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const ColumnDifferences& tally = tallies[index];
        if (tally.mismatches == 0) continue;
        findings.push_back(valuesFinding(columns[index].path, tally.mismatches,
                                         rows * elementCount(columns[index].a.extents), tally.at, tally.error,
                                         tally.texts));
    }
    return findings;
}

Finding valuesFinding(std::string path, std::uint64_t mismatches, std::uint64_t count, const Coordinates& at,
                      std::optional<double> error, std::pair<std::string, std::string> texts) {
    const std::string both = against(texts.first, texts.second);
    const std::string named =
        error ? fmt::format("the largest error is {:.6g}, at {}: {}", *error, formatCoordinates(at), both)
              : fmt::format("the first is {}, at {}", both, formatCoordinates(at));
    return {.path = std::move(path),
            .detail = fmt::format("{} of {} differ; {}", mismatches, count, named),
            .mismatches = mismatches,
            .at = at,
            .value = std::move(texts.first),
            .reference = std::move(texts.second)};
}

} // namespace h5prism::datasets

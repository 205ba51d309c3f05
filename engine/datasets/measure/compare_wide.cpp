#include "engine/datasets/measure/compare_wide.hpp"

#include "engine/core/number_text.hpp"
#include "engine/datasets/measure/exact_reader.hpp"
#include "engine/ops/compare/compare.hpp"
#include "engine/ops/compare/tally.hpp"
#include "engine/stream/box_relay.hpp"
#include "engine/stream/gather.hpp"

#include <limits>

namespace h5prism::datasets {
namespace {

/// A tally with norms in place of sums of squares, which would leave the range of a long double.
struct WideTally {
    ops::compare::Tally tally;
    long double error = 0;
    long double reference = 0;

    void add(const ExactNumber& a, const ExactNumber& b, std::uint64_t at, Tolerance tolerance) {
        const long double size = a.errorFrom(b);
        if (a.isFinite() && b.isFinite()) {
            error = std::hypot(error, size);
            reference = std::hypot(reference, std::abs(b.nearest()));
        } else {
            ++tally.nonFinite;
            tally.missing += a.isMissing() || b.isMissing() ? 1 : 0;
        }
        if (size == 0) return;
        tally.addError(std::max(static_cast<double>(size), std::numeric_limits<double>::denorm_min()),
                       b.isTooFar(size, tolerance), at);
    }
    void merge(const WideTally& other) {
        tally.merge(other.tally);
        error = std::hypot(error, other.error);
        reference = std::hypot(reference, other.reference);
    }
};

} // namespace

Differences compareWide(const ArrayPair& pair, const Job& job) {
    constexpr std::uint64_t kBytesEach = 4 * hdf5::kMaxNumberBytes;
    const Extents& extents = pair.a.extents();
    if (elementCount(extents) == 0) return ops::toDifferences(ops::compare::Tally{}, extents);
    const stream::Pass pass(job);
    stream::TilePlan plan{.tiles = pass.sharedTiles(pair.a.chunks(), pair.b.chunks(), kBytesEach),
                          .scratchBytes = stream::bytesPerValue(kBytesEach),
                          .progressBytes = pair.a.bytes() + pair.b.bytes()};
    if (pair.difference != nullptr) plan.mailings = {&pair.difference->mailing()};
    const ExactReader aReader(pair.a, plan);
    const ExactReader bReader(pair.b, plan);
    const DType written = differenceType(pair.a.dtype(), pair.b.dtype());
    const WideTally total = stream::gatherShared(pass, plan, [&](stream::PassTile& tile) {
        const Box& box = tile.box();
        const ExactTile a = aReader.read(tile);
        const ExactTile b = bReader.read(tile);
        const std::uint64_t count = elementCount(box.extents);
        WideTally partial;
        std::vector<double> differences;
        for (std::uint64_t at = 0; at < count; ++at) {
            const ExactNumber left = a[at];
            const ExactNumber right = b[at];
            partial.add(left, right, at, pair.tolerance);
            if (pair.difference == nullptr) continue;
            const std::complex<long double> difference = left - right;
            differences.push_back(static_cast<double>(difference.real()));
            if (isComplex(written)) differences.push_back(static_cast<double>(difference.imag()));
        }
        if (pair.difference != nullptr)
            pair.difference->put(box, {TensorDescriptor::rowMajor(written, box.extents), differences.data()});
        ops::placeWithin(partial.tally, box, extents);
        return partial;
    });
    Differences found = ops::toDifferences(total.tally, extents);
    ops::setErrorFigures(found, total.error, total.reference);
    return found;
}

} // namespace h5prism::datasets

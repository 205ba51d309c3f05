#include "engine/datasets/measure/same_bytes.hpp"

#include "engine/core/parallel.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/headers.hpp"
#include "engine/hdf5/packing/packing.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kMostValueBytes = 256U << 10;
constexpr std::size_t kPairsAtOnce = 256;

/// Whether equal datasets mean the same in both groups. In NeXus and netCDF that depends on what lies around
/// them.
bool haveSameSurroundings(const hdf5::Object& a, const hdf5::Object& b) {
    return !hdf5::hasAttribute(a, "NX_class") && !hdf5::hasAttribute(b, "NX_class") &&
           hdf5::isSignedByNetcdf(hdf5::openRoot(a.file)) == hdf5::isSignedByNetcdf(hdf5::openRoot(b.file));
}

/// A dataset named "data" is left out, because ODIM and NWB scale it by what lies around it.
bool mayBeToldByBytes(const LinkPair& pair) {
    return pair.first->kind == ObjectKind::Dataset && pair.second->kind == ObjectKind::Dataset &&
           pair.first->name != "data";
}

Sameness samenessOf(const LinkPair& pair, hdf5::HeaderReader& aReader, hdf5::HeaderReader& bReader) {
    if (!mayBeToldByBytes(pair)) return Sameness::Unknown;
    const auto a = aReader.read(pair.first->address);
    const auto b = bReader.read(pair.second->address);
    if (!a || !b || !a->bytes || *a->bytes > kMostValueBytes || a->bytes != b->bytes ||
        a->extents != b->extents || a->type != b->type || a->fill != b->fill)
        return Sameness::Unknown;
    const std::string_view values = aReader.values(*a);
    if (values.size() != *a->bytes || values != bReader.values(*b)) return Sameness::Unknown;
    return a->attributes && a->attributes == b->attributes ? Sameness::Whole : Sameness::ButForAttributes;
}

} // namespace

std::vector<Sameness> compareStoredBytes(const hdf5::Object& a, const hdf5::Object& b,
                                         std::span<const LinkPair> links, const Job& job) {
    std::vector<Sameness> found(links.size(), Sameness::Unknown);
    if (std::ranges::none_of(links, mayBeToldByBytes) || !haveSameSurroundings(a, b)) return found;
    const hdf5::HeaderReader aFresh(*a.file);
    const hdf5::HeaderReader bFresh(*b.file);
    parallelFor(divideUp(links.size(), kPairsAtOnce), availableThreads(),
                [&](std::uint64_t batch, unsigned /*worker*/) {
                    job.throwIfStopped();
                    hdf5::HeaderReader aReader = aFresh;
                    hdf5::HeaderReader bReader = bFresh;
                    for (std::size_t at = batch * kPairsAtOnce;
                         at < std::min(links.size(), (batch + 1) * kPairsAtOnce); ++at)
                        found[at] = samenessOf(links[at], aReader, bReader);
                });
    return found;
}

} // namespace h5prism::datasets

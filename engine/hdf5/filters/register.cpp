#include "engine/hdf5/filters/register.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/filters/decoders.hpp"
#include "engine/hdf5/filters/pipeline.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

namespace h5prism::hdf5 {
namespace {

std::set<int> lentFilters;

std::size_t replaceWithDecoded(const OwnFilter& filter, std::span<const unsigned> parameters,
                               std::size_t size, std::size_t* capacity, void** buffer) noexcept {
    try {
        HostBytes scratch;
        const Bytes input(static_cast<const std::byte*>(*buffer), size);
        const Bytes decoded =
            filter.decode({parameters, input, std::max(*capacity, 4 * size), kMaxChunkBytes, {}, scratch});
        void* const result = H5allocate_memory(decoded.size(), false);
        if (result == nullptr) return 0;
        std::memcpy(result, decoded.data(), decoded.size());
        H5free_memory(std::exchange(*buffer, result));
        return *capacity = decoded.size();
    } catch (...) {
        // `fail` knows a missing filter by libhdf5's own words for one.
        const Error error = currentError();
        H5Epush2(H5E_DEFAULT, __FILE__, filter.name, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
                 "%s%s: %s", error.status() == Status::MissingFilter ? "required filter " : "", filter.name,
                 error.what());
        return 0;
    }
}

// libhdf5 tells a filter function nothing of itself, so each filter gets a function of its own.
template <std::size_t Index>
std::size_t filterFunction(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t size,
                           std::size_t* capacity, void** buffer) {
    if ((flags & H5Z_FLAG_REVERSE) == 0) return 0; // h5prism compresses chunks before libhdf5 gets them.
    return replaceWithDecoded(kOwnFilters[Index], {parameters, count}, size, capacity, buffer);
}

template <std::size_t... Index>
constexpr auto filterFunctions(std::index_sequence<Index...> /*indices*/) {
    return std::array<H5Z_func_t, sizeof...(Index)>{filterFunction<Index>...};
}

/// Whether the program has registered the filter, or the user has named a folder with a plugin for it.
/// Looking in libhdf5's default folder would load every library there, for each filter, at every start. A
/// plugin for Blosc2 never counts, as it would start the programs that `decodeBlosc2` keeps from being
/// started.
bool isProvided(int id) {
    unsigned plugins = 0;
    H5PLget_loading_state(&plugins);
    if (id == kBlosc2Filter || std::getenv("HDF5_PLUGIN_PATH") == nullptr) H5PLset_loading_state(0);
    const bool provided = H5Zfilter_avail(id) > 0;
    H5PLset_loading_state(plugins);
    return provided;
}

} // namespace

void registerFilters() {
    constexpr auto kFunctions = filterFunctions(std::make_index_sequence<kOwnFilters.size()>());
    for (std::size_t index = 0; index < kOwnFilters.size(); ++index) {
        const OwnFilter& filter = kOwnFilters.at(index);
        // A program that embeds the engine keeps its own filters, which can also encode.
        if (filter.id < H5Z_FILTER_RESERVED || isProvided(filter.id)) continue;
        // Without the encoder flag, libhdf5 refuses to create a dataset that names the filter.
        const H5Z_class2_t description{H5Z_CLASS_T_VERS, filter.id, 1,       1,
                                       filter.name,      nullptr,   nullptr, kFunctions.at(index)};
        H5Zregister(&description);
        lentFilters.insert(filter.id);
    }
}

bool libraryCanEncode(int id) { return !lentFilters.contains(id) && H5Zfilter_avail(id) > 0; }

} // namespace h5prism::hdf5

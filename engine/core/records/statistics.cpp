#include "engine/core/records/statistics.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <cmath>
#include <locale>
#include <sstream>

namespace h5prism {

std::uint64_t Binning::checkedBins(long double bins) {
    if (bins >= 1 && bins <= kMostBins && bins == std::floor(bins)) return static_cast<std::uint64_t>(bins);
    throw Error(Status::InvalidArgument,
                fmt::format("A histogram has 1 to {} bins, not {}", kMostBins, bins));
}

void Binning::check() const {
    if (bins != 0) std::ignore = checkedBins(bins);
    if (!std::isfinite(low.value_or(0)) || !std::isfinite(high.value_or(0)))
        throw Error(Status::InvalidArgument, "The ends of a histogram's range must be finite");
    if (low && high && *low >= *high) {
        throw Error(Status::InvalidArgument,
                    fmt::format("A histogram's range must go from low to high, but is {} to {}",
                                formatLimit(*low), formatLimit(*high)));
    }
}

std::string formatLimit(long double limit) {
    const auto nearest = static_cast<double>(limit);
    if (limit == std::floor(limit) && std::abs(limit) <= 0x1p64L) return fmt::format("{:.0f}", limit + 0);
    // What was typed as a short decimal has no more digits as a long double than as a double.
    const bool fits = nearest == limit || parseLimit(fmt::format("{}", nearest)) == limit;
    return fits ? fmt::format("{}", nearest) : fmt::format("{:.21g}", limit);
}

std::optional<long double> parseLimit(std::string_view text) {
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    long double limit = 0;
    char rest = 0;
    return stream >> limit && !(stream >> rest) ? std::optional(limit) : std::nullopt;
}

} // namespace h5prism

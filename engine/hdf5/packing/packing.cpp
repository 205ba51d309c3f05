#include "engine/hdf5/packing/packing.hpp"

#include "engine/hdf5/packing/reading.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace h5prism::hdf5 {

bool Packing::excludes(long double stored) const {
    if (std::isnan(stored)) return nanIsMissing;
    return std::ranges::count(missing, stored) != 0 || (lowest && stored < *lowest) ||
           (highest && stored > *highest);
}

std::vector<std::string> Packing::explained(std::optional<std::uint64_t> missingValues) const {
    std::vector<std::string> sentences = notes;
    if (!marksMissing() || missingValues == 0U || (onlyDefaultFill && !missingValues)) return sentences;
    const std::string rules = fmt::to_string(fmt::join(missingRules, ", "));
    if (!missingValues)
        sentences.push_back(fmt::format("Missing values ({}) are left out of sums and statistics.", rules));
    else if (*missingValues == 1)
        sentences.push_back(fmt::format("1 value is missing ({}) and was left out.", rules));
    else
        sentences.push_back(
            fmt::format("{} values are missing ({}) and were left out.", *missingValues, rules));
    return sentences;
}

Packing declaredPacking(const Located& located) {
    if (!located.leaf.type->dtype && !located.leaf.type->isStruct()) return {};
    PackingReading reading(located);
    readNetcdfPacking(reading);
    readNwbPacking(reading);
    readNexusPacking(reading);
    readOdimPacking(reading);
    readHdfEosPacking(reading);
    return std::move(reading).finish();
}

Packing readPacking(const Located& located) {
    return located.source.raw ? Packing{} : declaredPacking(located);
}

bool unitHolds(const Located& located) {
    const Packing packing = declaredPacking(located);
    return packing.unitHolds && !(located.source.raw && (packing.scales() || packing.isUnsigned));
}

std::pair<Int128, Int128> integerRange(DType integer) {
    const Int128 count = Int128{1} << 8 * byteSize(integer);
    const Int128 smallest = isUnsigned(integer) ? 0 : -count / 2;
    return {smallest, smallest + count - 1};
}

DType withDeclaredSign(DType stored, const Packing& packing) {
    if (!packing.isUnsigned) return stored;
    return *std::ranges::find_if(allDTypes().subspan(1), [&](DType other) {
        return isInteger(other) && byteSize(other) == byteSize(stored) &&
               isUnsigned(other) == *packing.isUnsigned;
    });
}

} // namespace h5prism::hdf5

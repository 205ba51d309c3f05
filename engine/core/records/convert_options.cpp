#include "engine/core/records/convert_options.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism {

void ConvertOptions::check() const {
    if (std::ranges::count(chunks, 0U) != 0)
        throw Error(Status::InvalidArgument, "Chunks of " + formatExtents(chunks) + " would hold no values");
    if (!level) return;
    const Compression codec = *chosenCompression();
    const std::string_view name = kCompressionNames.at(static_cast<std::size_t>(codec));
    if (codec != Compression::Gzip && codec != Compression::Zstd)
        throw Error(Status::InvalidArgument,
                    fmt::format("Only gzip and zstd have levels, and the compression is {}", name));
    const std::int64_t highest = codec == Compression::Gzip ? 9 : 22;
    if (*level < 1 || *level > highest)
        throw Error(Status::InvalidArgument,
                    fmt::format("The level of {} is from 1 to {}, not {}", name, highest, *level));
}

std::optional<Compression> ConvertOptions::chosenCompression() const {
    return !compression && level ? Compression::Gzip : compression;
}

DType ConvertOptions::targetType(DType source) const {
    if (to || !part) return to.value_or(source);
    const DType real = partType(source);
    if (part == ComplexPart::Real || part == ComplexPart::Imag) return real;
    return fitsFloat32(real) ? DType::Float32 : DType::Float64;
}

Axes ConvertOptions::order(std::size_t rank) const {
    if (permutation.empty()) return allAxes(rank);
    if (permutation.size() == rank) return resolveAxes(permutation, rank);
    throw Error(Status::InvalidArgument, fmt::format("The permutation {} must list each of the {} axes once",
                                                     fmt::join(permutation, ","), rank));
}

} // namespace h5prism

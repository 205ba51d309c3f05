#pragma once

// Pictures of volumes, on the CPU or a GPU. `source` is the array that the cut's source names.

#include "engine/core/records/volume.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

inline constexpr std::uint64_t kMostVolumePixels = 1 << 24;

/// Reads the volume, and keeps it for the frames that follow. What cannot be read is listed as holes,
/// which only the next survey tries again.
[[nodiscard]] VolumeSurvey surveyVolume(const stream::Array& source, const Cut& cut, Rendering rendering,
                                        const Job& job = {});

/// The Sum or Max of a ray through a hole is NaN, and has a depth.
/// Throws LimitExceeded past kMostVolumePixels.
[[nodiscard]] VolumeFrame renderVolume(const stream::Array& source, const VolumeQuery& query,
                                       const Job& job = {});

} // namespace h5prism::datasets

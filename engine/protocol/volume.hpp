#pragma once

#include "engine/core/records/volume.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// Brings a volume into memory for the frames that follow, and describes its values.
struct VolumeSurveyRequest {
    static constexpr std::string_view kName = "volume survey";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = VolumeSurvey;

    Cut cut;
    Rendering rendering = Rendering::Sum;
};

/// One picture of a volume.
struct VolumeFrameRequest {
    static constexpr std::string_view kName = "volume frame";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = VolumeFrame;

    VolumeQuery query;
};

} // namespace h5prism::protocol

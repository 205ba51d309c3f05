#pragma once

#include "engine/core/records/browsing.hpp"
#include "engine/core/records/graduation.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// The coordinates of an axis that has a scale or bins.
struct GraduationRequest {
    static constexpr std::string_view kName = "graduation";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Graduation;

    AxisInfo axis;
};

} // namespace h5prism::protocol

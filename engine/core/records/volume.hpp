#pragma once

// What the Volume view asks for and gets.

#include "engine/core/records/picture.hpp"
#include "engine/core/records/spacing.hpp"

#include <array>

namespace h5prism {

/// What a pixel shows of the elements on its ray.
enum class Rendering : std::uint8_t { Sum, Max, Shaded };

/// What is known of a volume once it is in memory.
struct VolumeSurvey {
    /// The finite extremes, and then elements from all over. It is empty if no element is finite.
    std::vector<double> sample;
    /// The elements in a cell along each axis. These are 1 unless the volume is too large for the memory.
    Extents step;
    /// Some elements are missing or NaN.
    bool hasGaps = false;
    std::vector<Hole> holes;
    std::vector<std::string> notes;
};

/// One number for each of a cut's three axes. Positions count from the middle of the cut.
using Vector3 = std::array<double, 3>;

/// Parallel rays, one through the middle of each pixel.
struct Camera {
    /// A point behind the picture's top left corner.
    Vector3 corner{};
    /// These three have the length 1.
    Vector3 right{};
    Vector3 down{};
    Vector3 forward{};
    double pixel = 1; ///< The side of a pixel.
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    bool operator==(const Camera&) const = default;
};

/// How values look in a shaded picture. The bounds rise, and split all values into one class more than there
/// are bounds.
struct Transfer {
    std::vector<double> bounds;
    std::vector<std::uint32_t> colours; ///< 0xAARRGGBB for each class.
    /// For each class: a path of length 1 lets exp(-density) of the light through.
    std::vector<double> densities;

    bool operator==(const Transfer&) const = default;
};

struct VolumeQuery {
    /// It has three axes. The part of each value is taken first, and NaN is left out.
    Cut cut;
    Rendering rendering = Rendering::Sum;
    /// Of the source's whole axes, in the order of the cut's.
    std::array<Spacing, 3> spacings{};
    Camera camera{};
    /// Elements are merged into cells of about this side, which makes the picture quicker.
    double grain = 0;
    /// Only for Shaded.
    Transfer transfer{};

    bool operator==(const VolumeQuery&) const = default;
};

/// The pixels of a camera, in rows from the top.
struct VolumeFrame {
    /// For Sum and Max. A ray that meets no value gives NaN.
    std::vector<double> values;
    /// For Shaded: 0xAARRGGBB, with the colours multiplied by the alpha.
    std::vector<std::uint32_t> colours;
    /// How far along its ray lies the element that shows most in a pixel, or NaN.
    std::vector<float> depths;
    Device device{};
};

} // namespace h5prism

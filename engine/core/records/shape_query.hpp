#pragma once

// What the image tools ask for and get.

#include "engine/core/records/picture.hpp"
#include "engine/core/records/spacing.hpp"

#include <array>

namespace h5prism {

enum class ShapeKind : std::uint8_t { Line, Radial, Box, Ellipse };

/// Something drawn on an image. Its points are indices along X and Y, and may lie between elements.
struct ImageShape {
    static constexpr double kMostWidth = 999;

    ShapeKind kind = ShapeKind::Line;
    /// A line's ends, a circle's centre and a point on its rim, or the elements in opposite corners of a box.
    /// An ellipse fills such a box.
    std::array<double, 2> from{};
    std::array<double, 2> to{};
    /// How many parallel lines a line's profile is the mean of.
    double width = 1;

    [[nodiscard]] bool isRegion() const { return kind == ShapeKind::Box || kind == ShapeKind::Ellipse; }

    bool operator==(const ImageShape&) const = default;
};

/// Along X and Y: the positions in which a shape's distances are measured.
using ImageSpacings = std::array<Spacing, 2>;

/// How far the shape's two points are apart.
[[nodiscard]] double lengthOf(const ImageShape& shape, const ImageSpacings& spacings);
/// From one of a line's parallels to the next, in positions. It is as long as one element, and at a right
/// angle to the line.
[[nodiscard]] std::array<double, 2> sidestepOf(const ImageShape& line, const ImageSpacings& spacings);

struct ShapeQuery {
    /// It has the two axes of the image. For a region it may have a third, which is the stack's.
    Cut cut;
    /// The source's axes that are X and Y.
    std::array<std::size_t, 2> axes{};
    ImageSpacings spacings{};
    ImageShape shape{};

    bool operator==(const ShapeQuery&) const = default;
};

/// The statistics of the values in a region. All but the counts and the area are NaN if there is no value.
struct ShapeStatistics {
    double count = 0;
    double leftOut = 0; ///< Elements that are missing or NaN.
    double area = 0;    ///< The area of the elements that are counted.
    double sum = 0;
    double mean = 0;
    double deviation = 0; ///< The population's standard deviation.
    double least = 0;
    double greatest = 0;
};

struct ShapeValues {
    /// One for each point of a line, each ring, or each index of the stack; NaN where no value is left.
    std::vector<double> means;
    /// The distance from one point or ring to the next.
    double step = 1;
    /// This is filled in only for a region in a cut with no stack.
    ShapeStatistics statistics{};
    /// Why some or all means are not known. It is empty if nothing went wrong.
    std::string problem{};
};

/// The words of an export that only the window knows.
struct ShapeLabels {
    std::string distanceUnit;
};

} // namespace h5prism

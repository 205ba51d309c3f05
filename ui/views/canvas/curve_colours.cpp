#include "ui/views/canvas/curve_colours.hpp"

#include "ui/theme/theme.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace h5prism::ui {
namespace {

/// How different two colours look. Green counts most, because the eye tells greens apart best.
double unlikeness(const QColor& a, const QColor& b) {
    return std::hypot(1.6 * (a.red() - b.red()), 2.0 * (a.green() - b.green()), 1.5 * (a.blue() - b.blue()));
}

/// Among the colours that stand out from the background, finds the one least like any that is taken.
QColor leastLike(const QList<QColor>& taken) {
    constexpr int kLeastContrast = 105;
    constexpr float kMostChroma = 0.7F; // More would glare.
    constexpr int kLevelStep = 34;
    QColor best;
    double bestDistance = -1;
    for (int i = 0; i < 8 * 8 * 8; ++i) {
        const QColor candidate(10 + i % 8 * kLevelStep, 10 + i / 8 % 8 * kLevelStep,
                               10 + i / 64 * kLevelStep);
        if (std::abs(qGray(candidate.rgb()) - qGray(colours().surface.rgb())) < kLeastContrast) continue;
        if (candidate.valueF() * candidate.saturationF() > kMostChroma) continue;
        double distance = HUGE_VAL;
        for (const QColor& other : taken) distance = std::min(distance, unlikeness(candidate, other));
        if (distance > bestDistance) best = candidate;
        bestDistance = std::max(bestDistance, distance);
    }
    return best;
}

} // namespace

QColor curveColour(std::size_t index) {
    static std::array<QList<QColor>, 2> ofTheme;
    QList<QColor>& taken = ofTheme.at(colours().dark ? 1 : 0);
    if (taken.isEmpty()) taken = colours().series;
    while (taken.size() <= static_cast<qsizetype>(index)) taken.append(leastLike(taken));
    return taken.at(static_cast<qsizetype>(index));
}

} // namespace h5prism::ui

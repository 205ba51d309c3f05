#pragma once

#include "ui/views/canvas/figure_look.hpp"

#include <QSize>

#include <vector>

namespace h5prism::ui {

constexpr double kMillimetresPerInch = 25.4;

/// The user's text for an automatic one. Once the automatic text changes, as with a unit, it no longer
/// applies.
struct Relabel {
    TextKind kind = TextKind::Title;
    QString automatic{};
    QString text{};

    bool operator==(const Relabel&) const = default;
};

struct FigureSettings {
    struct Limits {
        double least;
        double most;
    };
    static constexpr Limits kSides{10, 5000};
    static constexpr Limits kResolutions{30, 2400};
    static constexpr Limits kTextSizes{4, 72};

    /// In millimetres.
    double width = 160;
    double height = 120;
    double resolution = 300; ///< Pixels to the inch.
    double textSize = 9;     ///< In points.
    bool activePaneOnly = false;
    std::vector<Relabel> labels{};
    /// The paths of the datasets that the labels were written for.
    QString labelled{};

    [[nodiscard]] QSize pixels() const {
        return (QSizeF(width, height) * (resolution / kMillimetresPerInch)).toSize();
    }
    bool operator==(const FigureSettings&) const = default;
};

} // namespace h5prism::ui

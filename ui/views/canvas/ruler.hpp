#pragma once

#include "engine/core/calendar.hpp"
#include "engine/core/records/graduation.hpp"

#include <QString>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace h5prism::ui {

struct Interval {
    double low = 0;
    double high = 1;

    [[nodiscard]] double span() const { return high - low; }
    [[nodiscard]] double at(double share) const { return low + share * span(); }
    [[nodiscard]] double shareOf(double position) const { return (position - low) / span(); }
    bool operator==(const Interval&) const = default;
};

/// Decibel is of an amplitude, 20 log10 |x|; PowerDecibel is of a power, 10 log10 |x|.
enum class Scale { Linear, Log, SymmetricLog, Decibel, PowerDecibel };

/// Turns values into positions, which are evenly spaced on the screen.
struct Warp {
    Scale scale = Scale::Linear;
    double knee = 1; ///< Where a symmetric logarithm turns linear.

    [[nodiscard]] bool isDecibel() const { return scale == Scale::Decibel || scale == Scale::PowerDecibel; }
    /// "dB of amplitude" or "dB of power".
    [[nodiscard]] QString decibelName() const {
        return scale == Scale::Decibel ? "dB of amplitude" : "dB of power";
    }
    /// Minus infinity for what a logarithm cannot show.
    [[nodiscard]] double position(double value) const;
    [[nodiscard]] double value(double position) const;
};

struct Tick {
    double position;
    QString label;
};

/// One axis of a plot: the indices along an axis of an array, or else values.
struct Ruler {
    QString name{};
    QString units{};
    std::optional<std::size_t> axis{};
    std::uint64_t extent = 0;
    std::shared_ptr<const Graduation> graduation{};
    /// Positions follow the graduation, not the indices.
    bool trueToScale = false;
    Warp warp{};
    /// Set if the coordinates, or without an axis the values, are dates.
    std::optional<TimeUnits> time{};
    /// `name` is the file's, so the title must say when the ruler shows mere indices.
    bool namesCoordinate = false;
    /// Larger coordinates lie lower, as with pressure.
    bool positiveDown = false;
    /// The user turned it round.
    bool flipped = false;
    /// For a linear ruler of values: what its positions count from.
    long double valueOrigin = 0;

    [[nodiscard]] QString title() const;
    /// " − 1700000000": what the title says is taken off the ticks. Mostly empty.
    [[nodiscard]] QString shiftText() const;
    /// Whether positions grow leftwards or, on a vertical ruler, downwards.
    [[nodiscard]] bool isReversed(bool vertical) const;
    /// Whether the ticks are coordinates. Those that rise and fall can be shown only true to scale.
    [[nodiscard]] bool isGraduated() const;
    /// Whether a curve along it turns back, so that a position may belong to several indices.
    [[nodiscard]] bool turnsBack() const { return isGraduated() && !graduation->isOrdered(); }
    /// What the ticks count at an index: a coordinate less the origin that the title gives, or the index.
    [[nodiscard]] double coordinate(double index) const;
    /// With every digit and the unit: "850 hPa", "2023-01-05", "100 to 101 ms". Empty if it is not known.
    [[nodiscard]] QString coordinateText(std::uint64_t index) const;
    /// The same after the name, with the cell's bounds and the uncertainty.
    [[nodiscard]] QString readout(std::uint64_t index) const;
    [[nodiscard]] double positionOf(double index) const;
    [[nodiscard]] double indexAt(double position) const;
    [[nodiscard]] std::uint64_t nearestIndex(double position) const;
    /// Whether equal steps in index are equal steps in position.
    [[nodiscard]] bool isEven() const;
    /// The positions of `count` elements from `first`, each with its full width.
    [[nodiscard]] Interval cover(std::uint64_t first, std::uint64_t count) const;
    /// The positions at which a histogram's bin starts and ends.
    [[nodiscard]] Interval bin(std::uint64_t index) const;
    /// Round numbers, at most about `most` of them.
    [[nodiscard]] std::vector<Tick> ticks(Interval visible, double most) const;

private:
    /// What is taken off the coordinates, so that the rest keeps every digit.
    [[nodiscard]] long double origin() const;
    [[nodiscard]] double interpolated(double index) const;
    [[nodiscard]] double indexOf(double coordinate) const;
    [[nodiscard]] Interval coverTurns(std::uint64_t first, std::uint64_t count) const;
    [[nodiscard]] QString offsetText(double offset) const;
    [[nodiscard]] QString withUnits(const QString& text) const;
};

/// At most `digits` significant ones: "0.25", "1.5e9".
[[nodiscard]] QString numberText(double value, int digits = 6);

} // namespace h5prism::ui

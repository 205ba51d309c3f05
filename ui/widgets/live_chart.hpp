#pragma once

#include <QWidget>

#include <functional>
#include <vector>

namespace h5prism::ui {

/// The last minute of a few quantities of one unit, under a title and a key that has their newest values.
class LiveChart : public QWidget {
public:
    static constexpr double kSecondsShown = 60;

    /// `textOf` words a value with its unit.
    LiveChart(const QString& title, std::function<QString(double)> textOf);

    /// Adds a point to each of the curves that are named. The scale ends at `top`, or with 0 above the
    /// largest value in sight.
    void add(double seconds, const std::vector<std::pair<QString, double>>& values, double top = 0);
    /// So that no line is drawn through a time in which nothing was measured.
    void clear();

private:
    class Curves;

    std::function<QString(double)> textOf_;
    Curves* curves_;
};

} // namespace h5prism::ui

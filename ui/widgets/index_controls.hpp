#pragma once

// Qt's own spin box and slider count in 32 bits.

#include <QAbstractSpinBox>

#include <cstdint>
#include <functional>

namespace h5prism::ui {

/// A place on an axis. A negative one that is typed counts from the end.
class IndexBox : public QAbstractSpinBox {
public:
    /// An element runs from 0 to below the extent. The end of a range is left out, so it runs from 1 to the
    /// extent.
    enum Kind { Element, End };

    IndexBox(Kind kind, std::function<void(std::uint64_t)> onEdit);
    void set(std::uint64_t value, std::uint64_t extent);
    void stepBy(int steps) override;

protected:
    [[nodiscard]] StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }

private:
    /// `from + steps`, kept within the axis.
    [[nodiscard]] std::uint64_t stepped(std::uint64_t from, std::int64_t steps) const;

    Kind kind_;
    std::function<void(std::uint64_t)> onEdit_;
    std::uint64_t value_ = 0;
    std::uint64_t extent_ = 0;
};

/// One handle for an index, or two for the ends of a range.
class IndexSlider : public QWidget {
public:
    explicit IndexSlider(std::function<void(std::uint64_t first, std::uint64_t last)> onEdit);
    void set(std::uint64_t first, std::uint64_t last, std::uint64_t extent, bool range);
    [[nodiscard]] std::uint64_t extent() const { return extent_; }
    /// The place of the handle that the keys move.
    [[nodiscard]] std::uint64_t handle() const { return holdingFirst_ ? first_ : last_; }
    void moveHandle(std::uint64_t to);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    [[nodiscard]] double xOf(std::uint64_t index) const;
    void stepHandle(std::int64_t steps);

    std::function<void(std::uint64_t, std::uint64_t)> onEdit_;
    std::uint64_t first_ = 0;
    std::uint64_t last_ = 0;
    std::uint64_t extent_ = 0;
    bool range_ = false;
    bool holdingFirst_ = false;
    int wheelRest_ = 0;
};

/// `index + steps`, kept within [0, extent).
[[nodiscard]] std::uint64_t stepIndex(std::uint64_t index, std::int64_t steps, std::uint64_t extent);

} // namespace h5prism::ui

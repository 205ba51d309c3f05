#pragma once

#include "ui/widgets/controls.hpp"

#include <QWidget>

namespace h5prism::ui {

/// One line of plain text at each end, which never changes the layout, and a hairline of progress.
class StatusLine : public QWidget {
public:
    explicit StatusLine(const QString& name);

    void setLeft(const QString& text, Tone tone = Tone::Normal);
    void setRight(const QString& text, Tone tone = Tone::Muted);
    /// From 0 to 1; 0 shows none.
    void setProgress(double share);
    [[nodiscard]] const QString& left() const { return left_.text; }
    [[nodiscard]] const QString& right() const { return right_.text; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Entry {
        QString text;
        Tone tone = Tone::Normal;
    };

    void set(Entry& entry, Entry wanted);

    Entry left_;
    Entry right_;
    double progress_ = 0;
};

} // namespace h5prism::ui

#pragma once

#include "engine/core/log.hpp"
#include "engine/core/status.hpp"

#include <QAbstractTableModel>
#include <QTime>

#include <deque>

namespace h5prism::ui {

/// The newest messages of the window and the engine.
class LogModel : public QAbstractTableModel {
public:
    struct Line {
        QTime time;
        LogLevel level;
        Status status;
        QString message;
    };
    enum Column { TimeColumn, LevelColumn, StatusColumn, MessageColumn, ColumnCount };

    void add(LogLevel level, std::string_view message, Status status = Status::Ok);
    void clear();
    [[nodiscard]] const std::deque<Line>& lines() const { return lines_; }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    std::deque<Line> lines_;
};

} // namespace h5prism::ui

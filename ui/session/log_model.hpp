#pragma once

#include "engine/core/log.hpp"
#include "engine/core/status.hpp"

#include <QAbstractTableModel>
#include <QTime>

#include <deque>
#include <set>
#include <string>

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
    /// Adds a message only once until `forgetRepeats`. It is for problems that each new page or frame meets
    /// again.
    void addOnce(LogLevel level, const std::string& message, Status status);
    void forgetRepeats() { added_.clear(); }
    void clear();
    [[nodiscard]] const std::deque<Line>& lines() const { return lines_; }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    std::deque<Line> lines_;
    std::set<std::string> added_;
};

/// Writes beside `path` and renames. The log says how it went.
void writeFile(const QString& path, const QByteArray& bytes, LogModel& log);

} // namespace h5prism::ui

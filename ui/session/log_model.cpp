#include "ui/session/log_model.hpp"

#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/safe_file.hpp"
#include "ui/widgets/text.hpp"

namespace h5prism::ui {
namespace {

constexpr std::size_t kMostLines = 2000;
constexpr std::size_t kLongestMessage = 20'000;

QColor levelColour(LogLevel level) {
    if (level == LogLevel::Error) return colours().error;
    return level == LogLevel::Warning ? colours().warning : colours().muted;
}

} // namespace

void LogModel::add(LogLevel level, std::string_view message, Status status) {
    if (lines_.size() == kMostLines) {
        beginRemoveRows({}, 0, 0);
        lines_.pop_front();
        endRemoveRows();
    }
    beginInsertRows({}, rowCount({}), rowCount({}));
    lines_.push_back(
        {QTime::currentTime(), level, status, oneLine(withoutSecrets(message), kLongestMessage)});
    endInsertRows();
}

void LogModel::addOnce(LogLevel level, const std::string& message, Status status) {
    constexpr std::size_t kMostAtOnce = 20; // Each chunk of a damaged dataset has a message of its own.
    if (added_.size() < kMostAtOnce && added_.insert(message).second) add(level, message, status);
}

void LogModel::clear() {
    forgetRepeats();
    beginResetModel();
    lines_.clear();
    endResetModel();
}

int LogModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(lines_.size());
}

int LogModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QVariant LogModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Line& line = lines_[static_cast<std::size_t>(index.row())];
    if (role == Qt::ToolTipRole) return plainTip(line.message);
    if (role == Qt::ForegroundRole && index.column() != MessageColumn)
        return index.column() == TimeColumn ? colours().muted : levelColour(line.level);
    if (role != Qt::DisplayRole) return {};
    switch (index.column()) {
    case TimeColumn: return line.time.toString("HH:mm:ss");
    case LevelColumn: return toText(logLevelName(line.level));
    case StatusColumn: return line.status == Status::Ok ? QString() : toText(statusName(line.status));
    default: return line.message;
    }
}

void writeFile(const QString& path, const QByteArray& bytes, LogModel& log) try {
    writeSafely(path.toStdString(), bytes);
    log.add(LogLevel::Info, "Wrote '" + path.toStdString() + "'");
} catch (const Error& error) {
    log.add(LogLevel::Error, error.what(), error.status());
}

} // namespace h5prism::ui

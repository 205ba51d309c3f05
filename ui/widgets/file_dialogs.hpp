#pragma once

// These never block: the window goes on drawing, and the callback comes when the user accepts.

#include <QStringList>

#include <functional>

class QWidget;

namespace h5prism::ui {

class LogModel;

void askForFilesToOpen(QWidget* parent, const QString& folder,
                       std::function<void(const QStringList&)> onChosen);

/// Filters read "CSV (*.csv)"; the chosen one gives the suffix to a name that has none.
/// With `replaces`, choosing a file that exists must be confirmed.
void askWhereToSave(QWidget* parent, const QString& title, const QString& proposal,
                    const QStringList& filters, bool replaces, std::function<void(const QString&)> onChosen);

/// Writes beside `path` and renames. The log says how it went.
void writeFile(const QString& path, const QByteArray& bytes, LogModel& log);

} // namespace h5prism::ui

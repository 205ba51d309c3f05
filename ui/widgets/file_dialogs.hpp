#pragma once

// These never block: the window goes on drawing, and the callback comes when the user accepts.

#include <QStringList>

#include <functional>

class QWidget;

namespace h5prism::ui {

void askForFilesToOpen(QWidget* parent, const QString& folder,
                       std::function<void(const QStringList&)> onChosen);
void askForBinaryFile(QWidget* parent, const QString& folder, std::function<void(const QString&)> onChosen);

void askForFolder(QWidget* parent, const QString& title, const QString& start,
                  std::function<void(const QString&)> onChosen);

/// A name that is safe to propose for a file.
[[nodiscard]] QString fileStem(const QString& name);

/// Filters read "CSV (*.csv)"; the chosen one gives the suffix to a name that has none.
/// With `replaces`, choosing a file that exists must be confirmed.
void askWhereToSave(QWidget* parent, const QString& title, const QString& proposal,
                    const QStringList& filters, bool replaces, std::function<void(const QString&)> onChosen);

} // namespace h5prism::ui

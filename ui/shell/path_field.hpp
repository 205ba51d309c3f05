#pragma once

#include "ui/shell/completion.hpp"

#include <QLineEdit>
#include <QPointer>

class QStandardItemModel;

namespace h5prism::ui {

class ListView;

/// A line for a source or an expression. It offers completions as the user types, and can underline a fault.
class PathField : public QLineEdit {
public:
    /// `context` gives the source that is shown. The list of completions opens under `anchor`.
    PathField(Session& session, TreeModel& tree, std::function<Source()> context, QWidget& anchor);

    /// Underlines these characters, or none if `begin` is negative.
    void markFault(qsizetype begin, qsizetype end);
    /// Whether the word at the cursor has completions, and so may just be unfinished.
    [[nodiscard]] bool isCompleting() const { return !offered_.empty(); }
    /// The signature and summary of the function whose arguments are being typed.
    [[nodiscard]] QString help() const { return completer_.helpFor(head()); }
    void stopCompleting();

protected:
    /// Tab takes the chosen completion or the first, and Enter only one that was chosen. Esc closes the list.
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    [[nodiscard]] QString head() const { return text().left(cursorPosition()); }
    [[nodiscard]] bool handleListKey(int key);
    void offer();
    void showList();
    void placeList();
    void take(int row);

    std::function<Source()> context_;
    QWidget& anchor_;
    Completer completer_;
    bool wantsCompletions_ = false;
    std::vector<Completion> offered_;
    QStandardItemModel* model_;
    QPointer<ListView> list_; ///< It belongs to the window, so that it can lie over the view.
    qsizetype faultBegin_ = -1;
    qsizetype faultEnd_ = -1;
};

} // namespace h5prism::ui

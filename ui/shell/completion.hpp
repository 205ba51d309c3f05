#pragma once

#include "engine/protocol/expression.hpp"
#include "ui/session/session.hpp"

#include <QIcon>

namespace h5prism::ui {

class TreeModel;

struct Completion {
    QString label;
    QString detail;
    QIcon glyph;
    /// The whole text up to the cursor, once this is taken.
    QString completed;
};

/// Finds what may follow in the path field: paths, open files, functions and named expressions. It never
/// waits, and knows a group's members through the tree.
class Completer : public QObject {
public:
    /// `onLearned` is called when a listing or the list of functions has arrived, which may add completions.
    Completer(Session& session, TreeModel& tree, std::function<void()> onLearned);

    /// `head` is the text up to the cursor, and `context` the source that is shown.
    [[nodiscard]] std::vector<Completion> complete(const QString& head, const Source& context);
    /// The signature and summary of the innermost call that is open at the end of `head`. May be empty.
    [[nodiscard]] QString helpFor(const QString& head) const;

private:
    [[nodiscard]] std::vector<Completion> completeSource(const QString& before, const QString& typed,
                                                         const Source& context, bool isInBraces);
    [[nodiscard]] std::vector<Completion> completeWord(const QString& head) const;
    void askForFunctions();

    Session& session_;
    TreeModel& tree_;
    std::function<void()> onLearned_;
    std::vector<protocol::FunctionHelp> functions_;
    Ticket asking_;
};

} // namespace h5prism::ui

#pragma once

#include "ui/session/session.hpp"

#include <QLineEdit>

namespace h5prism::ui {

/// An operand: typed (with a slice, or as an expression), dropped from the tree, or picked from its menu.
class SourceField : public QLineEdit {
    Q_OBJECT

public:
    explicit SourceField(Session& session);

    void setSource(const Source& source);
    void setSubject(const Subject& subject);
    /// The menu then starts with what `other` names, in each of the other open files.
    void offerCounterpartsOf(const SourceField& other) { counterpart_ = &other; }
    /// Null while the field is empty, wrong or still being looked up.
    [[nodiscard]] const Subject* subject() const { return subject_ ? &*subject_ : nullptr; }
    /// Why the text names nothing; empty otherwise.
    [[nodiscard]] const QString& problem() const { return problem_; }
    /// Compares the names, so it also works while either field is being looked up again.
    [[nodiscard]] bool namesSameAs(const SourceField& other) const {
        return source_ && other.source_ && source_->text() == other.source_->text();
    }
    [[nodiscard]] bool isLookingUp() const { return lookup_.pending(); }
    /// Looks up what was typed, as leaving the field does.
    void readText();

signals:
    void changed();

protected:
    /// Out of focus, a long text loses its middle, so that both the file and the dataset can be read.
    void paintEvent(QPaintEvent* event) override;
    /// Down opens the menu.
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void lookUp(const Source& source);
    void offerNeighbours();
    void showMenu(const Source& group, const Listing& members);
    void addCounterparts(QMenu& menu);
    void settle(std::optional<Subject> subject, const QString& problem);

    Session& session_;
    const SourceField* counterpart_ = nullptr;
    std::optional<Source> source_;
    std::optional<Subject> subject_;
    QString problem_;
    Ticket lookup_;
    Ticket neighbours_;
};

} // namespace h5prism::ui

#pragma once

#include "ui/session/session.hpp"
#include "ui/views/dimension_rows.hpp"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QLineEdit;

namespace h5prism::ui {

class Label;
class Panes;
class SourceField;

/// An expression that the Derive menu made, and how it is best seen.
struct Derived {
    std::string text;
    QString name;
    std::optional<ViewId> view{};
    StateEdit look{};
};

/// A row of the few choices behind an entry of the Derive menu. Whenever they are complete it makes their
/// expression, keeps it in the tree in place of the one before, and shows it. It closes when the user moves
/// on.
class DeriveBar : public QWidget {
public:
    /// Empty while a choice is still to be made. Throws Error for a wrong one.
    using Make = std::function<std::optional<Derived>()>;

    DeriveBar(Session& session, Panes& panes);

    /// Drops the fields. The `add` functions and then `run` follow.
    void begin(const QString& title);
    /// These add a field. `name` is its caption and its object name, and `hint` is its placeholder text.
    QLineEdit* addText(const QString& name, const QString& value, const QString& hint = {});
    QComboBox* addChoice(const QString& name, const QStringList& choices, int chosen = 0);
    SourceField* addSource(const QString& name, const QString& hint = {});
    /// Null if there is none.
    [[nodiscard]] QWidget* findField(const QString& name) const { return fields_->findChild<QWidget*>(name); }
    /// Does nothing if there is no such field.
    void showField(const QString& name, bool isShown);
    /// Shows the bar, and calls `make` whenever a field changes. `first` gets the keyboard focus.
    void run(Make make, QWidget* first = nullptr);
    /// Makes the expression again, as after a field was set by other means.
    void refresh();
    /// Keeps a request alive for as long as the present fields are shown.
    void await(Ticket ticket) { awaited_ = std::move(ticket); }
    [[nodiscard]] Session& session() const { return session_; }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void addField(const QString& name, QWidget* field);
    void adopt(const Derived& derived);
    void complain(const QString& problem);
    void end();
    [[nodiscard]] Source shownSource() const;

    Session& session_;
    Panes& panes_;
    QBoxLayout* line_;
    QWidget* fields_ = nullptr;
    Label* problem_;
    Make make_;
    Source expected_; ///< The pane is here unless the user has moved on.
    std::optional<NamedExpression> kept_;
    Ticket checking_;
    Ticket awaited_;
};

} // namespace h5prism::ui

#pragma once

#include "engine/protocol/expression.hpp"
#include "ui/session/session.hpp"
#include "ui/session/typed_expression.hpp"

#include <QWidget>

class QLineEdit;

namespace h5prism::ui {

class Label;
class PathField;

/// Stands under the path field while that holds an expression. It gives the expression's shape and cost or
/// what is wrong with it, and takes a name for it.
class ExpressionLine : public QWidget {
public:
    /// `context` gives the source that is shown.
    ExpressionLine(Session& session, PathField& field, std::function<Source()> context);

    /// Opens what was typed, or else puts the cursor at its fault.
    void submit();
    void askForName();

private:
    void check();
    void present(const TypedExpression& typed, const protocol::ExpressionOutline& outline);
    void showName();
    void takeName();

    Session& session_;
    PathField& field_;
    std::function<Source()> context_;
    Label* status_;
    QLineEdit* name_;
    bool isSubmitted_ = false;
    bool isNamed_ = false; ///< The name in its field is for the expression that is submitted.
    Ticket checking_;
};

} // namespace h5prism::ui

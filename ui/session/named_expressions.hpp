#pragma once

#include "engine/core/source.hpp"

#include <QObject>

#include <vector>

namespace h5prism::ui {

struct NamedExpression {
    QString name;
    Source source;

    bool operator==(const NamedExpression&) const = default;
};

/// The expressions that stand in the tree. No two have the same name, or the same text.
class NamedExpressions : public QObject {
    Q_OBJECT

public:
    [[nodiscard]] const std::vector<NamedExpression>& all() const { return all_; }
    /// Null if there is none.
    [[nodiscard]] const NamedExpression* named(const QString& name) const;
    /// Empty if it has none.
    [[nodiscard]] QString nameOf(const Source& source) const;

    /// Adds or renames an expression. The name is made fit for use in other expressions, and gets a number if
    /// another expression has it.
    void keep(const QString& name, const Source& source);
    void remove(const Source& source);

signals:
    void changed();

private:
    std::vector<NamedExpression> all_;
};

} // namespace h5prism::ui

// The part of TreeModel that keeps the folder Expressions.

#include "ui/tree/tree_node.hpp"

#include <algorithm>

namespace h5prism::ui {

void TreeModel::showExpressions() {
    const std::vector<NamedExpression>& named = session_.expressions().all();
    if (named.empty()) {
        if (expressions_) erase(*expressions_);
        return;
    }
    if (!expressions_) {
        expressions_ = &insert(*root_, results_ ? results_->row : root_->size(), {.kind = ObjectKind::Group},
                               {}, "Expressions");
    }
    for (int row = expressions_->size(); row-- > 0;) {
        const Node& node = *expressions_->opened.at(row);
        if (std::ranges::count(named, node.source, &NamedExpression::source) == 0) erase(node);
    }
    // New ones are always the last.
    for (int row = 0; const NamedExpression& each : named) {
        if (row == expressions_->size())
            outlineExpression(insert(*expressions_, row, {.kind = ObjectKind::Dataset}, each.source));
        Node& node = *expressions_->opened.at(row++);
        node.title = each.name;
        node.command = QString::fromStdString(each.source.path);
    }
    announce(*expressions_, 0, expressions_->size() - 1);
}

void TreeModel::outlineExpression(Node& node) {
    const auto onOutcome = [this, &node](const Outcome<protocol::ExpressionOutline>& outcome) {
        Entry& entry = expressions_->at(node.row) = {.kind = ObjectKind::Dataset, .detailed = true};
        if (!outcome || outcome.reply->problem) {
            entry.problem = outcome ? outcome.reply->problem->message : outcome.failure.message;
        } else {
            entry.shape = outcome.reply->extents;
            entry.type = dtypeName(outcome.reply->dtype);
        }
        announce(*expressions_, node.row, node.row);
    };
    node.ownDetails =
        session_.engine().send(protocol::ExpressionRequest{session_.withChoices(node.source)}, onOutcome);
}

} // namespace h5prism::ui

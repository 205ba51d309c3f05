#pragma once

// Only the files of TreeModel include this.

#include "engine/core/records/browsing.hpp"
#include "ui/tree/tree_model.hpp"

#include <map>

namespace h5prism::ui {

/// An object that has rows below it. An index points at the node that holds it, so a row costs no node until
/// it is opened. The entries of the root and of Results are named by their files. They and the expressions
/// are all opened.
struct TreeModel::Node {
    Node* parent = nullptr;
    int row = 0;
    Source source;
    std::vector<Entry> entries;
    std::map<int, std::unique_ptr<Node>> opened;
    bool asked = false;
    /// Details from before a reload stand in until the new ones come.
    bool reloaded = false;
    Ticket listing;
    std::map<int, Ticket> detailPages;
    std::map<int, Ticket> valuePages;
    Source valuesOf; ///< `source` with the choices under which the values were asked for.
    // Of a result, an expression or their folders.
    Ticket ownDetails;
    QString title;
    QString command;

    [[nodiscard]] int size() const { return static_cast<int>(entries.size()); }
    [[nodiscard]] Entry& at(int child) { return entries[static_cast<std::size_t>(child)]; }
    [[nodiscard]] bool listsFiles() const { return source.file.empty() && !source.isExpression(); }

    /// Gives each opened child the row that `newRow` says. Children for which that is -1 are removed and
    /// returned.
    std::vector<std::unique_ptr<Node>> renumber(const std::function<int(int)>& newRow) {
        std::vector<std::unique_ptr<Node>> gone;
        for (auto& [old, child] : std::exchange(opened, {})) {
            const int now = child->row = newRow(old);
            (now < 0 ? gone.emplace_back() : opened[now]) = std::move(child);
        }
        return gone;
    }
};

} // namespace h5prism::ui

#include "ui/shell/derivations.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/path_bar.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/tree/tree_panel.hpp"

#include <QStackedLayout>

namespace h5prism::ui {
namespace {

/// The element that the user picked: the table's current cell, or the mark.
std::optional<Coordinates> markedElement(ViewState state, bool isColumn) {
    if (state.view == ViewId::Table && state.rows == RowQuery()) {
        if (const auto rows = state.axisOf(Role::Y)) state.mark[*rows] = state.table.current.row;
        if (const auto columns = state.axisOf(Role::X); columns && !isColumn)
            state.mark[*columns] = state.table.current.column;
    }
    Coordinates at;
    for (const Dimension& each : state.dimensions) {
        const auto mark = state.mark.find(at.size());
        if (each.role != Role::Index && (mark == state.mark.end() || reduceOpOf(each.role))) return {};
        at.push_back(each.role == Role::Index ? each.index : mark->second);
    }
    // A pixel of Sums stands for a whole line of elements, so it marks no single one.
    return state.view == ViewId::Sums ? std::nullopt : std::optional(at);
}

std::optional<Starting> startingPoint(const Session& session, const View* view) {
    const Subject* subject = session.subject();
    if (subject == nullptr || view == nullptr) return {};
    const bool isColumn = !subject->dtype() && session.shown() && session.shown()->column;
    Starting from{isColumn ? *session.shown()->column : *subject};
    if (!from.subject.dtype() || !from.subject.hasValues()) return {};
    const bool isDrawn = view->id() == ViewId::Plot || view->id() == ViewId::Image;
    const std::optional<std::size_t> x = isDrawn ? view->state().axisOf(Role::X) : std::nullopt;
    from.across = x.value_or(std::max<std::size_t>(from.rank(), 1) - 1);
    from.marked = markedElement(view->state(), isColumn);
    if (from.marked && from.marked->size() != from.rank()) from.marked.reset();
    return from;
}

} // namespace

Menu MainWindow::deriveMenu() {
    const auto starting = [this] { return startingPoint(*session_, viewArea_->current()); };
    const auto shown = [this] { return navigator().place() ? navigator().place()->shown() : Source(); };
    const auto write = [this] {
        pages_->setCurrentIndex(1);
        pathBar_->startExpression();
    };
    Menu menu{"Derive",
              {{"Write an expression…", QKeySequence("Ctrl+Shift+F"), write, Icon::Expression}, {}}};
    for (const Derivation& each : kDerivations) {
        if (each.text == nullptr) {
            menu.actions.emplace_back();
            continue;
        }
        const auto start = [=, this] {
            Starting from = *starting();
            from.selected = treePanel_->selectedSources();
            each.start(*deriveBar_, from);
        };
        const auto fits = [=] { return starting() && starting()->rank() >= each.leastRank; };
        menu.actions.push_back({each.text, QKeySequence(each.key), start, {}, fits});
    }
    menu.actions.insert(
        menu.actions.end(),
        {Action{},
         Action{.text = "Name this expression…",
                .run = [this] { pathBar_->askForName(); },
                .enabled = [=] { return shown().isExpression(); }},
         Action{.text = "Remove this expression from the tree",
                .run = [=, this] { session_->expressions().remove(shown()); },
                .enabled = [=, this] { return !session_->expressions().nameOf(shown()).isEmpty(); }}});
    return menu;
}

void MainWindow::openAsBinary(const std::string& file) {
    const std::string name = absoluteName(file);
    if (std::ranges::count(session_->files(), name) > 0) closeFile(name);
    pages_->setCurrentIndex(1);
    readAsBinary(*deriveBar_, name);
}

} // namespace h5prism::ui

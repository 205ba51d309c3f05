#include "ui/shell/workspace.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Any brace may open a source: in an expression, in one within it, and in a table's filter.
void addRemoteFilesInBraces(std::set<std::string>& files, std::string_view text) {
    for (std::size_t brace = text.find('{'); brace != std::string_view::npos;
         brace = text.find('{', brace + 1)) {
        const std::string_view name = text.substr(brace + 1, text.find_first_of("{}", brace + 1) - brace - 1);
        if (isRemote(name)) files.emplace(name.substr(0, endOfFileName(name)));
    }
}

std::set<std::string> remoteFilesOf(const Source& source) {
    std::set<std::string> files;
    if (isRemote(source.file)) files.insert(source.file);
    addRemoteFilesInBraces(files, source.path);
    return files;
}

std::set<std::string> remoteFilesOf(const NamedExpression& named) { return remoteFilesOf(named.source); }

std::set<std::string> remoteFilesOf(PaneState pane) {
    std::set<std::string> files;
    for (const Source* source : pane.sources()) files.merge(remoteFilesOf(*source));
    if (pane.view) {
        // These become a part of the source's text.
        addRemoteFilesInBraces(files, pane.view->rows.filter);
        addRemoteFilesInBraces(files, pane.view->rows.sortColumn);
    }
    return files;
}

} // namespace

std::set<std::string> Workspace::remoteFiles() const {
    std::set<std::string> found;
    for (const Source& each : files) found.merge(remoteFilesOf(each));
    for (const NamedExpression& each : expressions) found.merge(remoteFilesOf(each));
    for (const PaneState& each : panes) found.merge(remoteFilesOf(each));
    return found;
}

Workspace Workspace::localPart() const {
    Workspace local = *this;
    const auto readsRemote = [](const auto& each) { return !remoteFilesOf(each).empty(); };
    std::erase_if(local.files, readsRemote);
    std::erase_if(local.expressions, readsRemote);
    if (std::erase_if(local.panes, readsRemote) > 0) local.activePane = 0;
    return local;
}

Source Place::shown() const {
    return minus ? Source{{}, '=' + asOperand(source) + " - " + asOperand(*minus)} : source;
}

bool Place::involves(const std::string& file) const { return namesFile(shown(), file); }

std::vector<Source*> PaneState::sources() {
    std::vector<Source*> all{&place.source};
    if (place.minus) all.push_back(&*place.minus);
    if (!view) return all;
    if (view->plot.against) all.push_back(&*view->plot.against);
    for (Source& other : view->plot.others) all.push_back(&other);
    return all;
}

std::vector<QRect> arrangePanes(QSize room, std::size_t count, Arrangement arrangement, int gap) {
    const auto panes = static_cast<int>(count);
    const auto rowsFor = [panes](int columns) { return (panes + columns - 1) / columns; };
    // Automatic leaves room for the largest square picture in each pane.
    const auto squareSide = [&](int columns) {
        const QSize surround(140, 95); // About what rulers, a colour bar and a title take.
        return std::min(room.width() / columns - surround.width(),
                        room.height() / rowsFor(columns) - surround.height());
    };
    int columns = arrangement == Arrangement::Column ? 1 : panes;
    if (arrangement == Arrangement::Automatic)
        columns = std::ranges::max({panes, std::min(panes, 2), 1}, {}, squareSide);

    std::vector<QRect> places;
    const int height = (room.height() + gap) / rowsFor(columns);
    for (int i = 0; i < panes; ++i) {
        const int row = i / columns;
        const int width = (room.width() + gap) / std::min(columns, panes - row * columns);
        places.emplace_back(i % columns * width, row * height, width - gap, height - gap);
    }
    return places;
}

} // namespace h5prism::ui

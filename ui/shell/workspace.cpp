#include "ui/shell/workspace.hpp"

#include "engine/core/expression_text.hpp"
#include "ui/session/expression_sources.hpp"

#include <algorithm>

namespace h5prism::ui {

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

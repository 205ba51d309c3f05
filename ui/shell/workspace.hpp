#pragma once

// What the window shows, as plain data. This is what is saved, reopened and given to a colleague.

#include "ui/session/named_expressions.hpp"
#include "ui/shell/figure_settings.hpp"
#include "ui/views/links.hpp"

#include <QRect>

#include <set>

namespace h5prism::ui {

constexpr std::size_t kMostPanes = 4;

/// What a pane shows: a source, or the difference of two.
struct Place {
    Source source;
    std::optional<Source> minus{};

    /// `source`, or the expression of the difference.
    [[nodiscard]] Source shown() const;
    [[nodiscard]] bool involves(const std::string& file) const;
    bool operator==(const Place&) const = default;
};

enum class Arrangement { Automatic, Row, Column };

struct PaneState {
    Place place;
    /// Empty where a notice stands in place of a view.
    std::optional<ViewState> view{};

    /// Every source that the pane reads.
    [[nodiscard]] std::vector<Source*> sources();
};

struct Workspace {
    std::vector<Source> files{};
    std::vector<NamedExpression> expressions{};
    bool raw = false;
    std::vector<PaneState> panes{};
    std::uint64_t activePane = 0;
    Arrangement arrangement = Arrangement::Automatic;
    Links links{};
    FigureSettings figure{};

    /// Every file on a host or a server that showing it could read.
    [[nodiscard]] std::set<std::string> remoteFiles() const;
    /// Without the files, expressions and panes that read any of those.
    [[nodiscard]] Workspace localPart() const;
};

/// The places of `count` panes in `room`, row by row and `gap` apart.
[[nodiscard]] std::vector<QRect> arrangePanes(QSize room, std::size_t count, Arrangement arrangement,
                                              int gap);

} // namespace h5prism::ui

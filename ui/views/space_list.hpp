#pragma once

#include "engine/core/records/tree_reports.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/rows_list.hpp"

namespace h5prism::ui {

/// A group's members by the space that they take, the largest first.
class SpaceList : public QWidget {
public:
    explicit SpaceList(Session& session);

    /// Does nothing if that is what it shows already.
    void measure(const Subject& group);
    void stop();

private:
    void present(SpaceReport report);
    [[nodiscard]] RowsList::Cell cellAt(int row, int place) const;

    Session& session_;
    Label* summary_ = new Label;
    RowsList* list_;
    std::optional<Subject> group_;
    SpaceReport report_;
    Ticket measuring_;
};

} // namespace h5prism::ui

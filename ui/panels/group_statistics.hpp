#pragma once

#include "engine/protocol/measure.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/rows_list.hpp"

namespace h5prism::ui {

/// The Statistics panel's content while a group is selected: a row for each dataset below it. Those that hold
/// NaN or infinity come first.
class GroupStatistics : public QWidget {
public:
    explicit GroupStatistics(Session& session);

    /// The rows of the last group are kept, so that the user can visit a dataset and come back.
    void describe(const Subject& group);
    [[nodiscard]] const std::optional<protocol::StatsRequest>& request() const { return request_; }

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void ask();
    void tell(const QString& title, const QString& hint = {});
    void present(protocol::StatsReply reply);
    [[nodiscard]] RowsList::Cell cellAt(int row, int place) const;

    Session& session_;
    Facts* summary_ = new Facts;
    Label* notes_ = new Label({}, Tone::Muted);
    Notice* notice_ = new Notice;
    RowsList* list_;
    std::optional<protocol::StatsRequest> request_;
    FileVersion version_;
    std::vector<DatasetStatistics> rows_;
    Ticket ticket_;
};

} // namespace h5prism::ui

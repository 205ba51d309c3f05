#pragma once

#include "engine/core/records/tree_reports.hpp"
#include "ui/widgets/rows_list.hpp"

namespace h5prism::ui {

/// What converting a group did to each dataset, the worst loss first.
class TreeLossList : public RowsList {
public:
    /// `show` gets a dataset of the source, and its element with the largest error.
    explicit TreeLossList(const std::function<void(const Source&, const std::optional<Coordinates>&)>& show);

    void present(const Source& source, const TreeConversion& conversion);

private:
    [[nodiscard]] Cell cellAt(int row, int place) const;

    Source source_;
    std::vector<DatasetConversion> rows_;
};

} // namespace h5prism::ui

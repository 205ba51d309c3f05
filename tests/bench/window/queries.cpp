#include "tests/bench/window/trial.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/views/table_grid.hpp"

#include <QLineEdit>
#include <QTest>
#include <QToolButton>

#include <fmt/format.h>

namespace h5prism::bench {
namespace {

/// The arguments are a folder, a file in it, and either "filter" and a condition or "sort" and a column's
/// number. It also prints how many rows there are and the index of the first, for the caller to check.
const Scenario kQuery("query", [](Trial& trial) {
    const std::vector<std::string>& words = trial.arguments();
    ui::MainWindow& window = trial.window();
    window.viewArea().prefer(ui::ViewId::Table);
    window.open({{trial.file(words.at(1)), "/events"}});
    trial.settle();
    auto& grid = *window.findChild<ui::TableGrid*>();
    if (words.at(2) == "filter") {
        auto* field = window.findChild<QLineEdit*>("Filter rows");
        field->setText(QString::fromStdString(words.at(3)));
        trial.time("seconds", [&] { QTest::keyClick(field, Qt::Key_Return); });
    } else {
        grid.setCurrent({0, std::stoull(words.at(3))});
        trial.settle();
        trial.time("seconds",
                   [&] { window.findChild<QToolButton*>("Sort by this column, ascending")->click(); });
    }
    fmt::print("rows\t{} {}\n", grid.rows(), grid.indexOf(0).value());
});

} // namespace
} // namespace h5prism::bench

#include "tests/ui/workbench_fixture.hpp"
#include "ui/views/table_grid.hpp"
#include "ui/widgets/controls.hpp"

#include <QClipboard>
#include <QLineEdit>
#include <QSpinBox>
#include <QTest>

#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using Indices = std::vector<std::uint64_t>;

struct Event {
    std::int32_t energy;
    float time;
    std::array<char, 8> tag;
};

class TableQuery : public WorkbenchTest {
protected:
    TableQuery() {
        std::mt19937 random(1);
        for (Event& event : events) {
            event = {static_cast<std::int32_t>(random() % 1000), static_cast<float>(random() % 500) / 10, {}};
            ("Run" + std::to_string(random() % 400)).copy(event.tag.data(), event.tag.size());
        }
        const Id text = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(text, sizeof Event::tag));
        const Id type = H5Tcreate(H5T_COMPOUND, sizeof(Event));
        ok(H5Tinsert(type, "energy", offsetof(Event, energy), H5T_NATIVE_INT32));
        ok(H5Tinsert(type, "time", offsetof(Event, time), H5T_NATIVE_FLOAT));
        ok(H5Tinsert(type, "tag", offsetof(Event, tag), text));
        writeDataset(createFile(file), "/t", type, {events.size()}, events.data(), chunked({700}));
        open(file, "/t", "Table");
    }

    [[nodiscard]] ui::TableGrid& grid() const { return *find<ui::TableGrid>({}, &window->panes().active()); }
    [[nodiscard]] std::string readout() const {
        return find<QLabel>("Readout", &window->panes().active())->text().toStdString();
    }
    void select(ui::GridPlace from, ui::GridPlace to) {
        grid().setCurrent(from);
        grid().setCurrent(to, true);
        settle();
    }

    /// Filters by energy and sorts by falling time, and returns the rows that are then to be shown.
    Indices query(int leastEnergy = 900) {
        enter(find("Filter rows"), QString("energy >= %1").arg(leastEnergy));
        select({0, 1}, {0, 1});
        click(find("Sort by this column, descending"));
        Indices rows(events.size());
        std::iota(rows.begin(), rows.end(), 0);
        std::erase_if(rows, [&](std::uint64_t row) { return events[row].energy < leastEnergy; });
        std::ranges::stable_sort(rows, std::greater(), [&](std::uint64_t row) { return events[row].time; });
        return rows;
    }

    void expectInSight(const Indices& rows) const {
        ASSERT_EQ(grid().rows(), rows.size());
        const ui::CellBlock sight = grid().inSight();
        for (std::uint64_t row = sight.first.row; row <= sight.last().row; ++row) {
            EXPECT_EQ(grid().indexOf(row), rows[row]);
            EXPECT_EQ(grid().at({row, 2})->text, events[rows[row]].tag.data());
        }
    }

    std::vector<Event> events = std::vector<Event>(20'000);
};

TEST_F(TableQuery, RowsKeepTheirIndices) {
    const Indices rows = query();
    expectInSight(rows);
    EXPECT_EQ(find<QLabel>("Rows shown")->text().remove(',').toStdString(),
              std::to_string(rows.size()) + " of 20000 rows");
    press(&grid(), Qt::Key_End);
    expectInSight(rows);
    EXPECT_THAT(readout(), HasSubstr('[' + std::to_string(rows.back()) + "] time = "));
    enter(find("Go to index"), QString::number(rows[700]));
    EXPECT_EQ(grid().current().row, 700U);

    click(find("Sort by this column, descending"));
    press(find("Filter rows"), Qt::Key_Escape);
    EXPECT_EQ(grid().rows(), events.size());
    EXPECT_EQ(grid().at({5, 2})->text, events[5].tag.data());
}

TEST_F(TableQuery, DoubleClickingAHeadingSortsEitherWay) {
    const auto byEnergy = [&](auto order) {
        Indices rows(events.size());
        std::iota(rows.begin(), rows.end(), 0);
        std::ranges::stable_sort(rows, order, [&](std::uint64_t row) { return events[row].energy; });
        return rows;
    };
    for (const Indices& rows : {byEnergy(std::less()), byEnergy(std::greater())}) {
        click(grid().viewport(), {90, 5});
        QTest::mouseDClick(grid().viewport(), Qt::LeftButton, {}, {90, 5});
        settle();
        expectInSight(rows);
    }
}

TEST_F(TableQuery, CopyExportAndStatisticsTakeTheRowsShown) {
    const Indices rows = query();
    select({3, 2}, {4, 2});
    trigger("Copy");
    EXPECT_EQ(QApplication::clipboard()->text().toStdString(),
              std::string(events[rows[3]].tag.data()) + '\n' + events[rows[4]].tag.data() + '\n');

    trigger("Export");
    chooseFile(folder / "out.csv");
    std::istringstream lines(contents(folder / "out.csv"));
    std::string line;
    std::getline(lines, line);
    for (const std::uint64_t row : rows) {
        std::getline(lines, line);
        ASSERT_EQ(std::stoi(line), events[row].energy);
    }
    EXPECT_FALSE(std::getline(lines, line));

    window->showPanel(ui::Panel::Statistics);
    const auto figure = [&](const char* name) {
        return find<ui::Facts>("Figures")->value(name).remove(',').toDouble();
    };
    select({10, 0}, {11, 0});
    EXPECT_EQ(figure("Mean"), (events[rows[10]].energy + events[rows[11]].energy) / 2.0);
    click(grid().viewport(), {90, 5});
    EXPECT_EQ(figure("Finite"), rows.size());
    enter(find("Filter rows"), "energy >= 100");
    EXPECT_EQ(figure("Finite"),
              std::ranges::count_if(events, [](const Event& each) { return each.energy >= 100; }));
    EXPECT_EQ(figure("Min"), 100);
}

TEST_F(TableQuery, FindGoesThroughTheRowsShownInEitherDirection) {
    for (const bool isQueried : {false, true}) {
        Indices rows(events.size());
        std::iota(rows.begin(), rows.end(), 0);
        if (isQueried) rows = query(100);
        const auto placesOf = [&](std::uint64_t column, const auto& matches) {
            std::vector<ui::GridPlace> places;
            for (std::uint64_t row = 0; row < rows.size(); ++row) {
                if (matches(events[rows[row]])) places.push_back({row, column});
            }
            return places;
        };
        const auto tags =
            placesOf(2, [](const Event& each) { return std::string(each.tag.data()) == "Run377"; });
        const auto times = placesOf(1, [](const Event& each) { return each.time == 12.3F; });
        for (const auto& [value, places] : {std::pair("uN377", tags), {"12.3", times}}) {
            select({0, 0}, {0, 0});
            enter(find("Find a value"), value);
            EXPECT_EQ(grid().current(), places[0]);
            press(find("Find a value"), Qt::Key_Return);
            EXPECT_EQ(grid().current(), places[1]);
            for (const ui::GridPlace& before : {places[0], places.back()}) {
                press(find("Find a value"), Qt::Key_Return, Qt::ShiftModifier);
                EXPECT_EQ(grid().current(), before);
            }
        }
        enter(find("Find a value"), "12.34");
        EXPECT_EQ(readout(), "No cell has '12.34'");
    }
}

TEST_F(TableQuery, AMistakeIsNamedAndCanBeMended) {
    enter(find("Filter rows"), "energi > 4");
    EXPECT_THAT(labels(&view()), HasSubstr("the columns are energy, time, tag"));
    enter(find("Filter rows"), "energy > 4000");
    EXPECT_THAT(labels(&view()), HasSubstr("No row meets the condition"));
    expectInSight(query());
}

TEST_F(TableQuery, LinkedPanesMeetAtTheSameElement) {
    const Indices rows = query();
    trigger("Split");
    open(file, "/t/energy", "Table");
    if (!window->panes().links().cursor) trigger("Link the cursor");
    select({rows[321], 0}, {rows[321], 0});
    EXPECT_EQ(stateIn(0).table.current.row, 321U);
    trigger("Next pane");
    select({1500, 0}, {1500, 0});
    EXPECT_EQ(stateIn(1).table.current.row, rows[1500]);
}

TEST_F(TableQuery, IsSavedWithTheState) {
    const Indices rows = query();
    select({900, 1}, {905, 1});
    const ui::GridPosition position = grid().position();
    const std::string work = folder / "work.h5prism";
    trigger("Save state");
    chooseFile(work);
    EXPECT_THAT(contents(work), HasSubstr(R"("version": 2)"));
    press(find("Filter rows"), Qt::Key_Escape);
    open(a, "/x");
    open(work);
    expectInSight(rows);
    EXPECT_EQ(grid().position(), position);
    EXPECT_EQ(find<QLineEdit>("Filter rows")->text(), "energy >= 900");
}

TEST_F(TableQuery, ASliceOfNumbersIsSortedWhicheverAxisIsItsRows) {
    open(a, "/x", "Table");
    enter(find("Go to index"), "2, 0, 3");
    enter(find("Filter rows"), "c0 < 22000");
    click(find("Sort by this column, descending"));
    EXPECT_EQ(grid().rows(), 20U);
    EXPECT_EQ(readout(), "[2, 19, 3] = 21903");
    trigger("MATLAB/cuPHY axis order");
    enter(find("Filter rows"), "c0 < 20050");
    EXPECT_EQ(grid().rows(), 50U);
    EXPECT_EQ(grid().at({0, 1})->text, "20149");
}

TEST_F(TableQuery, TwoColumnsMakeADensityWithTheBinsThatAreAskedFor) {
    const Indices rows = query();
    select({0, 0}, {0, 1});
    click(find("Plot this column, or two against each other"));
    find<QSpinBox>("Density bins")->setValue(2);
    settle();
    // The energies run from 900 to 999, and the times from 0 to 49.9.
    const auto count = std::ranges::count_if(
        rows, [&](std::uint64_t row) { return events[row].energy >= 950 && events[row].time >= 25; });
    ui::Canvas& density = canvas("Scatter");
    const QRectF area = density.area();
    EXPECT_THAT(readAt(density, area.center() + QPointF(area.width(), -area.height()) / 4),
                testing::EndsWith("points here: " + std::to_string(count)));
}

} // namespace
} // namespace h5prism::test

#include "tests/support/h5_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/forms/form.hpp"

#include <QMenu>
#include <QTreeView>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FileDifferences : public WindowTest {
protected:
    FileDifferences() {
        for (const std::int32_t side : {0, 1}) {
            const Id made = createFile(side == 0 ? data : reference);
            std::vector<std::int32_t> cube(24, 5);
            cube[17] += 95 * side;
            writeDataset(made, "g/cube", {2, 3, 4}, cube);
            writeDataset(made, side == 0 ? "g/added" : "g/lost", {1}, std::vector{side});
            writeAttribute(made, "g/cube", "<b>gain", H5T_NATIVE_INT32, {}, &side);
        }
        open(reference, "/g/cube", "Image");
        open(data, "/g");
    }

    /// Takes the reference from the top of its menu.
    ui::Form& compare() {
        ui::Form& form = window->showForm(ui::Operation::Compare);
        settle();
        find("Reference", &form)->actions().front()->trigger();
        settle();
        auto* menu = find<QMenu>();
        EXPECT_EQ(menu->actions().front()->text(), "old.h5::/g");
        menu->actions().front()->trigger();
        menu->close();
        settle();
        click(find("Run", &form));
        return form;
    }

    [[nodiscard]] QTreeView& list() const { return *find<QTreeView>("Differences"); }
    void clickCell(int row, int column) {
        const QModelIndex cell = list().model()->index(row, column);
        list().scrollTo(cell);
        click(list().viewport(), list().visualRect(cell).center());
    }

    const std::string data = folder / "new.h5";
    const std::string reference = folder / "old.h5";
};

TEST_F(FileDifferences, FillTheMiddleWithBothValuesAndOpenOnAClick) {
    compare();
    std::vector<QString> rows;
    const QAbstractItemModel& model = *list().model();
    rows.reserve(static_cast<std::size_t>(model.rowCount()));
    for (int row = 0; row < model.rowCount(); ++row) {
        rows.push_back(model.index(row, 0).data().toString() + '|' + model.index(row, 1).data().toString() +
                       '|' + model.index(row, 2).data().toString());
    }
    EXPECT_THAT(rows, ElementsAre("cube|5|100", "added|present|", "lost||present", "cube|0|1"));
    EXPECT_TRUE(QRect(list().mapTo(window.get(), QPoint()), list().size()).contains(window->rect().center()));

    clickCell(0, 1);
    EXPECT_EQ(session().subject()->source, (Source{data, "/g/cube"}));
    EXPECT_TRUE(view().isVisible());
    EXPECT_EQ(session().shown()->selection[0], Range::index(1));
    clickCell(0, 2);
    EXPECT_EQ(session().subject()->source, (Source{reference, "/g/cube"}));
    clickCell(2, 0);
    EXPECT_EQ(session().subject()->source, (Source{reference, "/g/lost"}));
}

TEST_F(FileDifferences, SurviveAChangeOfSelection) {
    ui::Form& form = compare();
    open(data, "/g/added");
    EXPECT_TRUE(view().isVisible());
    EXPECT_EQ(list().model()->rowCount(), 4);
    EXPECT_TRUE(form.report().isVisible());
    EXPECT_THAT(labels(&form), HasSubstr("From an earlier run: Compare new.h5::/g with old.h5::/g"));

    click(find("Close the differences"));
    EXPECT_THROW(std::ignore = list(), std::runtime_error);
    click(find("List", &form), {8, 8});
    EXPECT_EQ(list().model()->rowCount(), 4);
}

} // namespace
} // namespace h5prism::test

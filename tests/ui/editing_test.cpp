#include "tests/ui/sample_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/session/edits.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/views/table_grid.hpp"

#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>
#include <QTreeView>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Editing : public WindowTest {
protected:
    Editing() {
        writeSampleFile(file);
        saved = FileVersion::of(file);
    }

    void openToEdit(const std::string& path) {
        open(file, path, "Table");
        trigger("Allow editing");
    }

    [[nodiscard]] ui::TableGrid& grid() const { return *find<ui::TableGrid>(); }
    [[nodiscard]] std::string cell(std::uint64_t row, std::uint64_t column = 0) const {
        return grid().at({row, column})->text;
    }
    [[nodiscard]] std::string bar() const { return labels(find("Edit bar")); }
    [[nodiscard]] std::string path() const { return session().subject()->source.path; }

    void typeIn(ui::GridPlace place, const QString& text) {
        grid().setCurrent(place);
        press(&grid(), Qt::Key_F2);
        enter(find("Cell editor"), text);
    }

    /// Presses a button of the message box that is open, and returns the box's text.
    std::string choose(const QString& answer) {
        const auto* box = find<QMessageBox>();
        std::string text = box->text().toStdString();
        const QList<QAbstractButton*> buttons = box->buttons();
        const auto button = std::ranges::find_if(
            buttons, [&](const QAbstractButton* each) { return each->text().remove('&') == answer; });
        if (button == buttons.end()) throw std::runtime_error("No such answer to: " + text);
        (*button)->click();
        window->activateWindow();
        settle();
        return text;
    }

    void answer(const QString& field, const QString& text) {
        enter(find(field, find("Edit prompt")), text);
        window->activateWindow();
        settle();
    }

    std::string save() {
        trigger("Save");
        return choose("Save");
    }

    QModelIndex rowOf(const Source& source) {
        waitUntil([&] { return window->tree().locate(source).isValid(); }, "a row of the tree");
        return window->tree().locate(source);
    }
    QString remarkOn(const std::string& object) {
        return rowOf({file, object}).siblingAtColumn(ui::TreeModel::RemarkColumn).data().toString();
    }

    void dropOn(const Source& group, const Source& object) {
        auto* tree = find<QTreeView>("Tree");
        const QModelIndex row = rowOf(group);
        tree->scrollTo(row);
        const QPoint point = tree->visualRect(row).center();
        const std::unique_ptr<QMimeData> data(ui::dragDataOf(object));
        QDragEnterEvent entering(point, Qt::CopyAction, data.get(), Qt::LeftButton, {});
        QDropEvent dropping(point, Qt::CopyAction, data.get(), Qt::LeftButton, {});
        QApplication::sendEvent(tree->viewport(), &entering);
        QApplication::sendEvent(tree->viewport(), &dropping);
        settle();
    }

    void changeOnDisk() {
        const Id other = H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        writeCounting(other, "/theirs", {2});
    }

    [[nodiscard]] bool isUntouched() const { return FileVersion::of(file) == saved; }

    std::string file = folder / "run.h5";
    FileVersion saved;
};

TEST_F(Editing, AFileIsReadOnlyUntilAsked) {
    open(file, "/g/g2", "Table");
    press(&grid(), Qt::Key_7);
    press(&grid(), Qt::Key_Return);
    EXPECT_THROW(find("Cell editor"), std::runtime_error);
    trigger("Delete");
    EXPECT_THAT(choose("Cancel"), HasSubstr("read-only"));
    EXPECT_EQ(cell(0), "2");
    trigger("Delete");
    choose("Allow editing");
    EXPECT_THAT(bar(), HasSubstr("references would lose their target: /g@favourite, /pointer"));
}

TEST_F(Editing, ACellIsPendingAndMarkedUntilItIsSaved) {
    openToEdit("/g/g2");
    grid().setCurrent({1, 0});
    press(&grid(), Qt::Key_4);
    QTest::keyClicks(find("Cell editor"), "0");
    press(find("Cell editor"), Qt::Key_Return);
    EXPECT_EQ(cell(1), "40");
    EXPECT_EQ(grid().current().row, 2U);
    EXPECT_TRUE(grid().isPending({1, 0}));
    EXPECT_FALSE(grid().isPending({2, 0}));
    EXPECT_EQ(remarkOn("/g"), "edited");
    EXPECT_EQ(remarkOn("/cube"), "");
    EXPECT_TRUE(isUntouched());

    trigger("Undo");
    EXPECT_EQ(cell(1), "4");
    EXPECT_FALSE(grid().isPending({1, 0}));
    trigger("Redo");
    EXPECT_EQ(cell(1), "40");

    const std::string question = save();
    EXPECT_THAT(question, HasSubstr("Set /g/g2[1]"));
    EXPECT_THAT(question, HasSubstr("of changes"));
    EXPECT_THAT(readDataset<double>(file, "/g/g2"), ElementsAre(2, 40, 6));
    EXPECT_EQ(cell(1), "40");
    EXPECT_FALSE(grid().isPending({1, 0}));
    EXPECT_THAT(logText(), testing::Not(HasSubstr("error")));
}

TEST_F(Editing, JobsSeeWhatIsPendingAndCannotWriteUnderIt) {
    openToEdit("/g/g2");
    typeIn({0, 0}, "1000");
    window->showPanel(ui::Panel::Statistics);
    settle();
    EXPECT_THAT(labels(find("Side panels")), HasSubstr("Max\n1000"));

    protocol::Failure failure;
    const ui::Ticket writing =
        session().engine().send(protocol::SaveRequest{{file, "/cube"}, {file, "/again"}},
                                [&](const auto& outcome) { failure = outcome.failure; });
    settle();
    EXPECT_EQ(failure.status, Status::FileInUse);
    EXPECT_TRUE(isUntouched());
}

TEST_F(Editing, FieldsAndPackedValuesAreTypedAsTheyAreShown) {
    openToEdit("/events");
    typeIn({2, 1}, "9.25");
    EXPECT_TRUE(grid().isPending({2, 1}));
    EXPECT_FALSE(grid().isPending({2, 2}));
    open(file, "/packed[::-1]", "Table");
    typeIn({0, 0}, "3.5");
    typeIn({2, 0}, "missing");
    typeIn({1, 0}, "1e9");
    EXPECT_THAT(bar(), HasSubstr("does not fit int16"));
    EXPECT_EQ(find<QLineEdit>("Cell editor")->text(), "1e9");
    press(find("Cell editor"), Qt::Key_Escape);
    save();
    EXPECT_THAT(readDataset<std::int16_t>(file, "/packed"), ElementsAre(-1, 4, 7));
    open(file, "/events", "Table");
    EXPECT_THAT((std::vector{cell(2, 0), cell(2, 1), cell(2, 2)}), ElementsAre("9", "9.25", "-2"));
}

TEST_F(Editing, ACellOfAFilteredAndSortedTableIsItsOwnElement) {
    writeCounting(createFile(file), "/x", {2, 6, 3});
    std::vector<std::int32_t> right = readDataset<std::int32_t>(file, "/x");
    openToEdit("/x[1, ::-1, 1:]");
    enter(find("Filter rows"), "c0 > 20");
    click(find("Sort by this column, ascending"));
    ASSERT_EQ(cell(1, 1), "26");
    typeIn({1, 1}, "-5");
    EXPECT_EQ(cell(1, 1), "-5");
    EXPECT_TRUE(grid().isPending({1, 1}));
    EXPECT_FALSE(grid().isPending({0, 1}));
    save();
    right.at(26) = -5;
    EXPECT_EQ(readDataset<std::int32_t>(file, "/x"), right);
}

TEST_F(Editing, ACellIsNotTakenForADatasetThatIsNamedLikeIt) {
    {
        const Id made = createFile(file);
        writeCounting(made, "/x", {2});
        writeCounting(made, "/x[0]", {2});
    }
    openToEdit("/x");
    typeIn({0, 0}, "7");
    save();
    EXPECT_THAT(readDataset<std::int32_t>(file, "/x"), ElementsAre(7, 1));
    EXPECT_THAT(readDataset<std::int32_t>(file, "/x[0]"), ElementsAre(0, 1));
}

TEST_F(Editing, ExpressionsAndLinksFromOtherFilesSeeWhatIsPending) {
    const std::string other = folder / "other.h5";
    ok(H5Lcreate_external("run.h5", "/g/g2", createFile(other), "far", H5P_DEFAULT, H5P_DEFAULT));
    const auto expectFirst = [&](const std::string& text) {
        for (const Source& source : {Source{file, "=concat({/g/g2}, {/g/g1}) * 1"}, Source{other, "/far"}}) {
            open(source.file, source.path, "Table");
            EXPECT_EQ(cell(0), text) << source.path;
        }
        open(file, "/g/g2", "Table");
    };
    expectFirst("2");
    trigger("Allow editing");
    typeIn({0, 0}, "50");
    expectFirst("50");
    trigger("Undo");
    expectFirst("2");
}

TEST_F(Editing, ALongTextIsEditedWhole) {
    const std::string text(500, 'a');
    const std::array<const char*, 2> texts{text.c_str(), "b"};
    writeDataset(createFile(file), "/texts", variableString(), {2}, static_cast<const void*>(texts.data()));
    openToEdit("/texts");
    press(&grid(), Qt::Key_F2);
    EXPECT_EQ(find<QPlainTextEdit>("Value", find("Edit prompt"))->toPlainText().toStdString(), text);
}

TEST_F(Editing, TheSelectionAndAttributesAreSetInAPrompt) {
    openToEdit("/cube[1]");
    grid().setCurrent({1, 1});
    grid().setCurrent({2, 2}, true);
    trigger("Set values");
    answer("Value", "[1, 2, 3]");
    EXPECT_THAT(labels(find("Edit prompt")), HasSubstr("does not broadcast to 2 x 2"));
    answer("Value", "[-1, -2]");
    EXPECT_THAT((std::vector{cell(1, 0), cell(1, 1), cell(2, 2), cell(3, 2)}),
                ElementsAre("110", "-1", "-2", "132"));

    open(file, "/packed", "Table");
    auto* attributes = find<QTreeView>("Attributes");
    attributes->setCurrentIndex(attributes->model()->index(1, 0));
    press(attributes, Qt::Key_F2);
    answer("Value", "10");
    EXPECT_EQ(cell(0), "20");
    press(attributes, Qt::Key_Insert);
    type(find("Name", find("Edit prompt")), "units");
    answer("Value", "mm");
    EXPECT_EQ(session().subject()->description->meaning.units, "mm");
    attributes->setCurrentIndex(attributes->model()->index(1, 0));
    press(attributes, Qt::Key_Delete);
    EXPECT_EQ(cell(0), "2");
}

TEST_F(Editing, ThePaneFollowsWhatIsRenamedMadeAndDeleted) {
    openToEdit("/g/g2");
    trigger("Rename");
    answer("New name", "two");
    EXPECT_EQ(path(), "/g/two");
    EXPECT_EQ(remarkOn("/g/two"), "moved");
    EXPECT_THAT(bar(), HasSubstr("References that still lead to it: /g@favourite, /pointer"));
    trigger("New group");
    answer("Name", "/h");
    EXPECT_EQ(remarkOn("/h"), "new");
    dropOn({file, "/h"}, {file, "/g/g1"});
    open(file, "/h/g1");
    trigger("Delete");
    EXPECT_EQ(path(), "/h");
    trigger("Undo");
    EXPECT_EQ(path(), "/h/g1");
    save();
    EXPECT_THAT(readDataset<double>(file, "/h/g1"), ElementsAre(1, 2, 3));
    EXPECT_THAT(readDataset<double>(file, "/g/two"), ElementsAre(2, 4, 6));
    EXPECT_THAT(logText(), testing::Not(HasSubstr("error")));
}

TEST_F(Editing, ObjectsAreCopiedBetweenFilesByDraggingOrByName) {
    const std::string other = folder / "other.h5";
    writeCounting(createFile(other), "/x", {2});
    open(other);
    openToEdit("/g/g1");
    typeIn({0, 0}, "5");
    dropOn({other, "/x"}, {file, "/g/g1"});
    choose("Allow editing");
    EXPECT_EQ(session().subject()->source.text(), other + "::/g1");
    open(file, "/g/g10");
    trigger("Copy to file");
    answer("Copy to", "other.h5::/deep/ten");
    save();
    EXPECT_THAT(readDataset<double>(other, "/g1"), ElementsAre(5, 2, 3));
    EXPECT_THAT(readDataset<double>(other, "/deep/ten"), ElementsAre(10, 20, 30));
    EXPECT_TRUE(isUntouched());
}

// Swapping two names a second time would undo it.
TEST_F(Editing, NoEditRunsTwiceAfterARestart) {
    openToEdit("/g/g1");
    for (const auto& [from, to] : {std::pair{"/g/g1", "/t"}, {"/g/g10", "/g/g1"}, {"/t", "/g/g10"}}) {
        session().edits().apply(file, {EditKind::Move, from, to});
        session().engine().restart();
        settle();
        if (session().edits().historyOf(file)->isBadNews)
            session().edits().apply(file, {EditKind::Move, from, to});
        settle();
    }
    EXPECT_EQ(session().edits().historyOf(file)->pending, 3U);
    session().engine().restart();
    open(file, "/g/g1", "Table");
    EXPECT_EQ(cell(0), "10");

    const protocol::SaveDraftRequest again{file, session().edits().historyOf(file)->layer()};
    std::vector<Status> ends;
    for (int time = 0; time < 2; ++time) {
        const ui::Ticket saving = session().engine().send(
            again, [&](const auto& outcome) { ends.push_back(outcome.failure.status); });
        settle();
    }
    EXPECT_THAT(ends, ElementsAre(Status::Ok, Status::FileChanged));
    EXPECT_THAT(readDataset<double>(file, "/g/g1"), ElementsAre(10, 20, 30));
}

TEST_F(Editing, SavingIsRefusedIfTheFileHasChanged) {
    openToEdit("/g/g2");
    typeIn({0, 0}, "7");
    trigger("Save");
    changeOnDisk();
    saved = FileVersion::of(file);
    choose("Save");
    waitUntil(
        [&] { return bar().find("without your 1 pending edit") != std::string::npos && cell(0) == "2"; });
    EXPECT_TRUE(isUntouched());
    EXPECT_FALSE(grid().isPending({0, 0}));

    click(find("Apply to the new file"));
    save();
    EXPECT_THAT(readDataset<double>(file, "/g/g2"), ElementsAre(7, 4, 6));
    EXPECT_THAT(readDataset<std::int32_t>(file, "/theirs"), ElementsAre(0, 1));
}

TEST_F(Editing, EditsCanGoIntoACopy) {
    openToEdit("/g/g2");
    typeIn({0, 0}, "7");
    trigger("Save edits in a copy");
    chooseFile(folder / "copy.h5");
    EXPECT_THAT(readDataset<double>(folder / "copy.h5", "/g/g2"), ElementsAre(7, 4, 6));
    EXPECT_TRUE(isUntouched());
    EXPECT_FALSE(session().edits().hasUnsaved(file));
}

TEST_F(Editing, ClosingAsksAboutPendingEdits) {
    openToEdit("/g/g2");
    typeIn({0, 0}, "7");
    trigger("Close file");
    EXPECT_THAT(choose("Cancel"), HasSubstr("not saved"));
    EXPECT_EQ(cell(0), "7");
    trigger("Close file");
    choose("Discard");
    EXPECT_TRUE(session().files().empty());

    openToEdit("/g/g2");
    EXPECT_EQ(cell(0), "2");
    typeIn({0, 0}, "8");
    trigger("Quit");
    EXPECT_TRUE(window->isVisible());
    choose("Save…");
    choose("Save");
    EXPECT_FALSE(window->isVisible());
    EXPECT_THAT(readDataset<double>(file, "/g/g2"), ElementsAre(8, 4, 6));
}

} // namespace
} // namespace h5prism::test

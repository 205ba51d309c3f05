#include "tests/ui/sample_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/views/table_grid.hpp"
#include "ui/widgets/text.hpp"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QTest>
#include <QTextDocumentFragment>
#include <QTreeView>

#include <filesystem>
#include <fstream>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// "a b c".
std::string rowsOf(const QAbstractItemModel& model, const QModelIndex& parent = {}, int column = 0) {
    QStringList texts;
    for (int row = 0; row < model.rowCount(parent); ++row)
        texts.append(model.index(row, column, parent).data().toString());
    return texts.join(' ').toStdString();
}

std::string contentOf(const std::string& path) {
    std::ifstream stream(path);
    return {std::istreambuf_iterator<char>(stream), {}};
}

class Browsing : public WindowTest {
protected:
    Browsing() : tester(&window->tree(), QAbstractItemModelTester::FailureReportingMode::Fatal) {
        tester.setUseFetchMore(false);
        writeSampleFile(sample);
    }

    [[nodiscard]] QTreeView& tree() const { return *find<QTreeView>("Tree"); }
    [[nodiscard]] QModelIndex indexOf(const std::string& path) const {
        return window->tree().locate({sample, path});
    }
    [[nodiscard]] std::string place() const { return session().subject()->source.path; }
    [[nodiscard]] ui::TableGrid& grid() const { return *find<ui::TableGrid>(); }
    [[nodiscard]] std::string readout() const { return find<QLabel>("Readout")->text().toStdString(); }
    [[nodiscard]] std::string cell(std::uint64_t row, std::uint64_t column = 0) const {
        const Cell* found = grid().at({row, column});
        return found ? found->text : "not there";
    }
    void replaceSample(const std::function<void(hid_t)>& write) {
        write(createFile(folder / "next.h5"));
        std::filesystem::rename(folder / "next.h5", sample);
    }

    std::string sample = folder / "sample.h5";
    QAbstractItemModelTester tester;
};

TEST_F(Browsing, ListsSeveralFilesLazilyAndInNaturalOrder) {
    writeCounting(createFile(folder / "other.h5"), "/x", {2});
    window->open({{sample}, {folder / "other.h5"}});
    settle();
    const ui::TreeModel& model = window->tree();
    EXPECT_EQ(rowsOf(model), "sample.h5 other.h5");
    EXPECT_EQ(rowsOf(model, indexOf("/g")), "");
    tree().expand(indexOf("/g"));
    settle();
    EXPECT_EQ(rowsOf(model, indexOf("/g")), "g1 g2 g10");
    EXPECT_EQ(rowsOf(model, indexOf("/g"), ui::TreeModel::TypeColumn), "float64 float64 float64");
    EXPECT_EQ(indexOf("/cube").siblingAtColumn(ui::TreeModel::ShapeColumn).data().toString(), "3×4×5");

    trigger("Close file");
    EXPECT_EQ(rowsOf(model), "other.h5");
    trigger("Close file");
    EXPECT_NO_THROW(find("Welcome"));
}

TEST_F(Browsing, LabelsLinksAndDoesNotExpandACycle) {
    open(sample);
    const auto remark = [&](const char* path) {
        return indexOf(path).siblingAtColumn(ui::TreeModel::RemarkColumn).data().toString().toStdString();
    };
    EXPECT_THAT(remark("/nowhere"), HasSubstr("→ /gone"));
    EXPECT_THAT(remark("/loop"), HasSubstr("cycle"));
    EXPECT_FALSE(window->tree().hasChildren(indexOf("/loop")));
}

TEST_F(Browsing, TheColonsOfASliceEndNoFileName) {
    open(sample);
    enter(find("Path"), "/cube[::2, -1]");
    ASSERT_NE(session().subject(), nullptr) << labels();
    EXPECT_EQ(session().subject()->extents(), (Extents{2, 5}));

    const std::string other = folder / "run[1].h5";
    writeSampleFile(other);
    enter(find("Path"), QString::fromStdString(other + "::/g/g2[::2]"));
    ASSERT_NE(session().subject(), nullptr) << labels();
    EXPECT_EQ(session().subject()->source.file, other);
    EXPECT_EQ(session().subject()->extents(), Extents{2});
}

TEST_F(Browsing, AnAbsoluteNameOpensAFileUnlessItNamesAnObject) {
    const std::string other = folder / "other.h5";
    writeDataset<double>(createFile(other), sample, {2}, {1, 2});
    open(sample);
    enter(find("Path"), "/usr");
    EXPECT_THAT(labels(), HasSubstr("does not exist"));
    EXPECT_EQ(session().files().size(), 1U);
    enter(find("Path"), QString::fromStdString(other));
    EXPECT_THAT(session().files(), testing::ElementsAre(sample, other));
    enter(find("Path"), QString::fromStdString(sample));
    ASSERT_NE(session().subject(), nullptr);
    EXPECT_EQ(session().subject()->source.file, other);
    EXPECT_EQ(place(), sample);
}

TEST_F(Browsing, OpensWhatIsClickedOrReachedByKeyAndGoesBackAndForward) {
    open(sample);
    click(tree().viewport(), tree().visualRect(indexOf("/cube")).center());
    EXPECT_EQ(place(), "/cube");
    press(&tree(), Qt::Key_Down);
    EXPECT_EQ(place(), "/empty");
    enter(find("Path"), "/events/pos/x[1:]");
    EXPECT_EQ(session().subject()->extents(), Extents{2});
    EXPECT_EQ(tree().currentIndex(), indexOf("/events/pos/x"));
    trigger("Back");
    trigger("Back");
    EXPECT_EQ(place(), "/cube");
    EXPECT_EQ(tree().currentIndex(), indexOf("/cube"));
    trigger("Forward");
    EXPECT_EQ(place(), "/empty");
    trigger("Up");
    EXPECT_EQ(place(), "/");
}

TEST_F(Browsing, SearchesAsTheUserTypes) {
    open(sample);
    find<QLineEdit>("Search")->setText("G1");
    settle();
    EXPECT_EQ(rowsOf(*find<QTreeView>("Matches")->model()), "g1 g10");
    find<QLineEdit>("Search")->setText("c?b*");
    settle();
    press(find("Search"), Qt::Key_Return);
    EXPECT_EQ(place(), "/cube");
    press(find("Search"), Qt::Key_Escape);
    EXPECT_EQ(tree().currentIndex(), indexOf("/cube"));
}

TEST_F(Browsing, OpensADroppedFileOnItsOnlyDataset) {
    writeCounting(createFile(folder / "one.h5"), "/a/b", {2});
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(ui::toText(folder / "one.h5"))});
    QDragEnterEvent entering({1, 1}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent dropping({1, 1}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window.get(), &entering);
    QApplication::sendEvent(window.get(), &dropping);
    settle();
    EXPECT_EQ(place(), "/a/b");
}

TEST_F(Browsing, OpensANexusFileOnItsDefaultPlot) {
    replaceSample([](hid_t file) {
        for (const char* path : {"/entry/data/counts", "/entry/data/other", "/notes"})
            writeCounting(file, path, {30});
        for (const auto& [path, name, text] : {std::array{"/", "default", "entry"},
                                               {"/entry", "NX_class", "NXentry"},
                                               {"/entry", "default", "data"},
                                               {"/entry/data", "NX_class", "NXdata"},
                                               {"/entry/data", "signal", "counts"}})
            writeAttribute(file, path, name, variableString(), {}, static_cast<const void*>(&text));
    });
    open(sample);
    EXPECT_EQ(place(), "/entry/data/counts");
}

TEST_F(Browsing, TellsNullFromEmptyAndReportsAWrongPathInPlace) {
    open(sample, "/null");
    EXPECT_THAT(labels(), HasSubstr("Null dataset"));
    open(sample, "/empty");
    EXPECT_THAT(labels(), HasSubstr("The shape 0 × 3 holds no values"));
    open(sample, "/absent");
    EXPECT_EQ(window->viewArea().failure().status, Status::NoSuchName);
    EXPECT_THAT(labels(&window->viewArea()), HasSubstr("absent"));
    EXPECT_THAT(logText(), HasSubstr("absent"));
    EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
}

TEST_F(Browsing, FollowsReferencesInCellsAndAttributes) {
    open(sample, "/pointer");
    press(&grid(), Qt::Key_Return);
    EXPECT_EQ(place(), "/g/g2");
    open(sample, "/g");
    press(find("Attributes"), Qt::Key_Return);
    click(find("Follow reference"));
    EXPECT_EQ(place(), "/g/g2");
}

TEST_F(Browsing, KeepsMarkupAsTextAndIndentsJson) {
    const std::string name = "<b>bold\n\x1b[31m\xff";
    replaceSample([&](hid_t file) {
        writeCounting(file, '/' + name, {2});
        const char* json = R"({"z":9007199254740993,"a":["<i>,\"}"]})";
        writeAttribute(file, '/' + name, "config", variableString(), {}, static_cast<const void*>(&json));
    });
    open(sample, '/' + name);
    const QModelIndex index = tree().currentIndex();
    EXPECT_EQ(index.data().toString(), "<b>bold␊␛[31m�");
    EXPECT_TRUE(QTextDocumentFragment::fromHtml(index.data(Qt::ToolTipRole).toString())
                    .toPlainText()
                    .contains("<b>bold"));
    for (const QLabel* label : window->findChildren<QLabel*>())
        EXPECT_TRUE(label->textFormat() == Qt::PlainText || !label->text().contains("<b>"));
    EXPECT_EQ(cell(1), "1");
    press(find("Attributes"), Qt::Key_Return);
    EXPECT_EQ(find<QPlainTextEdit>()->toPlainText(),
              "{\n  \"z\": 9007199254740993,\n  \"a\": [\n    \"<i>,\\\"}\"\n  ]\n}");
}

TEST_F(Browsing, TableShowsAnyTwoAxesAndExportsThemAsShown) {
    open(sample, "/cube", "Table");
    enter(find("index 0"), "2");
    EXPECT_EQ(cell(3, 1), "231");
    pick(find("role 0"), "Columns");
    enter(find("index 2"), "-1");
    EXPECT_EQ(cell(3, 1), "134");
    trigger("Export");
    chooseFile(folder / "shown.csv");
    EXPECT_THAT(contentOf(folder / "shown.csv"),
                testing::ContainsRegex("4,104,204\r?\n14,114,214\r?\n24,124,224\r?\n34,134,234"));
}

TEST_F(Browsing, TableListsAxesInMatlabOrderOnRequest) {
    open(sample, "/cube", "Table");
    trigger("MATLAB/cuPHY axis order");
    EXPECT_EQ(indexOf("/cube").siblingAtColumn(ui::TreeModel::ShapeColumn).data().toString(), "5×4×3");
    EXPECT_EQ(grid().rows(), 5U);
    enter(find("Go to index"), "4, 3, 2");
    EXPECT_EQ(readout(), "[4, 3, 2] = 234");
}

TEST_F(Browsing, TableReachesRowsBeyond32Bits) {
    constexpr hsize_t kPlace = (1ULL << 32U) + 5;
    replaceSample([&](hid_t file) {
        writeDataset(file, "/long", H5T_NATIVE_FLOAT, {1ULL << 33U}, nullptr, chunked({4096}));
        const Id dataset = H5Dopen2(file, "/long", H5P_DEFAULT);
        const Id space = H5Dget_space(dataset);
        const float seven = 7;
        ok(H5Sselect_elements(space, H5S_SELECT_SET, 1, &kPlace));
        ok(H5Dwrite(dataset, H5T_NATIVE_FLOAT, makeSpace({1}), space, H5P_DEFAULT, &seven));
    });
    open(sample, "/long", "Table");
    enter(find("Go to index"), "4294967301");
    EXPECT_EQ(readout(), "[4294967301] = 7");
    press(&grid(), Qt::Key_Down);
    EXPECT_EQ(readout(), "[4294967302] = 0");
    grid().verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
    settle();
    EXPECT_EQ(cell((1ULL << 33U) - 1), "0");
}

TEST_F(Browsing, TableCopiesASelectionAndKeepsFormulasAsText) {
    open(sample, "/events", "Table");
    EXPECT_EQ(grid().columnName(2), "pos/y");
    press(&grid(), Qt::Key_Down);
    press(&grid(), Qt::Key_End, Qt::ControlModifier | Qt::ShiftModifier);
    press(&grid(), Qt::Key_C, Qt::ControlModifier);
    EXPECT_EQ(QApplication::clipboard()->text(), "8\t1.5\t-1\n9\t2.5\t-2\n");
    EXPECT_EQ(session().region(), Selection{(Range{1, 2})});

    const std::string lengthy(5000, 'x');
    const std::array texts{"=1+1", "a\tb", lengthy.c_str()};
    writeDataset(createFile(folder / "text.h5"), "/t", variableString(), {3},
                 static_cast<const void*>(texts.data()));
    open(folder / "text.h5", "/t");
    press(&grid(), Qt::Key_A, Qt::ControlModifier);
    trigger("Copy");
    EXPECT_EQ(QApplication::clipboard()->text().toStdString(), "'=1+1\n\"a\tb\"\n" + lengthy + '\n');
    press(&grid(), Qt::Key_End);
    EXPECT_EQ(find<QPlainTextEdit>()->toPlainText().count('x'), 5000);
}

TEST_F(Browsing, StructViewStepsAndPlaysThroughElements) {
    open(sample, "/events", "Struct");
    const QAbstractItemModel& members = *find<QTreeView>({}, &view())->model();
    trigger("Next slice");
    EXPECT_EQ(rowsOf(members, {}, 2), "0 8");
    EXPECT_EQ(rowsOf(members, members.index(1, 0), 3), "1.5 -1");
    press(find("slider 0"), Qt::Key_End);
    trigger("Copy");
    EXPECT_EQ(QApplication::clipboard()->text(), "id\t9\npos/x\t2.5\npos/y\t-2\n");
    trigger("Play or pause");
    waitUntil([&] { return members.index(0, 3).data() == "7"; }, "play to come round");
}

TEST_F(Browsing, RawSwitchShowsStoredValuesWhereTheyDiffer) {
    open(sample, "/g/g1");
    EXPECT_ANY_THROW(find("Raw"));
    open(sample, "/packed");
    EXPECT_EQ(cell(1), "2");
    EXPECT_EQ(grid().at({2, 0})->kind, CellKind::Missing);
    press(find("Raw"), Qt::Key_Space);
    EXPECT_EQ(cell(1), "4");
    EXPECT_EQ(cell(2), "-1");
}

TEST_F(Browsing, ReloadsInPlaceWhenTheFileIsReplaced) {
    replaceSample([](hid_t file) {
        for (const char* path : {"/a/old", "/g/x"}) writeCounting(file, path, {1000});
    });
    open(sample, "/a/old");
    open(sample, "/g/x", "Table");
    enter(find("Go to index"), "900");
    replaceSample([](hid_t file) {
        writeDataset(file, "/g/x", {2000}, std::vector<std::int32_t>(2000, 42));
        writeCounting(file, "/g/a", {1});
    });
    waitUntil([&] { return readout() == "[900] = 42"; }, "the new values");
    settle();
    EXPECT_EQ(grid().rows(), 2000U);
    EXPECT_EQ(rowsOf(window->tree(), indexOf("/")), "g");
    EXPECT_EQ(rowsOf(window->tree(), indexOf("/g")), "a x");
    EXPECT_TRUE(tree().isExpanded(indexOf("/g")));
    EXPECT_EQ(tree().currentIndex(), indexOf("/g/x"));
}

TEST_F(Browsing, ReadsStorageOutsideTheFolderOnlyAfterOneClick) {
    const TempFolder elsewhere;
    replaceSample([&](hid_t file) {
        const Id creation = H5Pcreate(H5P_DATASET_CREATE);
        ok(H5Pset_external(creation, (elsewhere / "raw.bin").c_str(), 0, 8));
        writeDataset<std::int32_t>(file, "/x", {2}, {11, 12}, creation);
    });
    open(sample, "/x");
    EXPECT_EQ(window->viewArea().failure().status, Status::NotAllowed);
    EXPECT_THAT(labels(), Not(HasSubstr("--allow")));
    click(find("Remedy"));
    EXPECT_EQ(cell(1), "12");
}

TEST_F(Browsing, DraggingARowLeavesTheHighlightOnWhatIsShown) {
    open(sample, "/cube");
    QWidget* rows = tree().viewport();
    const QPoint from = tree().visualRect(indexOf("/packed")).center();
    QTest::mousePress(rows, Qt::LeftButton, {}, from);
    for (const QPoint to : {from + QPoint(1, 0), from + QPoint(60, 0)}) {
        QMouseEvent move(QEvent::MouseMove, to, rows->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
        QApplication::sendEvent(rows, &move);
    }
    EXPECT_EQ(tree().selectionModel()->selectedRows(), QList{indexOf("/cube")});
    EXPECT_EQ(session().subject()->source.path, "/cube");
    QTest::mouseRelease(rows, Qt::LeftButton, {}, {-9, -9});
}

} // namespace
} // namespace h5prism::test

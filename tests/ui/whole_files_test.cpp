#include "tests/support/h5_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/forms/form.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QTreeView>

#include <cmath>
#include <filesystem>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class WholeFiles : public WindowTest {
protected:
    WholeFiles() { writeModel(file, 1); }

    /// 2049 is halfway between two float16 values, and the others are exact.
    static void writeModel(const std::string& path, std::int32_t stamp) {
        const Id made = createFile(path);
        std::vector<float> kernel(2048, 0.5F);
        kernel[77] = 2049;
        writeDataset(made, "/layer/kernel", {32, 64}, kernel);
        writeDataset<float>(made, "/layer/zeta", {3}, {1, NAN, INFINITY});
        writeDataset<std::int32_t>(made, "/count", {2}, {7, 100'000 * stamp});
        writeAttribute(made, "/", "stamp", H5T_NATIVE_INT32, {}, &stamp);
    }

    /// The first columns of each row.
    [[nodiscard]] std::vector<QString> rowsOf(const QString& list, int columns) const {
        const QAbstractItemModel& model = *find<QTreeView>(list)->model();
        std::vector<QString> rows;
        for (int row = 0; row < model.rowCount(); ++row) {
            QStringList cells;
            for (int place = 0; place < columns; ++place) cells << model.index(row, place).data().toString();
            rows.push_back(cells.join('|'));
        }
        return rows;
    }

    void clickFirstRow(const QString& name) {
        auto* list = find<QTreeView>(name);
        click(list->viewport(), list->visualRect(list->model()->index(0, 0)).center());
    }

    std::string file = folder / "model.h5";
};

TEST_F(WholeFiles, ConvertWritesTheNamedFileAndListsTheWorstLossFirst) {
    open(file);
    ui::Form& form = window->showForm(ui::Operation::Convert);
    settle();
    EXPECT_FALSE(form.canRun());
    pick(find<QComboBox>("Type", &form), "float16");
    pick(find<QComboBox>("Compress", &form), "gzip");
    type(find("Level", &form), "12");
    EXPECT_THAT(form.problem().toStdString(), HasSubstr("from 1 to 9"));
    type(find("Level", &form), "4");
    type(find("Chunks", &form), "8, 64");
    type(find("Write to", &form), "half.h5");
    EXPECT_THAT(form.command(),
                HasSubstr("--to float16 --compress gzip --level 4 --chunks 8,64 -o " + folder / "half.h5"));
    click(find("Run", &form));
    EXPECT_EQ(readDataset<float>(folder / "half.h5", "/layer/kernel")[77], 2048);
    EXPECT_THAT(readDataset<std::int32_t>(folder / "half.h5", "/count"), ElementsAre(7, 100'000));

    click(find("Run", &form));
    EXPECT_THAT(form.report().value("Failed").toStdString(), HasSubstr("already exists"));
    find<QCheckBox>("Replace", &form)->setChecked(true);
    click(find("Run", &form));
    EXPECT_THAT(rowsOf("Losses", 4),
                ElementsAre("/layer/kernel|0.000488|1|1", "/layer/zeta|0|0|0", "/count|copied||"));
    std::optional<Coordinates> visited;
    QObject::connect(&session(), &ui::Session::openRequested, &form,
                     [&](const Source&, const auto& at) { visited = at; });
    clickFirstRow("Losses");
    EXPECT_EQ(session().subject()->source, (Source{file, "/layer/kernel"}));
    EXPECT_EQ(visited, (Coordinates{1, 13}));
}

TEST_F(WholeFiles, ContentsBySizeLeadDownToTheLargestDataset) {
    open(file);
    find<QCheckBox>("By size")->setChecked(true);
    settle();
    EXPECT_THAT(rowsOf("Sizes", 3), ElementsAre("layer/|8.0 KiB|99.9 %", "count|8 B|0.1 %"));
    clickFirstRow("Sizes");
    EXPECT_THAT(rowsOf("Sizes", 2), ElementsAre("kernel|8.0 KiB", "zeta|12 B"));
}

TEST_F(WholeFiles, StatisticsOfAGroupPutWhatIsNotFiniteFirst) {
    open(file);
    trigger("Statistics");
    EXPECT_EQ(find<ui::Facts>("Summary")->value("With NaN or ∞"), "1 of 3");
    EXPECT_THAT(rowsOf("Datasets", 5),
                ElementsAre("layer/zeta|1|1|1|1", "count|0|0|7|100000", "layer/kernel|0|0|0.5|2049"));
    clickFirstRow("Datasets");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("NaN"), "1");
    open(file);
    EXPECT_EQ(rowsOf("Datasets", 1).size(), 3);
}

TEST_F(WholeFiles, FoldersCompareFileByFileWithoutWhatIsExcluded) {
    for (const std::int32_t stamp : {1, 2}) {
        const std::string side = folder / (stamp == 1 ? "new" : "old");
        std::filesystem::create_directory(side);
        writeModel(side + "/run.h5", stamp);
    }
    open(file);
    ui::Form& form = window->showForm(ui::Operation::Compare);
    settle();
    find<QCheckBox>("Folders", &form)->setChecked(true);
    type(find("Folder", &form), QString::fromStdString(folder / "new"));
    type(find("Reference folder", &form), QString::fromStdString(folder / "old"));
    click(find("Run", &form));
    EXPECT_THAT(rowsOf("Differences", 3), ElementsAre("run.h5::count|100000|200000", "run.h5|1|2"));

    type(find("Exclude", &form), "@stamp /nothing");
    click(find("Run", &form));
    EXPECT_THAT(rowsOf("Differences", 1), ElementsAre("run.h5::count"));
    clickFirstRow("Differences");
    EXPECT_EQ(session().subject()->source, (Source{folder / "new/run.h5", "/count"}));
}

} // namespace
} // namespace h5prism::test

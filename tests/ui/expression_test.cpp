#include "tests/ui/expression_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/theme/theme.hpp"

#include <QTest>
#include <QTreeView>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Expressions : public ExpressionTest {
protected:
    void typeOn(const QString& text) {
        QTest::keyClicks(pathField(), text);
        settle();
    }
    void typeAfresh(const QString& text) {
        trigger("Go to path");
        typeOn(text);
    }
    /// The characters of the path field that have the colour of errors under them.
    [[nodiscard]] std::string underlined() const {
        const QImage image = pathField()->grab().toImage();
        std::vector<int> columns;
        for (int x = 0; x < image.width(); ++x) {
            for (int y = 0; y < image.height(); ++y) {
                if (image.pixelColor(x, y) == ui::colours().error) columns.push_back(x);
            }
        }
        if (columns.empty()) return {};
        const int first = pathField()->cursorPositionAt({columns.front(), 10});
        return pathField()
            ->text()
            .mid(first, pathField()->cursorPositionAt({columns.back(), 10}) - first)
            .toStdString();
    }
};

TEST_F(Expressions, ThePathFieldCompletesAndTellsTheShapeBeforeEnter) {
    open(a, "/x", "Image");
    typeAfresh("=maxi");
    press(pathField(), Qt::Key_Tab);
    EXPECT_EQ(path(), "=maximum(");
    EXPECT_THAT(status(), testing::StartsWith("maximum("));
    typeOn("{");
    EXPECT_EQ(find<QTreeView>("Completions")->model()->index(0, 1).data(), "5×60×70  int32");
    press(pathField(), Qt::Key_Down);
    press(pathField(), Qt::Key_Return);
    typeOn("[2], {b.h5::/x}[0, 0] - 99000)");
    EXPECT_EQ(path(), "=maximum({/x}[2], {b.h5::/x}[0, 0] - 99000)");
    EXPECT_THAT(status(), testing::AllOf(HasSubstr("60 × 70, int"), HasSubstr("in 2 files")));
    EXPECT_EQ(session().subject()->source.path, "/x");

    press(pathField(), Qt::Key_Return);
    EXPECT_EQ(path(), "=maximum({a.h5::/x}[2], {b.h5::/x}[0, 0] - 99000)");
    EXPECT_EQ(read(canvasIn(0), {{0, 3}, {1, 4}}), "[3, 4] = 20304");
    EXPECT_EQ(colourOf(canvasIn(0), {{0, 59}, {1, 69}}), viridis(255));
    EXPECT_THAT(logText(), Not(HasSubstr("error")));
}

TEST_F(Expressions, ALongOneWrapsAsPlainText) {
    const QString text =
        "=abs(fftshift(fft(frames(sampled(raw({<b>.bin},'cint16'),1e6),256)*hann(256)),axes=-1))**2";
    const ui::Label label(text);
    const QFontMetrics metrics = label.fontMetrics();
    const QRect room(0, 0, metrics.horizontalAdvance(QString(24, '0')), 0);
    EXPECT_LE(metrics.boundingRect(room, Qt::TextWordWrap, label.text()).width(), room.width());
    EXPECT_EQ(label.text().remove(QChar(0x200b)), text);
    EXPECT_EQ(label.textFormat(), Qt::PlainText);
    EXPECT_TRUE(ui::Label("Temperaturmessreiheu\u0308ber_Nacht.h5").text().contains("u\u0308"));
}

TEST_F(Expressions, AnErrorIsUnderlinedAndTheViewStays) {
    open(a, "/x", "Image");
    for (const auto& [text, fault] :
         {std::pair{"={/x} + {b.h5::/x} * oops - 1", "oops"}, {"={/x} + {/nothing} - 1", "{/nothing}"}}) {
        enter(pathField(), text);
        EXPECT_EQ(underlined(), fault);
        EXPECT_EQ(pathField()->cursorPosition(), pathField()->text().indexOf(fault));
    }
    enter(pathField(), "={/x} + {/x}[:2]");
    EXPECT_THAT(status(), HasSubstr("2 x 60 x 70"));
    EXPECT_EQ(read(canvasIn(0), {{1, 3}, {2, 4}}), "[0, 3, 4] = 304");
    typeAfresh("={/x} + 1");
    EXPECT_EQ(underlined(), "");
}

TEST_F(Expressions, EveryViewAndFormTakesOneAndItFollowsItsFiles) {
    open(a, "/x", "Image");
    enter(pathField(), "={b.h5::/x} - {/x} + {/x} % 2");
    trigger("Table");
    enter(find("Go to index"), "1, 2, 3");
    EXPECT_THAT(labels(&pane(0)), HasSubstr("[1, 2, 3] = 100001"));
    trigger("Plot");
    EXPECT_EQ(read(canvasIn(0, "Curves"), {{2, 5}}), "(b.h5:x - a.h5:x + a.h5:x % 2)[0, 0, 5] = 100001");
    trigger("Sums");
    EXPECT_THAT(left("Totals"), HasSubstr("agree:  2100010500"));
    trigger("Image");
    trigger("Statistics");
    pick(find("Scope"), "Slice in view");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Mean"), "100000.5");

    const ui::Subject stale = *session().subject();
    writeStack(b, 7);
    waitUntil([&] { return session().subject() && *session().subject() != stale; });
    settle();
    EXPECT_EQ(read(canvasIn(0), {{1, 3}, {2, 5}}), "[0, 3, 5] = 8");

    for (const ui::OperationEntry& each : ui::kOperations) {
        window->showForm(each.id);
        settle();
        if (each.id == ui::Operation::Contract) pick(find("Preset"), "Transpose");
        if (each.id == ui::Operation::Compare) type(find("Reference"), "={a.h5::/x} % 2 + 7");
        trigger("Run");
        ASSERT_TRUE(window->tree().isResult(session().subject()->source.file)) << each.name << labels();
        const Source result = session().subject()->source;
        const std::vector<double> values = readDataset<double>(result.file, result.path);
        const double total = std::accumulate(values.begin(), values.end(), 0.0);
        EXPECT_EQ(total, each.id == ui::Operation::Compare ? 0 : 7.5 * 21'000) << each.name;
        trigger("Back");
    }
}

TEST_F(Expressions, ANamedOneStandsInTheTreeAndTravelsWithTheState) {
    open(a, "/x", "Image");
    enter(pathField(), "={/x}[0]");
    enter(find("Expression name"), "first frame");
    enter(pathField(), "={b.h5::/x} - first_frame");
    enter(find("Expression name"), "rest");
    EXPECT_EQ(named(), "first_frame 60×70; rest 5×60×70; ");
    EXPECT_EQ(pane(0).title(), "rest [0, :, :]");
    EXPECT_EQ(find<QTreeView>("Tree")->currentIndex().data(), "rest");
    enter(find("index 0"), "2");

    const fs::path moved = folder / "moved";
    ASSERT_TRUE(window->keeper().save(folder / "work.h5prism"));
    EXPECT_THAT(contents(folder / "work.h5prism"),
                testing::AllOf(HasSubstr(R"("version": 2)"), HasSubstr("={a.h5::/x}[0]")));
    fs::create_directory(moved);
    for (const char* name : {"a.h5", "b.h5", "work.h5prism"}) fs::rename(folder / name, moved / name);
    window = windowWithSettings();
    open(moved / "work.h5prism");
    restart();
    EXPECT_EQ(named(), "first_frame 60×70; rest 5×60×70; ");
    EXPECT_EQ(read(canvasIn(0), {{1, 3}, {2, 4}}), "[2, 3, 4] = 120000");

    press(find("Tree"), Qt::Key_Up);
    EXPECT_EQ(read(canvasIn(0), {{0, 3}, {1, 4}}), "[3, 4] = 304");
    trigger("Remove this expression from the tree");
    EXPECT_EQ(named(), "rest 5×60×70; ");
    EXPECT_EQ(session().subject()->name(), "x[0]");
}

TEST_F(Expressions, LeaveForOneFilesExternalStorageDoesNotCoverAnother) {
    const TempFolder elsewhere;
    for (const std::string& each : {a, b}) {
        const Id creation = H5Pcreate(H5P_DATASET_CREATE);
        ok(H5Pset_external(creation, (elsewhere / "raw.bin").c_str(), 0, 8));
        writeDataset<std::int32_t>(createFile(each), "/x", {2}, {11, 12}, creation);
    }
    open(a, "/x");
    click(find("Remedy"));
    enter(pathField(), "={/x} * 2");
    EXPECT_EQ(savedValues<int>(), (std::vector{22, 24}));
    enter(pathField(), "={/x} + {b.h5::/x}");
    EXPECT_EQ(pane(0).failure().status, Status::NotAllowed);
}

TEST_F(Expressions, TheProgramDrawsOneAsAFigure) {
    const std::string picture = folder / "figure.svg";
    EXPECT_EQ(launch({"=mean({" + a + "::/x}, axis=0) / 1000", "--figure", picture}), 0) << errors;
    EXPECT_THAT(contents(picture), HasSubstr("mean(x, axis=0) / 1000"));
    EXPECT_EQ(launch({"={" + a + "::/x} + oops", "--figure", picture}), 2);
    EXPECT_THAT(errors, HasSubstr("oops"));
}

} // namespace
} // namespace h5prism::test

#include "tests/support/h5_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/theme/theme.hpp"

#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

class Measuring : public WindowTest {
protected:
    Measuring() {
        std::mt19937 random(2);
        std::uniform_real_distribution<float> noise(-0.02F, 0.02F);
        const Extents grid{2, 14, 600};
        std::vector<Complex<float>> reference(elementCount(grid), {0.6F, 0.8F});
        std::vector<Complex<float>> received = reference;
        for (Complex<float>& value : received) value += {noise(random), noise(random)};
        for (std::size_t i = 0; i < 12; ++i)
            received[(14 + 7) * 600 + 200 + i] = {i == 4 ? -0.9F : -0.6F, -0.8F};
        std::vector<std::int32_t> counting(24);
        std::iota(counting.begin(), counting.end(), 0);

        const Id made = createFile(file);
        writeDataset(made, "rx", grid, received);
        writeDataset(made, "ref", grid, reference);
        writeDataset(made, "one/cube", {2, 3, 4}, counting);
        counting[5] = 100;
        writeDataset(made, "two/cube", {2, 3, 4}, counting);
    }

    /// Clicks the link that has this text.
    void follow(QWidget* within, const QString& text) {
        for (QLabel* label : within->findChildren<QLabel*>()) {
            if (!label->isVisible() || !label->text().contains(text)) continue;
            click(label, QPoint(8, label->fontMetrics().height() / 2));
            return;
        }
        FAIL() << "No link reads " << text.toStdString();
    }

    const std::string file = folder / "data.h5";
};

TEST_F(Measuring, StatisticsFollowTheArrayTheSliceAndTheRegion) {
    open(file, "/two/cube", "Table");
    QWidget* panel = window->showPanel(ui::Panel::Statistics);
    settle();
    const auto* figures = find<ui::Facts>("Figures");
    EXPECT_EQ(figures->value("Finite"), "24");
    EXPECT_EQ(figures->value("Max"), "100");
    const QImage bars = find("Histogram")->grab().toImage();
    EXPECT_EQ(bars.pixelColor(bars.width() - 2, bars.height() * 3 / 4), ui::colours().accent);
    EXPECT_NE(bars.pixelColor(bars.width() / 2, bars.height() * 3 / 4), ui::colours().accent);

    pick(find("Scope"), "Slice in view");
    EXPECT_EQ(figures->value("Finite"), "12");

    session().setShown({}, Selection{Range::index(1), {1, 2}, {1, 2}});
    settle();
    EXPECT_EQ(figures->value("Mean"), "19.5");
    EXPECT_EQ(figures->value("Max at"), "[1, 2, 2]");
    follow(panel, "[1, 2, 2]");
    EXPECT_EQ(session().shown()->selection[0], Range::index(1));

    open(file, "/one");
    EXPECT_THAT(labels(panel), HasSubstr("With NaN or ∞"));
}

TEST_F(Measuring, TwelveFlippedSubcarriersAreAFewClicksAway) {
    open(file, "/rx");
    ui::Form& form = window->showForm(ui::Operation::Compare);
    drop(find("Reference", &form), {file, "/ref"});
    EXPECT_EQ(form.preview().value("Device"), "cpu");
    click(find("Run", &form));
    EXPECT_EQ(form.report().value("Mismatches"), "16,800 of 16,800");
    EXPECT_EQ(session().subject()->source.path, "/difference");

    follow(&form, "Count only errors above");
    waitUntil([&] { return form.report().value("Mismatches") == "12 of 16,800"; });
    settle();
    EXPECT_EQ(form.report().value("First"), "[1, 7, 200]");
    EXPECT_EQ(form.report().value("Last"), "[1, 7, 211]");
    open(session().subject()->source.file, "/difference", "Image");
    EXPECT_EQ(session().shown()->selection[0], Range::index(0));
    follow(&form, "[1, 7, 204]");
    EXPECT_EQ(session().subject()->source.path, "/difference");
    EXPECT_EQ(session().shown()->selection[0], Range::index(1));
    EXPECT_THAT(form.command(), HasSubstr("::/rx"));

    enter(find("Abs. tolerance", &form), "-1");
    EXPECT_FALSE(form.canRun());
}

TEST_F(Measuring, TheSumFormShowsItsPlanAndOpensItsResult) {
    open(file, "/one/cube");
    ui::Form& form = window->showForm(ui::Operation::Sum);
    settle();
    click(find("Axis 2", &form), {8, 8});
    EXPECT_EQ(form.preview().value("Result"), "3, int64");
    EXPECT_THAT(form.command(), HasSubstr("--axis 0,2"));
    click(find("Run", &form));
    const Source result = session().subject()->source;
    EXPECT_THAT(readDataset<std::int64_t>(result.file, result.path), testing::ElementsAre(60, 92, 124));

    pick(find("Over", &form), "All values");
    pick(find("Take", &form), "Mean");
    click(find("Run", &form));
    EXPECT_EQ(form.report().value("Mean"), "11.5");

    pick(find("Over", &form), "Each axis in turn");
    EXPECT_EQ(form.preview().value("Over axis 1"), "2 × 4, float64");
}

} // namespace
} // namespace h5prism::test

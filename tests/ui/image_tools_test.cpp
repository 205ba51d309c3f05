#include "tests/ui/scaled_array_fixture.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/shapes/shape_curve.hpp"

#include <QClipboard>
#include <QTest>

#include <cmath>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ImageToolTest : public ScaledArrayTest {
protected:
    /// An element is its indices, two digits each, but [1, 6, 11] is missing.
    void showStack() {
        writeScaled({4, 20, 30}, {10, 2, 1}, [](const Coordinates& at) {
            return at == Coordinates{1, 6, 11}
                       ? kFill
                       : static_cast<std::int32_t>(10'000 * at[0] + 100 * at[1] + at[2]);
        });
        open(file, "/x", "Image");
    }

    [[nodiscard]] ui::ShapeCurve& curve() const { return *find<ui::ShapeCurve>(); }
    [[nodiscard]] QPointF at(std::uint64_t x, std::uint64_t y) const {
        return canvas("Picture").pixelOf({{1, y}, {2, x}});
    }
    [[nodiscard]] std::string statistics() const { return left("Statistics of the region"); }
    std::string copied() {
        click(find("Copy the measured values"));
        return QApplication::clipboard()->text().toStdString();
    }
};

TEST_F(ImageToolTest, ALineIsDrawnMovedAndWidened) {
    showStack();
    EXPECT_THROW(std::ignore = curve(), std::runtime_error);
    pick(find("Tool"), "Line profile");
    drag(canvas("Picture"), at(2, 1), at(5, 3));
    EXPECT_THAT(curve().values(), testing::Pointwise(testing::DoubleNear(1e-9),
                                                     {102.0, 103 + 200.0 / 3, 104 + 400.0 / 3, 305.0}));
    EXPECT_THAT(readAt(curve(), curve().area().bottomRight() - QPointF(2, 2)),
                HasSubstr("mean 305     distance 5 mm"));
    EXPECT_FALSE(
        pixelsWhere(curve(), [](QRgb colour) { return colour == ui::colours().series[0].rgb(); }).empty());
    EXPECT_EQ(colourAt(canvas("Picture"), at(5, 3)), qRgb(255, 255, 255));

    drag(canvas("Picture"), at(5, 3), at(12, 1));
    drag(canvas("Picture"), at(7, 1), at(16, 6));
    enter(find("To X"), "13");
    view().dimensions().setIndex(0, 1);
    settle();
    EXPECT_EQ(copied(), "distance (mm)\tmean\n0\t\n1\t10612\n2\t10613\n");
    enter(find("Width"), "3");
    EXPECT_THAT(curve().values(), ElementsAre(10'611, 10'612, 10'613));
    press(&canvas("Picture"), Qt::Key_Escape);
    EXPECT_FALSE(view().state().shape);
}

TEST_F(ImageToolTest, ARadialProfileIsRoundInMillimetres) {
    writeScaled({2, 21, 41}, {1, 2, 1}, [](const Coordinates& at) {
        const double radius =
            std::hypot(2 * (static_cast<double>(at[1]) - 9), static_cast<double>(at[2]) - 17);
        return static_cast<std::int32_t>(std::lround(radius)) * 3;
    });
    open(file, "/x", "Image");
    pick(find("Tool"), "Radial profile");
    enter(find("Centre X"), "17");
    enter(find("Centre Y"), "9");
    enter(find("Radius"), "5");
    EXPECT_THAT(curve().values(), ElementsAre(0, 3, 6, 9, 12, 15));
    EXPECT_THAT(copied(), testing::StartsWith("radius (mm)\tmean\tcount\n0\t0\t1\n1\t3\t2\n2\t6\t8\n"));
}

TEST_F(ImageToolTest, ARegionsStatisticsAndCurveFollowTheDrag) {
    showStack();
    pick(find("Tool"), "Box region");
    enter(find("From X"), "25");
    enter(find("To X"), "28");
    ui::Canvas& image = canvas("Picture");
    mouse(image, QEvent::MouseButtonPress, at(10, 5), Qt::LeftButton);
    mouse(image, QEvent::MouseMove, at(12, 5), Qt::LeftButton);
    EXPECT_THAT(curve().values(), ElementsAre(511, 10'511, 20'511, 30'511));
    mouse(image, QEvent::MouseMove, at(12, 7), Qt::LeftButton);
    EXPECT_EQ(statistics(),
              "mean 611 · std 81.65374 · min 510 · max 712 · sum 5499 · 9 values · area 18 mm²");
    mouse(image, QEvent::MouseButtonRelease, at(12, 7));

    click(&curve(), curve().pixelOf({{0, 1}}).toPoint());
    EXPECT_EQ(view().state().dimensions[0].index, 1U);
    EXPECT_THAT(statistics(), HasSubstr("sum 84888 · 8 values · 1 left out"));
    enter(find("To X"), "14");
    enter(find("To Y"), "9");
    pick(find("Tool"), "Ellipse region");
    EXPECT_THAT(statistics(), HasSubstr("20 values · 1 left out"));

    const std::string csv = folder / "curve.csv";
    click(find("Export the measured values…"));
    chooseFile(csv);
    EXPECT_THAT(contents(csv), testing::StartsWith("index,z (mm),mean,std,min,max,sum,count\n0,0,712,"));
    EXPECT_THAT(contents(csv), HasSubstr(",30511,30913,644952,21\n"));

    // On a summed image, the curve runs along the axis that is summed.
    view().dimensions().setRole(0, ui::Role::Sum);
    view().dimensions().setRange(0, 2, 2);
    settle();
    EXPECT_THAT(curve().values(), ElementsAre(20'712, 30'712));
    EXPECT_THAT(statistics(), HasSubstr("mean 51424 "));
}

TEST_F(ImageToolTest, ALowPaneFoldsARegionsCurveAwayUntilItIsAskedFor) {
    showStack();
    pick(find("Tool"), "Box region");
    const std::vector<double> values = curve().values();
    EXPECT_THROW(find("More of the region"), std::runtime_error);

    QWidget* room = canvas("Picture").parentWidget();
    room->setFixedHeight(210);
    settle();
    EXPECT_GT(canvas("Picture").height(), room->height() / 2);
    EXPECT_THAT(statistics(), HasSubstr("mean"));
    EXPECT_THROW(std::ignore = curve(), std::runtime_error);
    click(find("More of the region"));
    EXPECT_EQ(curve().values(), values);
    EXPECT_NO_THROW(find("From X"));
}

TEST_F(ImageToolTest, ValuesAreTheElementsWhereTheScreenMergesThem) {
    show("Image", {4, 6000},
         tabulate<std::uint8_t>({4, 6000}, [](const Coordinates& at) { return at[1] % 2 * 200; }));
    pick(find("Tool"), "Line profile");
    ASSERT_EQ(curve().values().size(), 4801U);
    for (std::size_t i = 0; i < 4801; ++i) ASSERT_EQ(curve().values()[i], (600 + i) % 2 * 200) << i;
    EXPECT_LT(curve().visible(ui::Canvas::Y).low, 0);
    EXPECT_GT(curve().visible(ui::Canvas::Y).high, 200);
    pick(find("Tool"), "Box region");
    EXPECT_THAT(statistics(), HasSubstr("min 0 · max 200 · sum 480000 · 4,802 values"));
    EXPECT_THROW(std::ignore = curve(), std::runtime_error);
}

TEST_F(ImageToolTest, ThePaletteAndKeysReachThemAndColourImagesHaveNone) {
    showStack();
    trigger("Find a command");
    QTest::keyClicks(QApplication::focusWidget(), "tool ellipse");
    press(QApplication::focusWidget(), Qt::Key_Return);
    const ImageShape before = view().state().shape.value();
    EXPECT_EQ(before.kind, ShapeKind::Ellipse);
    press(find("To Y"), Qt::Key_Up);
    EXPECT_EQ(view().state().shape->to[1], before.to[1] + 1);

    writeDataset(createFile(folder / "colours.h5"), "/x", {8, 8, 3}, std::vector<std::uint8_t>(192));
    open(folder / "colours.h5", "/x", "Image");
    EXPECT_THROW(std::ignore = find("Tool"), std::runtime_error);
}

TEST_F(ImageToolTest, ALinkedPaneAndASavedStateHaveTheSameShape) {
    openBoth();
    trigger("Link the slice");
    pick(find("Tool"), "Line profile");
    enter(find("From Y", &pane(1)), "2.5");
    enter(find("Width", &pane(1)), "4");
    const std::vector<double> values = find<ui::ShapeCurve>({}, &pane(0))->values();
    EXPECT_NEAR(find<ui::ShapeCurve>({}, &pane(1))->values().at(3), values.at(3) + 100'000, 1e-6);
    EXPECT_THAT(saveAndReopen(), HasSubstr("\"version\": 1"));
    EXPECT_EQ(find<ui::ShapeCurve>({}, &pane(0))->values(), values);
}

} // namespace
} // namespace h5prism::test

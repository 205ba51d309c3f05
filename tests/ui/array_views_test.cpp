#include "tests/support/running_job.hpp"
#include "tests/ui/array_views_fixture.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/canvas/image_canvas.hpp"

#include <QTest>

#include <cmath>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using ui::Canvas;

using ImageView = ArrayViewTest;
using PlotView = ArrayViewTest;
using SumsView = ArrayViewTest;

std::int32_t digits(const Coordinates& at) {
    std::int32_t number = 0;
    for (const std::uint64_t index : at) number = 10 * number + static_cast<std::int32_t>(index);
    return number;
}

std::vector<std::string> tickLabels(const ui::Ruler& ruler, ui::Interval visible, double most = 5) {
    std::vector<std::string> labels;
    for (const ui::Tick& tick : ruler.ticks(visible, most)) labels.push_back(tick.label.toStdString());
    return labels;
}

TEST(Rulers, TicksAreRoundAndTellTheirValuesApart) {
    EXPECT_THAT(tickLabels({}, {-0.21, 0.21}), ElementsAre("-0.2", "-0.1", "0", "0.1", "0.2"));
    EXPECT_THAT(tickLabels({}, {1e9 + 0.5, 1e9 + 2.5}, 2), ElementsAre("1000000001", "1000000002"));
    EXPECT_THAT(tickLabels({}, {1e-9, 2e-9}, 2), ElementsAre("1e-9", "1.5e-9", "2e-9"));
    EXPECT_THAT(tickLabels({.axis = 0}, {-0.5, 2.5}, 30), ElementsAre("0", "1", "2"));
    EXPECT_THAT(tickLabels({.axis = 0}, {0, 2e8}, 2), ElementsAre("0", "100M", "200M"));
    EXPECT_THAT(tickLabels({.warp = {ui::Scale::Log}}, {-1, 2}), ElementsAre("0.1", "1", "10", "100"));
    EXPECT_THAT(tickLabels({.warp = {ui::Scale::SymmetricLog}}, {-2.1, 2.1}, 7),
                ElementsAre("-100", "-10", "0", "10", "100"));
}

TEST_F(ImageView, ShowsTheChosenSliceOrReductionAlongAnyTwoAxes) {
    show("Image", {3, 4, 5}, tabulate<std::int32_t>({3, 4, 5}, digits));
    Canvas& image = canvas("Picture");
    EXPECT_EQ(read(image, {{1, 2}, {2, 4}}), "[0, 2, 4] = 24");
    EXPECT_EQ(colourAt(image, image.area().topLeft() + QPointF(3, 3)), viridis(0));
    EXPECT_EQ(colourAt(image, image.area().bottomRight() - QPointF(3, 3)), viridis(255));

    enter(find("index 0"), "2");
    EXPECT_EQ(read(image, {{1, 2}, {2, 4}}), "[2, 2, 4] = 224");
    pick(find("role 0"), "Sum");
    EXPECT_EQ(read(image, {{1, 2}, {2, 4}}), "[sum, 2, 4] = 372");
    view().dimensions().setRange(0, 0, 2);
    pick(find("role 0"), "Mean");
    EXPECT_EQ(read(image, {{1, 2}, {2, 4}}), "[mean 0:2, 2, 4] = 74");

    pick(find("role 0"), "X");
    pick(find("role 2"), "Max");
    EXPECT_EQ(readAt(image, image.area().topRight() + QPointF(-3, 3)), "[2, 0, max] = 204");
}

TEST_F(ImageView, AHotPixelShowsAndIsReadExactlyWhenZoomedOut) {
    constexpr std::int64_t kHot = (1LL << 53) + 1;
    std::vector<std::int64_t> values(1500 * 2001, 1);
    values[1499 * 2001 + 2000] = kHot;
    values[700 * 2001 + 33] = kHot + 2;
    show("Image", {1500, 2001}, values);
    pick(find("Merge"), "Max");
    Canvas& image = canvas("Picture");
    const auto isHot = [](QRgb colour) { return colour == viridis(255); };
    const std::vector<QPointF> hot = pixelsWhere(image, isHot);
    ASSERT_FALSE(hot.empty());
    EXPECT_EQ(readAt(image, hot.front()), "[700, 33] = 9007199254740995");
    EXPECT_EQ(readAt(image, hot.back()), "[1499, 2000] = 9007199254740993");

    view().goTo({700, 33});
    settle();
    EXPECT_LT(image.visible(Canvas::Y).span(), 100);
    EXPECT_EQ(left("Status"), "[700, 33] = 9007199254740995");
    EXPECT_EQ(colourOf(image, {{0, 700}, {1, 33}}), viridis(255));
    EXPECT_EQ(colourOf(image, {{0, 701}, {1, 34}}), viridis(0));

    const double before = image.visible(Canvas::Y).low;
    drag(image, image.pixelOf({{0, 710}, {1, 33}}), image.pixelOf({{0, 700}, {1, 33}}));
    EXPECT_NEAR(image.visible(Canvas::Y).low, before + 10, 1e-6);
    press(&image, Qt::Key_Right);
    EXPECT_EQ(left("Status"), "[700, 34] = 1");
}

TEST_F(ImageView, NumbersAppearInCellsThatHaveRoom) {
    show("Image", {200, 200}, std::vector<std::uint8_t>(40'000, 88));
    Canvas& image = canvas("Picture");
    const auto isInk = [](QRgb colour) { return qRed(colour) > 200; };
    EXPECT_TRUE(pixelsWhere(image, isInk).empty());
    scroll(image, image.area().center(), 10);
    EXPECT_FALSE(pixelsWhere(image, isInk).empty());
}

TEST_F(ImageView, ScalesRangesAndSpecialValuesHaveTheirColours) {
    show<float>("Image", {2, 3}, {1, 10, 10000, NAN, INFINITY, -INFINITY});
    auto& image = *find<ui::ImageCanvas>("Picture");
    const auto colour = [&](std::uint64_t row, std::uint64_t column) {
        return colourAt(image, image.pixelOf({{0, row}, {1, column}}) + QPointF(25, 25));
    };
    EXPECT_EQ(colour(1, 0), image.shading().nanColour());
    EXPECT_EQ(colour(1, 1), ui::Shading::kPlusInfinity);
    EXPECT_EQ(colour(1, 2), ui::Shading::kMinusInfinity);
    EXPECT_EQ(colour(0, 1), viridis(0));
    pick(find("Scale"), "Log");
    EXPECT_EQ(colour(0, 1), viridis(64));
    pick(find("Scale"), "dB of amplitude");
    EXPECT_EQ(image.shading().range(), (ui::Interval{0, 80}));

    click(find("Range"));
    enter(find("Highest value"), "39");
    EXPECT_EQ(colour(0, 1), viridis(131));
    QWidget& histogram = *find("Range picker");
    drag(histogram, {8, 50}, QRectF(histogram.rect()).center() - QPointF(75, 0));
    EXPECT_NEAR(image.shading().range().low, 20, 0.5);
    EXPECT_NEAR(image.shading().range().high, 39, 1e-9);
    QApplication::activePopupWidget()->close();
}

TEST_F(ImageView, AnOutlierLeavesTheRangePickerItsRoom) {
    std::vector<std::int32_t> values = tabulate<std::int32_t>({10, 10}, digits);
    values[0] = 1'000'000'000;
    show("Image", {10, 10}, values);
    click(find("Range"));
    QWidget& picker = *find("Range picker");
    drag(picker, {picker.width() - 7.0, 50}, QRectF(picker.rect()).center());
    const ui::Interval range = find<ui::ImageCanvas>("Picture")->shading().range();
    EXPECT_EQ(range.low, 1);
    EXPECT_NEAR(range.high, 55, 5);
    QApplication::activePopupWidget()->close();
}

TEST(Shadings, PercentilesLeaveOutliersOutAndDivergingMapsCentreOnZero) {
    std::vector<double> values{-1e9, 1e9};
    for (int i = -49; i < 150; ++i) values.push_back(i);
    EXPECT_EQ(ui::Shading({.range = {ui::RangeMode::Percentile}}, values).range(), (ui::Interval{-48, 148}));
    EXPECT_EQ(ui::Shading({.map = ui::ColourMap::Diverging}, std::span(values).subspan(2)).range(),
              (ui::Interval{-149, 149}));
}

TEST_F(ImageView, ProfilesRunThroughTheClickedPixel) {
    show("Image", {4, 5}, tabulate<std::int32_t>({4, 5}, digits));
    click(find("Row and column profiles"));
    click(&canvas("Picture"), canvas("Picture").pixelOf({{0, 3}, {1, 1}}).toPoint());
    EXPECT_EQ(read(canvas("Row profile"), {{1, 4}}), "[3, 4] = 34");
    EXPECT_EQ(read(canvas("Column profile"), {{0, 2}}), "[2, 1] = 21");
}

TEST_F(ImageView, ThreeChannelsOpenAsColours) {
    show({}, {6, 8, 3},
         tabulate<std::uint8_t>({6, 8, 3}, [](const Coordinates& at) { return 10 * at[1] + 70 * at[2]; }));
    EXPECT_EQ(colourOf(canvas("Picture"), {{0, 1}, {1, 5}}), qRgb(50, 120, 190));
    EXPECT_EQ(read(canvas("Picture"), {{0, 1}, {1, 5}}), "[1, 5, :] = 50, 120, 190");
}

TEST_F(ImageView, PlayStepsThroughEverySlice) {
    show("Image", {3, 4, 5}, tabulate<std::int32_t>({3, 4, 5}, digits));
    std::vector<double> lows;
    const auto& image = *find<ui::ImageCanvas>("Picture");
    const auto watching =
        QObject::connect(&view(), &ui::View::drawn, [&] { lows.push_back(image.shading().range().low); });
    view().dimensions().togglePlay();
    waitUntil([&] { return lows.size() >= 3; });
    QObject::disconnect(watching);
    EXPECT_THAT(std::span(lows).first(3), ElementsAre(100, 200, 0));
}

TEST_F(ImageView, PlayReadsTheNextChunksAhead) {
    constexpr std::uint64_t kDepth = 1000;
    constexpr std::size_t kChunkBytes = kDepth * 40 * 50;
    const Id creation = chunked({1, kDepth, 40, 50});
    ok(H5Pset_fletcher32(creation));
    writeDataset(createFile(file), "/x", {2, 3 * kDepth, 40, 50}, std::vector<std::uint8_t>(6 * kChunkBytes),
                 creation);
    open(file, "/x[1, ::-1]", "Image");
    const pid_t worker = childOf(childOf(getpid()));
    const std::uint64_t before = bytesReadBy(worker);
    view().dimensions().togglePlay();
    waitUntil([&] { return bytesReadBy(worker) > before + kChunkBytes; }, "the next chunk");
    view().dimensions().togglePlay();
    settle();
    EXPECT_LT(view().state().dimensions[0].index, kDepth);
    view().dimensions().setIndex(0, kDepth);
    settle();
    EXPECT_LT(bytesReadBy(worker), before + 2 * kChunkBytes);
}

TEST_F(ImageView, ADamagedChunkIsMarkedAndNamed) {
    {
        const Id handle = createFile(file);
        const Id creation = chunked({50, 50});
        ok(H5Pset_fletcher32(creation));
        writeDataset(handle, "/x", {100, 100}, std::vector<std::uint8_t>(10'000, 3), creation);
        const std::array<hsize_t, 2> at{50, 0};
        ok(H5Dwrite_chunk(Id(H5Dopen2(handle, "/x", H5P_DEFAULT)), H5P_DEFAULT, 0, at.data(), 2504,
                          std::string(2504, 'x').data()));
    }
    open(file, "/x", "Image");
    Canvas& image = canvas("Picture");
    EXPECT_THAT(remark(), HasSubstr("[50, 0]"));
    EXPECT_EQ(read(image, {{0, 70}, {1, 70}}), "[70, 70] = 3");
    EXPECT_THAT(read(image, {{0, 70}, {1, 20}}),
                testing::AllOf(HasSubstr("[50, 0]"), testing::Not(HasSubstr(" = "))));
    const auto hatching = pixelsWhere(image, [](QRgb colour) { return colour == ui::colours().error.rgb(); });
    ASSERT_GT(hatching.size(), 1000);
    EXPECT_EQ(image.spotAt(hatching[hatching.size() / 2]).at(0) / 50, 1);
}

TEST_F(ImageView, DimensionScalesAndUnitsLabelTheAxes) {
    {
        const Id handle = createFile(file);
        const auto label = [&](const char* path, const char* name, const std::string& text) {
            const Id type = H5Tcopy(H5T_C_S1);
            ok(H5Tset_size(type, text.size()));
            writeAttribute(handle, path, name, type, {}, text.data());
        };
        writeDataset(handle, "/x", {2, 3}, tabulate<std::int32_t>({2, 3}, digits));
        writeDataset<double>(handle, "/height", {2}, {-5, 5});
        writeDataset<float>(handle, "/time", {3}, {0.1F, 0.2F, 0.9F});
        label("/x", "axes", "height:time");
        label("/x", "units", "K");
        label("/time", "units", "<b>s");
    }
    open(file, "/x", "Image");
    Canvas& image = canvas("Picture");
    EXPECT_EQ(image.ruler(Canvas::X).title(), "time (<b>s)");
    EXPECT_EQ(readAt(image, image.area().topRight() + QPointF(-3, 3)),
              "[1, 2] = 12 K     time 0.9 <b>s     height 5");
    open(file, "/x", "Plot");
    EXPECT_FLOAT_EQ(canvas("Curves").toPosition(Canvas::X, canvas("Curves").pixelOf({{1, 1}}).x()), 0.2F);
}

TEST_F(ImageView, KeepsItsZoomWhenTheFileIsReplaced) {
    show("Image", {300, 300}, std::vector<std::int32_t>(90'000, 1));
    Canvas& image = canvas("Picture");
    scroll(image, image.pixelOf({{0, 100}, {1, 100}}), 5);
    const ui::Interval zoomed = image.visible(Canvas::Y);
    writeDataset(createFile(folder / "next"), "/x", {300, 300}, std::vector<std::int32_t>(90'000, 2));
    std::filesystem::rename(folder / "next", file);
    waitUntil([&] { return read(image, {{0, 100}, {1, 100}}) == "[100, 100] = 2"; });
    EXPECT_EQ(image.visible(Canvas::Y), zoomed);
}

TEST_F(PlotView, AOneSampleGlitchIsDrawnFoundAndSharpened) {
    std::vector<float> values(3'000'000, 0.25F);
    values[1'234'567] = 5;
    show({}, {values.size()}, values);
    Canvas& plot = canvas("Curves");
    const auto curve = pixelsWhere(plot, [](QRgb colour) { return qBlue(colour) > qRed(colour) + 60; });
    ASSERT_FALSE(curve.empty());
    const QPointF tip = curve.front();
    EXPECT_NEAR(plot.toPosition(Canvas::Y, tip.y()), 5, 0.1);
    EXPECT_EQ(readAt(plot, tip + QPointF(4, 0)), "x[1234567] = 5");

    click(&plot, tip.toPoint());
    for (int i = 0; i < 18; ++i) view().zoom(1);
    settle();
    EXPECT_LT(plot.visible(Canvas::X).span(), 20);
    EXPECT_EQ(readAt(plot, {plot.pixelOf({{0, 1'234'568}}).x(), plot.area().bottom() - 9}),
              "x[1234568] = 0.25");

    click(find("Zoom to fit"));
    click(find("Logarithmic X"));
    EXPECT_NEAR(plot.visible(Canvas::X).high, std::log10(3e6), 0.01);
    EXPECT_EQ(readAt(plot, {plot.toPixel(Canvas::X, 1), plot.area().bottom() - 9}), "x[10] = 0.25");
}

TEST_F(PlotView, AZoomOnNeighbouringDoublesKeepsThemApart) {
    show("Plot", {3}, std::vector{1.5, std::nextafter(1.5, 2.0), 1.5});
    Canvas& plot = canvas("Curves");
    scroll(plot, {plot.area().left() - 5, plot.area().center().y()}, 2);
    EXPECT_GT(plot.visible(Canvas::Y).span(), 0);
    EXPECT_TRUE(std::isfinite(plot.toPixel(Canvas::Y, 1.5)));
}

TEST_F(PlotView, SteppingToIndexZeroOfALogarithmicRulerKeepsTheZoom) {
    show("Plot", {1000}, tabulate<std::int32_t>({1000}, digits));
    click(find("Logarithmic X"));
    view().goTo({1});
    settle();
    Canvas& plot = canvas("Curves");
    ASSERT_TRUE(plot.isZoomed(Canvas::X));
    press(&plot, Qt::Key_Left);
    EXPECT_EQ(view().state().mark.at(0), 0U);
    EXPECT_TRUE(plot.isZoomed(Canvas::X));
}

TEST_F(PlotView, ACurveBreaksWhereValuesAreMissing) {
    std::vector<float> values(300);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = i >= 100 && i < 200 ? NAN : static_cast<float>(i);
    show({}, {values.size()}, values);
    Canvas& plot = canvas("Curves");
    std::array<int, 3> pixels{};
    for (const QPointF& pixel :
         pixelsWhere(plot, [](QRgb colour) { return qBlue(colour) > qRed(colour) + 60; })) {
        const double x = plot.toPosition(Canvas::X, pixel.x());
        ++pixels.at(x < 103 ? 0 : x > 196 ? 2 : 1);
    }
    EXPECT_THAT(pixels, testing::ElementsAre(testing::Gt(100), 0, testing::Gt(100)));
}

TEST_F(PlotView, ShowsSeveralCurvesAndOneDatasetAgainstAnother) {
    {
        const Id handle = createFile(file);
        writeDataset<double>(handle, "/x", {3, 2}, {1, 100, 2, 200, 3, 300});
        writeDataset<double>(handle, "/rising", {3}, {10, 20, 1000});
        writeDataset<double>(handle, "/jumbled", {3}, {7, -1, 4});
        writeDataset<double>(handle, "/short", {2}, {0, 1});
    }
    open(file, "/x", "Plot");
    Canvas& plot = canvas("Curves");
    const auto at = [](Canvas& on, double x, double y) {
        return QPointF(on.toPixel(Canvas::X, x), on.toPixel(Canvas::Y, y));
    };
    EXPECT_EQ(readAt(plot, at(plot, 1, 190)), "x[1, 1] = 200");
    drop(find("Add curve"), {file, "/jumbled"});
    click(find("Logarithmic Y"));
    EXPECT_EQ(readAt(plot, at(plot, 0, std::log10(7))), "jumbled[0] = 7");
    click(find("Logarithmic Y"));

    enter(find("Against"), "/rising");
    EXPECT_EQ(readAt(plot, at(plot, 1000, 300)), "x[2, 1] = 300     rising 1000");
    enter(find("Against"), "/jumbled");
    EXPECT_EQ(readAt(plot, at(plot, -1, 200)), "x[1, 1] = 200     jumbled -1");
    click(find("Remove the added curves"));
    pick(find("role 1"), "Index");
    EXPECT_EQ(readAt(canvas("Scatter"), at(canvas("Scatter"), -1, 2)), "[1]   jumbled -1   x 2");
    enter(find("Against"), "/short");
    EXPECT_THAT(plot.title().toStdString(), HasSubstr("short has neither this shape nor the length of X"));
}

TEST_F(PlotView, ComplexValuesShowAsEachPartAndAsAConstellation) {
    const Extents extents{2, 3, 2000};
    show("Plot", extents, tabulate<Complex<float>>(extents, [](const Coordinates& at) {
             return at[0] == 0 ? Complex<float>{-6, 8} : Complex<float>{6, at[1] == 0 ? 8.0F : -8.0F};
         }));
    for (const auto& [form, value] : {std::pair{"Magnitude", 10.0},
                                      {"dB of amplitude", 20},
                                      {"dB of power", 10},
                                      {"Phase", std::atan2(8, -6)},
                                      {"Real", -6},
                                      {"Imaginary", 8}}) {
        pick(find("Show"), form);
        EXPECT_NEAR(canvas("Curves").visible(Canvas::Y).at(0.5), value, 1e-6) << form;
    }
    EXPECT_THAT(read(canvas("Curves"), {}), testing::EndsWith("] = -6+8j"));

    pick(find("Show"), "Constellation");
    EXPECT_EQ(remark(), "12,000 points");
    Canvas& scatter = canvas("Scatter");
    const auto densest = pixelsWhere(scatter, [](QRgb colour) { return colour == viridis(255); });
    ASSERT_FALSE(densest.empty());
    EXPECT_NEAR(scatter.toPosition(Canvas::X, densest[0].x()), -6, 0.1);
    EXPECT_NEAR(scatter.toPosition(Canvas::Y, densest[0].y()), 8, 0.1);
    EXPECT_THAT(readAt(scatter, densest[0]), HasSubstr("points here: 6,000"));
    pick(find("role 1"), "Index");
    EXPECT_EQ(remark(), "4,000 points");
}

TEST_F(SumsView, ShowsThreeProjectionsThatAgreeAndVerifies) {
    show({}, {4, 5, 6}, tabulate<std::int32_t>({4, 5, 6}, digits));
    EXPECT_EQ(read(canvas("Projection 0"), {{1, 1}, {2, 2}}), "[sum, 1, 2] = 648");
    EXPECT_EQ(read(canvas("Projection 1"), {{0, 3}, {2, 0}}), "[3, sum, 0] = 1600");
    EXPECT_EQ(read(canvas("Projection 2"), {{0, 0}, {1, 4}}), "[0, 4, sum] = 255");
    EXPECT_EQ(colourAt(canvas("Projection 1"), canvas("Projection 1").area().bottomRight() - QPointF(2, 2)),
              viridis(255));
    EXPECT_EQ(left("Totals"), "Totals agree:  20700  =  20700  =  20700");
    EXPECT_THAT(remark(), testing::MatchesRegex("480 B in .*s · .*B/s · (cpu|gpu:0)"));
    click(find("Verify"));
    EXPECT_EQ(find<ui::StatusLine>("Totals")->right(), "Verified, largest error 0");
    pick(find("Operation"), "Max");
    EXPECT_EQ(left("Totals"), "Maxima agree:  345  =  345  =  345");
}

TEST_F(SumsView, TheProjectionsShareACrosshair) {
    show("Sums", {40, 40, 40}, std::vector<std::uint8_t>(64'000, 1));
    const auto whiteLines = [&](const char* name) {
        return pixelsWhere(canvas(name),
                           [](QRgb colour) { return qRed(colour) > 220 && qRed(colour) < 250; });
    };
    EXPECT_TRUE(whiteLines("Projection 1").empty());
    mouse(canvas("Projection 0"), QEvent::MouseMove, canvas("Projection 0").pixelOf({{1, 7}, {2, 31}}));
    EXPECT_EQ(canvas("Projection 1").spotAt(whiteLines("Projection 1").at(9)).at(2), 31);
    EXPECT_EQ(canvas("Projection 2").spotAt(whiteLines("Projection 2").at(9)).at(1), 7);
}

TEST_F(SumsView, ARegionIsSummedAgainWhileItIsDragged) {
    show("Sums", {4, 5, 6}, tabulate<std::int32_t>({4, 5, 6}, digits));
    Canvas& top = canvas("Projection 0");
    mouse(top, QEvent::MouseButtonPress, top.pixelOf({{1, 1}, {2, 2}}), Qt::LeftButton);
    mouse(top, QEvent::MouseMove, top.pixelOf({{1, 2}, {2, 4}}), Qt::LeftButton);
    EXPECT_EQ(left("Totals"), "Totals agree:  4032  =  4032  =  4032");
    mouse(top, QEvent::MouseButtonRelease, top.pixelOf({{1, 2}, {2, 4}}));
    EXPECT_EQ(canvas("Projection 1").title(), "Sum along axis 1 1:3");
    EXPECT_EQ(read(canvas("Projection 1"), {{0, 3}, {2, 2}}), "[3, sum 1:3, 2] = 634");
    EXPECT_EQ(read(canvas("Projection 2"), {{0, 0}, {1, 1}}), "[0, 1, sum 2:5] = 39");
    EXPECT_EQ(session().region(), (Selection{{0, 4}, {1, 2}, {2, 3}}));

    trigger("Statistics");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Mean"), "168");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Max at"), "[3, 2, 4]");

    drag(top, top.pixelOf({{1, 1}, {2, 3}}), top.pixelOf({{1, 4}, {2, 0}}));
    EXPECT_EQ(session().region(), (Selection{{0, 4}, {3, 2}, {0, 3}}));
    click(find("Verify"));
    EXPECT_EQ(find<ui::StatusLine>("Totals")->right(), "Verified, largest error 0");

    press(&top, Qt::Key_Escape);
    EXPECT_EQ(find<ui::StatusLine>("Totals")->right(), "");
    EXPECT_EQ(session().region(), std::nullopt);
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Finite"), "120");
    EXPECT_EQ(read(canvas("Projection 1"), {{0, 3}, {2, 0}}), "[3, sum, 0] = 1600");
    EXPECT_THAT(left("Totals"), HasSubstr("20700"));
}

TEST_F(SumsView, AClickShowsTheValuesThatAddUpToAPixel) {
    show("Sums", {4, 5, 6}, tabulate<std::int32_t>({4, 5, 6}, digits));
    click(&canvas("Projection 1"), canvas("Projection 1").pixelOf({{0, 3}, {2, 1}}).toPoint());
    EXPECT_EQ(canvas("Line").title(), "Values at [3, :, 1] sum 1605");
    EXPECT_EQ(read(canvas("Line"), {{1, 4}}), "[3, 4, 1] = 341");
}

TEST_F(SumsView, WorksOnAComplexFieldOfRankTwo) {
    struct Record {
        Complex<float> z;
        double other;
    };
    const std::array<Record, 4> records{{{{1, 2}, 9}, {{3, 4}, 9}, {{5, -6}, 9}, {{NAN, 0}, 9}}};
    const Id type = H5Tcreate(H5T_COMPOUND, sizeof(Record));
    ok(H5Tinsert(type, "z", 0, makeType(DType::Complex64)));
    ok(H5Tinsert(type, "other", offsetof(Record, other), H5T_NATIVE_DOUBLE));
    writeDataset(createFile(file), "/x", type, {2, 2}, records.data());
    open(file, "/x/z", "Sums");
    EXPECT_EQ(left("Totals"), "Totals are NaN; Skip NaN leaves such values out");
    click(find("Leave NaN out"));
    EXPECT_EQ(read(canvas("Projection 0"), {{1, 0}}),
              "[sum, 0] = 6-4j     magnitude 7.2111 (17.16 dB of amplitude)");
    EXPECT_EQ(left("Totals"), "Totals agree:  9+0j  =  9+0j");
}

TEST_F(SumsView, SaysWhenLeavingNanOutDoesNotHelp) {
    show<float>("Sums", {2, 2}, {INFINITY, NAN, 1, -INFINITY});
    click(find("Leave NaN out"));
    EXPECT_EQ(left("Totals"), "Totals are NaN even with NaN left out");
}

TEST_F(SumsView, FurtherAxesAreSummedOrIndexed) {
    show("Sums", {2, 2, 2, 2}, tabulate<std::int32_t>({2, 2, 2, 2}, digits));
    EXPECT_EQ(read(canvas("Projection 1"), {{2, 0}, {3, 0}}), "[sum, sum, 0, 0] = 2200");
    pick(find("role 0"), "Index");
    EXPECT_EQ(read(canvas("Projection 1"), {{2, 0}, {3, 0}}), "[0, sum, 0, 0] = 100");
    pick(find("role 0"), "X");
    EXPECT_EQ(read(canvas("Projection 1"), {{0, 1}, {2, 0}}), "[1, sum, 0, 0] = 2100");
}

} // namespace
} // namespace h5prism::test

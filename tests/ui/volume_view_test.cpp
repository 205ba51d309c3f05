#include "tests/ui/scaled_array_fixture.hpp"
#include "ui/views/volume/opacity_editor.hpp"
#include "ui/views/volume/scene_canvas.hpp"

#include <QAccessible>

#include <algorithm>
#include <cmath>
#include <span>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

class VolumeViews : public ScaledArrayTest {
protected:
    [[nodiscard]] ui::SceneCanvas& scene(std::size_t number = 0) const {
        return *find<ui::SceneCanvas>({}, &pane(number));
    }

    /// A bright block of three elements a side around [4, 15, 22].
    void showBlock() {
        writeScaled({12, 20, 30}, {2, 1, 1}, [](const Coordinates& at) {
            return at[0] - 3 < 3 && at[1] - 14 < 3 && at[2] - 21 < 3 ? 500 : 0;
        });
        open(file, "/x", "Volume");
    }

    /// Whether a pixel has a colour of the map, and none of the greys of the box and the page.
    static bool isColourful(QRgb colour) { return QColor(colour).saturationF() > 0.3; }

    const ui::Spot block{{0, 4}, {1, 15}, {2, 22}};
};

TEST_F(VolumeViews, AlongEachAxisTheSumEqualsTheSumsViewAndLiesTheSameWayUp) {
    const Extents extents{5, 6, 7};
    const auto valueAt = [](const Coordinates& at) {
        const auto mixed = static_cast<std::int32_t>((at[0] * 131 + at[1] * 37 + at[2] * 11) * 7919 % 1000);
        return mixed % 7 == 0 ? kFill : mixed;
    };
    writeScaled(extents, {3, -1, 2}, valueAt);
    open(file, "/x", "Volume");
    pick(find("Rendering"), "Sum");
    trigger("Split");
    trigger("Sums");
    for (std::size_t axis = 0; axis < 3; ++axis) {
        SCOPED_TRACE(axis);
        press(&scene(), std::array{Qt::Key_Z, Qt::Key_Y, Qt::Key_X}[axis]);
        ui::Canvas& sums = canvasIn(1, QString("Projection %1").arg(axis));
        Extents pixels = extents;
        pixels[axis] = 1;
        Coordinates at(3);
        do {
            const ui::Spot spot{{0, at[0]}, {1, at[1]}, {2, at[2]}};
            std::int32_t sum = 0;
            for (Coordinates on = at; on[axis] < extents[axis]; ++on[axis]) sum += std::max(valueAt(on), 0);
            const QPointF inScene = scene().pixelShowing(spot);
            EXPECT_EQ(scene().valueAt(inScene), sum);
            mouse(sums, QEvent::MouseMove, sums.pixelOf(spot));
            EXPECT_THAT(statusIn(1), HasSubstr("] = " + std::to_string(sum) + ' '));
            // Both lie on the same side of their picture's middle.
            const QPointF inSums = sums.pixelOf(spot) - sums.area().center();
            EXPECT_GT(inSums.x() * (inScene - scene().area().center()).x(), -1);
            EXPECT_GT(inSums.y() * (inScene - scene().area().center()).y(), -1);
        } while (advance(at, pixels));
        QEvent leave(QEvent::Leave);
        QApplication::sendEvent(&sums, &leave);
    }
}

TEST_F(VolumeViews, TheDemosSculptureTurnsFromHToFiveToPrism) {
    trigger("Open the demo");
    trigger("Volume");
    pick(find("Rendering"), "Sum");
    // Three rows of three places in each shadow, from the top, which are bright or dark.
    const auto glyph = [&](const std::array<double, 3>& rows, const std::array<double, 3>& columns) {
        std::string seen;
        for (const double y : rows) {
            for (const double x : columns) {
                const QPointF pixel =
                    scene().area().center() + QPointF(x, y) * scene().area().width() / std::sqrt(12.0);
                seen += qGreen(colourAt(scene(), pixel)) > 65 ? '#' : '.';
            }
            seen += ' ';
        }
        return seen;
    };
    view().change([](ui::ViewState& state) { state.mark = {{0, 0}, {1, 0}, {2, 0}}; });
    click(find("Look along Z"));
    EXPECT_EQ(glyph({-0.45, 0, 0.45}, {-0.45, 0, 0.45}), "#.# ### #.# ");
    click(find("Look along Y"));
    EXPECT_EQ(glyph({-0.55, -0.3, 0.24}, {-0.38, 0, 0.43}), "### #.. ..# ");
    click(find("Look along X"));
    EXPECT_EQ(glyph({-0.5, 0.15, 0.52}, {-0.4, 0, 0.4}), ".#. #.# ### ");
}

TEST_F(VolumeViews, ItTurnsByMouseAndKeysAndEndsSharp) {
    showBlock();
    EXPECT_TRUE(isColourful(colourAt(scene(), scene().pixelShowing(block))));
    const QPointF before = scene().pixelShowing(block);
    const ui::Orbit start = view().state().volume.orbit;
    drag(scene(), scene().area().center(), scene().area().center() + QPointF(200, 20));
    EXPECT_EQ(view().state().volume.orbit, (ui::Orbit{start.azimuth - 100, start.elevation + 10}));
    EXPECT_FALSE(isColourful(colourAt(scene(), before)));
    EXPECT_TRUE(isColourful(colourAt(scene(), scene().pixelShowing(block))));

    press(&scene(), Qt::Key_Up, Qt::ShiftModifier);
    EXPECT_FALSE(scene().shown()->isDraft);
    EXPECT_EQ(scene().shown()->query.camera.width, scene().area().width());
    EXPECT_EQ(scene().shown()->orbit.elevation, start.elevation - 5);
    const QAccessibleInterface& spoken = *QAccessible::queryAccessibleInterface(&scene());
    EXPECT_EQ(spoken.text(QAccessible::Name), "3-D view of x");
    EXPECT_EQ(spoken.text(QAccessible::Value), "Shaded, from azimuth -128° and elevation 15°");
    press(&scene(), Qt::Key_Home);
    EXPECT_EQ(scene().pixelShowing(block), before);
}

TEST_F(VolumeViews, AClickOnTheVolumeOrASliceMovesTheSlices) {
    showBlock();
    pick(find("Rendering"), "Max");
    EXPECT_EQ(colourAt(scene(), scene().pixelShowing(block)), viridis(255));
    EXPECT_THAT(readAt(scene(), scene().pixelShowing(block)), HasSubstr("Max of this ray ≈ 500"));
    click(&scene(), scene().pixelShowing(block).toPoint());
    EXPECT_THAT(left("Status"), HasSubstr("] = 500"));
    for (const char* name : {"Slice across X", "Slice across Y", "Slice across Z"})
        EXPECT_THAT(read(canvas(name), block), HasSubstr("] = 500")) << name;

    ui::Canvas& top = canvas("Slice across Z");
    click(&top, top.pixelOf({{1, 2}, {2, 22}}).toPoint());
    EXPECT_EQ(canvas("Slice across Y").title(), "y = 2 mm");
    EXPECT_EQ(colourOf(canvas("Slice across Y"), {{0, 3}, {2, 21}}), viridis(0));
}

TEST_F(VolumeViews, TheBoxAndTheSlicesAreTrueToScale) {
    showBlock();
    press(&scene(), Qt::Key_Y);
    const QPointF reach =
        scene().pixelShowing({{0, 10}, {1, 0}, {2, 10}}) - scene().pixelShowing({{0, 0}, {1, 0}, {2, 0}});
    EXPECT_NEAR(reach.y() / reach.x(), -2, 0.01);
    const QRectF slice = canvas("Slice across Y").area();
    EXPECT_NEAR(slice.height() / slice.width(), 24.0 / 30, 0.02);
}

TEST_F(VolumeViews, CoordinatesWithoutAUnitMakeNoSliverAndUnevenSlicesSaySo) {
    {
        const Id handle = createFile(file);
        writeDataset(handle, "/x", {3, 2, 2}, std::vector<float>(12, 1));
        writeDataset(handle, "/t", {3}, std::vector<double>{0, 1000, 5000});
        for (const char* name : {"/y", "/w"}) writeDataset(handle, name, {2}, std::vector<double>{0, 0.01});
        const Id text = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(text, 5));
        writeAttribute(handle, "/x", "axes", text, {}, "t:y:w");
    }
    open(file, "/x", "Volume");
    const ui::Stage& stage = scene().shown()->stage;
    EXPECT_NEAR(stage.side(0).length / stage.side(2).length, 0.25, 1e-9);
    EXPECT_EQ(canvas("Slice across Y").title(), "y = 0.01 not to scale");
    EXPECT_EQ(canvas("Slice across Z").title(), "t = 1000");
}

TEST_F(VolumeViews, NanIsLeftOutOfAReducedAxisTooAndTheTitleSaysSo) {
    std::vector<float> values(16, 1);
    values[0] = NAN;
    show("Volume", {2, 2, 2, 2}, values);
    pick(find("Rendering"), "Sum");
    press(&scene(), Qt::Key_Z);
    const auto firstRay = [&] { return scene().valueAt(scene().pixelShowing({{1, 0}, {2, 0}, {3, 0}})); };
    EXPECT_EQ(firstRay(), 1);
    EXPECT_EQ(scene().title(), "Sum without NaN");
    view().dimensions().setRole(0, ui::Role::Sum);
    settle();
    EXPECT_EQ(firstRay(), 3);
    EXPECT_TRUE(scene().title().endsWith("without NaN"));
}

TEST_F(VolumeViews, AnInfiniteRayHasAKey) {
    std::vector<float> values(27, 1);
    values[26] = INFINITY;
    show("Volume", {3, 3, 3}, values);
    pick(find("Rendering"), "Max");
    const QImage heading =
        scene().grab({0, 0, scene().width(), static_cast<int>(scene().area().top())}).toImage();
    const std::span pixels(reinterpret_cast<const QRgb*>(heading.bits()),
                           heading.sizeInBytes() / sizeof(QRgb));
    EXPECT_GT(std::ranges::count(pixels, ui::Shading::kPlusInfinity), 0);
}

TEST_F(VolumeViews, ARegionCropsItAndFollowsALinkedSumsPane) {
    showBlock();
    pick(find("Rendering"), "Max");
    const auto showsBlock = [&] {
        return !pixelsWhere(scene(), [](QRgb colour) { return colour == viridis(255); }).empty();
    };
    ui::Canvas& top = canvas("Slice across Z");
    drag(top, top.pixelOf({{1, 1}, {2, 2}}), top.pixelOf({{1, 18}, {2, 15}}));
    EXPECT_EQ(view().region(), (Selection{{0, 12}, {1, 18}, {2, 14}}));
    EXPECT_FALSE(showsBlock());
    press(&scene(), Qt::Key_Escape);
    EXPECT_TRUE(showsBlock());

    trigger("Split");
    trigger("Sums");
    trigger("Link the slice");
    view().dimensions().setRange(0, 7, 4);
    settle();
    EXPECT_EQ(stateIn(0).dimensions[0].range(), (Range{7, 4}));
    EXPECT_FALSE(showsBlock());
}

TEST_F(VolumeViews, TheOpacityCurveIsEditedByMouseAndKeys) {
    showBlock();
    auto& editor = *find<ui::OpacityEditor>();
    const QPointF corner = scene().pixelShowing({{0, 10}, {1, 2}, {2, 3}});
    EXPECT_FALSE(isColourful(colourAt(scene(), corner)));
    drag(editor, editor.pixelOf({0, 0}), editor.pixelOf({0, 1}) - QPointF(5, 0));
    EXPECT_EQ(view().state().volume.opacity.at(0), (ui::OpacityPoint{0, 1}));
    EXPECT_TRUE(isColourful(colourAt(scene(), corner)));
    press(&editor, Qt::Key_Down, Qt::ShiftModifier);
    EXPECT_EQ(editor.accessibleDescription(), "Point 1 of 4: opacity 0.9 at 0");
    press(&editor, Qt::Key_Delete);
    EXPECT_FALSE(isColourful(colourAt(scene(), corner)));
    press(&editor, Qt::Key_Home);
    EXPECT_TRUE(view().state().volume.opacity.empty());
}

TEST_F(VolumeViews, AtFirstTheAirAroundABodyIsClearAndARareHollowIsSolid) {
    // The body fills most of the volume, so that the median is its value.
    writeScaled({20, 20, 20}, {1, 1, 1}, [](const Coordinates& at) {
        return at[0] >= 14 ? -1000 : at[0] == 3 ? 1000 : 0;
    });
    open(file, "/x", "Volume");
    press(&scene(), Qt::Key_Y);
    const auto isShownAt = [&](std::uint64_t z) {
        return isColourful(colourAt(scene(), scene().pixelShowing({{0, z}, {1, 0}, {2, 4}})));
    };
    EXPECT_TRUE(isShownAt(3));
    EXPECT_FALSE(isShownAt(17));

    file = folder / "hollow.h5";
    writeScaled({40, 40, 40}, {1, 1, 1}, [](const Coordinates& at) { return at[0] == 17 ? -1000 : 0; });
    open(file, "/x", "Volume");
    press(&scene(), Qt::Key_Y);
    EXPECT_FALSE(isShownAt(3));
    EXPECT_TRUE(isShownAt(17));
}

TEST_F(VolumeViews, LinkedVolumesTurnTogetherAndASavedStateShowsTheSame) {
    showBlock();
    trigger("Split");
    for (const char* link : {"Link the slice", "Link the zoom", "Link the colour range"}) trigger(link);
    press(&scene(1), Qt::Key_Left, Qt::ShiftModifier);
    press(find("Opacity curve", &pane(1)), Qt::Key_Up);
    scroll(scene(1), scene(1).area().center(), 1);
    const ui::ViewState before = stateIn(1);
    EXPECT_NE(before.volume.orbit, ui::Orbit());
    EXPECT_EQ(stateIn(0).volume, before.volume);
    EXPECT_EQ(scene(0).visible(ui::Canvas::X), scene(1).visible(ui::Canvas::X));

    EXPECT_THAT(saveAndReopen(), HasSubstr("\"version\": 2"));
    EXPECT_EQ(stateIn(1), before);
    EXPECT_TRUE(isColourful(colourAt(scene(), scene().pixelShowing(block))));
}

TEST_F(VolumeViews, OneTooLargeForTheMemorySaysSoUntilItIsCropped) {
    session().engine().setSettings({.memory = 4 << 20});
    show("Volume", {80, 80, 80}, std::vector<float>(80 * 80 * 80, 1));
    EXPECT_THAT(remark(), HasSubstr("coarser"));
    EXPECT_EQ(scene().title(), "Shaded in cells of 4 × 2 × 2");
    view().dimensions().setRange(0, 10, 20);
    settle();
    EXPECT_EQ(remark(), "");
    EXPECT_EQ(scene().title(), "Shaded");
}

TEST_F(VolumeViews, ItIsOfferedForThreeAxesOnlyAndMakesAFigure) {
    show("", {1, 40, 40}, std::vector<float>(1600, 1));
    EXPECT_FALSE(pane(0).offers(ui::ViewId::Volume));
    const std::string png = folder / "figure.png";
    EXPECT_EQ(launch({file + "::/x", "--view", "volume", "--figure", png}), 2);
    ASSERT_EQ(launch({a + "::/x", "--view", "volume", "--figure", png, "--size", "900x600"}), 0) << errors;
    const QImage figure(QString::fromStdString(png));
    EXPECT_TRUE(isColourful(figure.pixel(300, 300)));
    EXPECT_EQ(figure.pixel(2, 597), qRgb(255, 255, 255));
}

} // namespace
} // namespace h5prism::test

#include "tests/ui/workbench_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/table_grid.hpp"

#include <QComboBox>
#include <QToolButton>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using ui::Canvas;

using SplitWindow = WorkbenchTest;

TEST_F(SplitWindow, ShowsUpToFourSourcesAndThePanelsFollowTheActiveOne) {
    open(a, "/x", "Image");
    EXPECT_THROW(std::ignore = find("Link the zoom"), std::runtime_error);
    enter(find("index 0"), "2");
    trigger("Split");
    EXPECT_EQ(stateIn(1), stateIn(0));
    open(b, "/x");
    enter(find("index 0"), "4");
    EXPECT_EQ(read(canvasIn(0), {{1, 7}, {2, 9}}), "[2, 7, 9] = 20709");
    mouse(canvasIn(1), QEvent::MouseMove, canvasIn(1).pixelOf({{1, 7}, {2, 9}}));
    EXPECT_EQ(statusIn(1), "[4, 7, 9] = 140709");
    EXPECT_EQ(pane(0).title(), "a.h5::/x [2, :, :]");

    click(&canvasIn(0), canvasIn(0).area().center().toPoint());
    EXPECT_EQ(session().subject()->source.file, a);
    EXPECT_EQ(session().shown()->selection[0].start, 2U);
    EXPECT_EQ(find<QAbstractSpinBox>("index 0")->text(), "2");

    for (int i = 0; i < 3; ++i) trigger("Split");
    ASSERT_EQ(window->panes().all().size(), 4U);
    drop(&pane(2), {b, "/x[0]"});
    EXPECT_EQ(pane(2).title(), "b.h5::/x[0]");
    trigger("Sums");
    for (std::size_t i = 1; i < 4; ++i) {
        EXPECT_EQ(pane(i).size(), pane(0).size());
        EXPECT_FALSE(pane(i).geometry().intersects(pane(i - 1).geometry()));
    }
    EXPECT_EQ(window->size(), QSize(1280, 800));
}

TEST_F(SplitWindow, ClosingAPaneOrItsFileGivesTheRestTheRoom) {
    openBoth();
    trigger("Split");
    click(find("Close this pane", &pane(2)));
    EXPECT_EQ(window->panes().all().size(), 2U);
    trigger("Close file");
    ASSERT_EQ(window->panes().all().size(), 1U);
    EXPECT_EQ(session().subject()->source.file, a);
    enter(find("index 0", &view()), "1");
    EXPECT_EQ(read(canvasIn(0), {{1, 2}, {2, 3}}), "[1, 2, 3] = 10203");
}

TEST_F(SplitWindow, EachLinkCarriesOnlyItsOwn) {
    openBoth();
    const auto adjust = [&](const char* slice, const ui::Spot& spot, const char* map) {
        enter(find("index 0"), slice);
        trigger("Zoom to fit");
        scroll(canvasIn(1), canvasIn(1).pixelOf(spot), 3);
        click(&canvasIn(1), canvasIn(1).pixelOf(spot).toPoint());
        pick(find("Colour map"), map);
    };
    const auto agreement = [&] {
        return ui::Links{stateIn(0).dimensions[0].index == stateIn(1).dimensions[0].index,
                         canvasIn(0).isZoomed(Canvas::X) && canvasIn(0).zoomed() == canvasIn(1).zoomed(),
                         stateIn(0).mark == stateIn(1).mark,
                         stateIn(0).colours.map == stateIn(1).colours.map};
    };
    const std::array slices{"1", "2", "3", "4"};
    const std::array maps{"Grey", "Magma", "Inferno", "Cividis"};
    for (std::size_t i = 0; i < ui::kLinkNames.size(); ++i) {
        const ui::LinkName& name = ui::kLinkNames.at(i);
        click(find(name.deed));
        adjust(slices.at(i), {{1, 10 + 10 * i}, {2, 50 - 10 * i}}, maps.at(i));
        ui::Links expected;
        expected.*name.link = true;
        EXPECT_TRUE(agreement() == expected) << name.deed;
        click(find(name.deed));
    }
}

TEST_F(SplitWindow, ALinkedSliceCarriesRolesAndANewDatasetJoinsIt) {
    openBoth();
    trigger("Link the slice");
    pick(find("role 0"), "Sum");
    enter(find("end 0"), "2");
    EXPECT_EQ(read(canvasIn(0), {{1, 1}, {2, 2}}), "[sum 0:2, 1, 2] = 10204");
    writeStack(file, 500'000);
    open(file, "/x", "Image");
    EXPECT_EQ(pane(1).title(), "data.h5::/x [sum 0:2, :, :]");
    EXPECT_EQ(pane(0).title(), "a.h5::/x [sum 0:2, :, :]");
}

TEST_F(SplitWindow, ALinkedPointerReadsEveryPane) {
    openBoth();
    trigger("Link the cursor");
    mouse(canvasIn(0), QEvent::MouseMove, canvasIn(0).pixelOf({{1, 33}, {2, 44}}));
    EXPECT_EQ(statusIn(0), "[0, 33, 44] = 3344");
    EXPECT_EQ(statusIn(1), "[0, 33, 44] = 103344");
    QEvent leave(QEvent::Leave);
    QApplication::sendEvent(&canvasIn(0), &leave);
    settle();
    EXPECT_THAT(statusIn(1), Not(HasSubstr("3344")));
}

// Qt tells a canvas that the pointer has left in the middle of the switch to another view.
TEST_F(SplitWindow, ViewsAndPanesComeAndGoUnderThePointer) {
    openBoth();
    trigger("Link the cursor");
    for (const char* action :
         {"Plot", "Sums", "Table", "Split", "Image", "Compare side by side", "Close pane"}) {
        QCursor::setPos(window->panes().active().mapToGlobal(window->panes().active().rect().center()));
        settle();
        trigger(action);
    }
    EXPECT_EQ(window->panes().all().size(), 2U);
    QCursor::setPos(-100, -100);
}

TEST_F(SplitWindow, ALinkedCursorPicksTheCurveBehindAPixelAndTheCellOfATable) {
    open(a, "/x", "Image");
    trigger("Split");
    trigger("Plot");
    pick(find("role 0"), "X");
    trigger("Split");
    trigger("Table");
    trigger("Link the cursor");
    click(&canvasIn(0), canvasIn(0).pixelOf({{1, 41}, {2, 52}}).toPoint());
    EXPECT_EQ(pane(1).title(), "a.h5::/x [:, 41, 52]");
    EXPECT_THAT(labels(&pane(2)), HasSubstr("[0, 41, 52] = 4152"));

    Canvas& curve = canvasIn(1, "Curves");
    click(&curve, curve.pixelOf({{0, 3}}).toPoint());
    EXPECT_EQ(statusIn(0), "[3, 41, 52] = 34152");
    press(find<ui::TableGrid>(), Qt::Key_Down);
    EXPECT_EQ(statusIn(0), "[3, 42, 52] = 34252");
}

TEST_F(SplitWindow, WithALinkedRangeOneColourMeansOneValue) {
    openBoth();
    const ui::Spot first{{1, 0}, {2, 0}};
    const ui::Spot last{{1, 59}, {2, 69}};
    EXPECT_EQ(colourOf(canvasIn(0), last), viridis(255));
    trigger("Link the colour range");
    // From 0 to 105,969 in 256 steps, 5969 is the 14th and 100,000 the 241st.
    EXPECT_EQ(colourOf(canvasIn(0), last), viridis(14));
    EXPECT_EQ(colourOf(canvasIn(1), first), viridis(241));
    trigger("Link the colour range");
    EXPECT_EQ(colourOf(canvasIn(1), first), viridis(0));
}

TEST_F(SplitWindow, SideBySideShowsBothAndADifferenceThatFollowsTheFiles) {
    open(b, "/x", "Image");
    enter(find("index 0"), "3");
    trigger("Compare side by side");
    type(find("Reference"), QString::fromStdString(a + "::/x"));
    click(find("Compare side by side"));
    ASSERT_EQ(window->panes().all().size(), 3U);
    const ui::Spot spot{{1, 5}, {2, 6}};
    const auto readAll = [&] {
        mouse(canvasIn(0), QEvent::MouseMove, canvasIn(0).pixelOf(spot));
        return statusIn(0) + "; " + statusIn(1) + "; " + statusIn(2);
    };
    EXPECT_THAT(readAll(), testing::StartsWith("[3, 5, 6] = 130506; [3, 5, 6] = 30506; [3, 5, 6] = 100000"));
    EXPECT_EQ(pane(2).title(), "(b.h5::/x − a.h5::/x) [3, :, :]");
    const ui::Spot apart{{1, 50}, {2, 60}};
    EXPECT_GT(qRed(colourOf(canvasIn(2), apart)), 2 * qBlue(colourOf(canvasIn(2), apart)));

    EXPECT_EQ(pane(2).subject()->source.path, "={" + b + "::/x} - {" + a + "::/x}");
    const ui::Subject stale = *pane(2).subject();
    writeStack(b, -7);
    waitUntil([&] { return pane(2).subject() && *pane(2).subject() != stale; });
    settle();
    EXPECT_THAT(readAll(), HasSubstr("= 30499; [3, 5, 6] = 30506; [3, 5, 6] = -7"));
    EXPECT_GT(qBlue(colourOf(canvasIn(2), apart)), 2 * qRed(colourOf(canvasIn(2), apart)));
    ui::applyTheme(ui::Theme::Dark);
    settle();
    EXPECT_TRUE(window->close());
}

TEST_F(SplitWindow, ASavedDifferenceFollowsTheLinkedSliceAndMakesAFigure) {
    openBoth();
    trigger("Compare side by side");
    const std::string work = folder / "work.h5prism";
    ASSERT_TRUE(window->keeper().save(work));
    window = windowWithSettings();
    open(work);
    enter(find("index 0"), "4");
    EXPECT_EQ(pane(2).title(), "(a.h5::/x − b.h5::/x) [4, :, :]");
    EXPECT_EQ(launch({work, "--figure", folder / "all.png"}), 0) << errors;
}

TEST_F(SplitWindow, ADifferenceSaysWhenItsCoordinatesAreUnlike) {
    const auto writeMap = [](const std::string& path, const std::vector<double>& latitudes) {
        const Id made = createFile(path);
        writeDataset<double>(made, "/x", {2, 2}, {1, 2, 3, 4});
        writeDataset(made, "/lat", {2}, latitudes);
        hobj_ref_t reference{};
        ok(H5Rcreate(&reference, made, "/lat", H5R_OBJECT, -1));
        const std::array<hvl_t, 2> lists{{{1, &reference}, {0, nullptr}}};
        writeAttribute(made, "/x", "DIMENSION_LIST", Id(H5Tvlen_create(H5T_STD_REF_OBJ)), {2}, lists.data());
    };
    writeMap(a, {-10.1, 10.1});
    writeMap(b, {10.1, -10.1});
    writeMap(file, {-10.100001, 10.100001});
    openBoth();
    trigger("Compare side by side");
    EXPECT_THAT(pane(2).title().toStdString(), HasSubstr("; unlike "));
    EXPECT_THAT(logText(), HasSubstr("pairs elements by index"));

    trigger("Next pane");
    open(file, "/x", "Image");
    trigger("Compare side by side");
    EXPECT_EQ(pane(2).title(), "a.h5::/x − data.h5::/x");
}

TEST_F(SplitWindow, UnlikeShapesHaveNoDifferenceAndALargeOneIsShownAtOnce) {
    openBoth();
    open(b, "/x[1:]", "Image");
    trigger("Compare side by side");
    EXPECT_THAT(labels(&pane(2)), HasSubstr("5 × 60 × 70 and 4 × 60 × 70"));

    {
        const Id made = createFile(file);
        for (const char* name : {"/p", "/q"})
            writeDataset(made, name, H5T_NATIVE_UINT8, {65536, 64, 64}, nullptr, chunked({1, 64, 64}));
    }
    open(file, "/p", "Image");
    trigger("Next pane");
    open(file, "/q", "Image");
    trigger("Compare side by side");
    EXPECT_EQ(read(canvasIn(2), {{1, 3}, {2, 4}}), "[0, 3, 4] = 0");
}

TEST(LinkedAxes, AgreeByNumberOrAtEitherEnd) {
    using Match = std::vector<std::optional<std::size_t>>;
    EXPECT_EQ(ui::matchAxes({3, 4}, {5, 6}), (Match{0, 1}));
    EXPECT_EQ(ui::matchAxes({60, 70}, {5, 60, 70}), (Match{1, 2}));
    EXPECT_EQ(ui::matchAxes({5, 60, 70}, {5}), (Match{0, std::nullopt, std::nullopt}));
    EXPECT_EQ(ui::matchAxes({9}, {5, 60, 70}), Match(1));
}

TEST_F(SplitWindow, ANarrowToolBarMovesItsRightHandButtonsDownTogether) {
    show("Image", {700, 700}, std::vector<Complex<float>>(490'000, {1, 1}));
    int wrapped = 0;
    for (int width = 1000; width <= 1500; width += 50) {
        window->resize(width, 600);
        settle();
        const QWidget* fit = find("Zoom to fit");
        EXPECT_EQ(find("Row and column profiles")->geometry().center().y(), fit->geometry().center().y())
            << width;
        EXPECT_NEAR(fit->geometry().right(), view().width(), 10) << width;
        wrapped += fit->y() > find("Part")->geometry().bottom() ? 1 : 0;
    }
    EXPECT_GT(wrapped, 0);
}

} // namespace
} // namespace h5prism::test

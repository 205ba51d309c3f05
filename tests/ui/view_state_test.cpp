#include "tests/ui/array_views_fixture.hpp"
#include "ui/views/canvas/image_canvas.hpp"
#include "ui/views/state_memory.hpp"
#include "ui/widgets/index_controls.hpp"

#include <QAbstractButton>
#include <QClipboard>
#include <QComboBox>
#include <QMessageBox>

#include <fstream>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using ui::Canvas;

class ViewStates : public ArrayViewTest {
protected:
    /// Each element is its indices, two digits each, plus `offset`.
    static std::vector<std::int32_t> numbered(const Extents& extents, std::int32_t offset = 0) {
        return tabulate<std::int32_t>(extents, [=](const Coordinates& at) {
            std::uint64_t number = 0;
            for (const std::uint64_t index : at) number = 100 * number + index;
            return static_cast<std::int32_t>(number) + offset;
        });
    }

    void writeThreeStacks() {
        const Id handle = createFile(file);
        writeDataset(handle, "/a", {5, 60, 70}, numbered({5, 60, 70}));
        writeDataset(handle, "/b", {5, 60, 70}, numbered({5, 60, 70}, 1'000'000));
        writeDataset(handle, "/c", {5, 60, 71}, numbered({5, 60, 71}));
    }

    /// Leaves slice 3 of the image zoomed, grey and logarithmic.
    void adjustTheImage() {
        enter(find("index 0"), "3");
        pick(find("Colour map"), "Grey");
        pick(find("Scale"), "Log");
        scroll(canvas("Picture"), canvas("Picture").pixelOf({{1, 20}, {2, 30}}), 4);
    }

    [[nodiscard]] QString boxText(const QString& name) const { return find<ui::IndexBox>(name)->text(); }
    [[nodiscard]] QString choice(const QString& name) const { return find<QComboBox>(name)->currentText(); }
};

TEST_F(ViewStates, ARangeLeavesOutItsEnd) {
    show("Image", {30, 2, 2}, numbered({30, 2, 2}));
    pick(find("role 0"), "Sum");
    EXPECT_EQ(boxText("end 0"), "30");
    enter(find("end 0"), "3");
    enter(find("index 0"), "1");
    EXPECT_EQ(read(canvas("Picture"), {{1, 0}, {2, 0}}), "[sum 1:3, 0, 0] = 30000");
    EXPECT_EQ(canvas("Picture").title(), "sum along axis 0 1:3");

    enter(find("index 0"), "20");
    enter(find("end 0"), "-1");
    EXPECT_EQ(view().state().selection()[0], (Range{20, 9}));
    enter(find("end 0"), "99");
    EXPECT_EQ(boxText("end 0"), "30");
    enter(find("end 0"), "0");
    EXPECT_EQ(view().state().selection()[0], (Range{0, 1}));
}

TEST_F(ViewStates, ErrorsDoNotCancelInAMeanOfMagnitudes) {
    show("Image", {2, 3, 3}, tabulate<Complex<float>>({2, 3, 3}, [](const Coordinates& at) {
             return at[0] == 0 ? Complex<float>{3, 4} : Complex<float>{-3, -2};
         }));
    Canvas& image = canvas("Picture");
    const auto drawn = [&] { return image.leadAt(image.area().center()).value().shown.value(); };
    EXPECT_THROW(find("Order"), std::runtime_error);
    pick(find("role 0"), "Sum");
    EXPECT_EQ(image.title(), "|sum| along axis 0");
    EXPECT_EQ(drawn(), 2);
    pick(find("role 0"), "Mean");
    EXPECT_EQ(image.title(), "mean |x| along axis 0");
    EXPECT_NEAR(drawn(), (5 + std::sqrt(13)) / 2, 1e-6);
    pick(find("Order"), "|mean|");
    EXPECT_EQ(image.title(), "|mean| along axis 0");
    EXPECT_EQ(drawn(), 1);
    pick(find("role 0"), "Max");
    EXPECT_EQ(image.title(), "max |x| along axis 0");
    EXPECT_EQ(drawn(), 5);

    trigger("Sums");
    pick(find("Operation"), "Mean");
    EXPECT_EQ(canvas("Projection 0").title(), "mean |x| along axis 0");
    EXPECT_THAT(left("Totals"), StartsWith("Means agree"));
    click(find("Verify"));
    EXPECT_THAT(find<ui::StatusLine>("Totals")->right().toStdString(), StartsWith("Verified"));
}

TEST_F(ViewStates, EachDatasetKeepsItsSliceZoomAndColours) {
    writeThreeStacks();
    open(file, "/a", "Image");
    adjustTheImage();
    const auto colourBesideNumber = [&] {
        return colourAt(canvas("Picture"), canvas("Picture").pixelOf({{1, 21}, {2, 32}}) + QPointF(0, 12));
    };
    const QRgb before = colourBesideNumber();
    const ui::Interval zoomed = canvas("Picture").visible(Canvas::X);

    open(file, "/b");
    EXPECT_EQ(boxText("index 0"), "0");
    EXPECT_EQ(choice("Scale"), "Linear");
    EXPECT_FALSE(canvas("Picture").isZoomed(Canvas::X));
    pick(find("Colour map"), "Magma");
    open(file, "/");
    open(file, "/a");
    EXPECT_EQ(boxText("index 0"), "3");
    EXPECT_EQ(choice("Colour map"), "Grey");
    EXPECT_NEAR(canvas("Picture").visible(Canvas::X).low, zoomed.low, 0.2);
    EXPECT_NEAR(canvas("Picture").visible(Canvas::X).high, zoomed.high, 0.2);
    EXPECT_EQ(colourBesideNumber(), before);
}

TEST_F(ViewStates, ARememberedStateFitsADatasetThatHasChanged) {
    writeThreeStacks();
    open(file, "/a", "Image");
    adjustTheImage();
    open(file, "/b");
    adjustTheImage();
    open(file, "/c");
    {
        const Id handle = createFile(folder / "next");
        writeDataset(handle, "/a", {2, 12, 12}, numbered({2, 12, 12}));
        writeDataset(handle, "/b", {12, 12}, numbered({12, 12}));
    }
    std::filesystem::rename(folder / "next", file);
    open(file, "/a", "Image");
    EXPECT_EQ(read(canvas("Picture"), {{1, 10}, {2, 11}}), "[1, 10, 11] = 11011");
    open(file, "/b", "Image");
    EXPECT_EQ(read(canvas("Picture"), {{0, 1}, {1, 2}}), "[1, 2] = 102");
}

TEST_F(ViewStates, TheViewIsCarriedToADatasetOfTheSameShapeOnRequest) {
    writeThreeStacks();
    open(file, "/a", "Image");
    adjustTheImage();
    trigger("Carry the view to the next dataset");
    open(file, "/");
    open(file, "/b");
    EXPECT_EQ(read(canvas("Picture"), {{1, 20}, {2, 30}}), "[3, 20, 30] = 1032030");
    EXPECT_EQ(choice("Scale"), "Log");
    EXPECT_LT(canvas("Picture").visible(Canvas::X).span(), 20);
    open(file, "/c");
    EXPECT_EQ(boxText("index 0"), "0");
    EXPECT_FALSE(canvas("Picture").isZoomed(Canvas::X));
}

TEST(StateMemories, ForgetWhatWasShownLongestAgo) {
    ui::StateMemory memory;
    const auto source = [](std::uint64_t number) { return Source{"a.h5", "/" + std::to_string(number)}; };
    for (std::uint64_t i = 0; i <= ui::StateMemory::kStatesKept; ++i)
        memory.remember({ui::ViewId::Image, source(i)});
    EXPECT_FALSE(memory.recall(ui::ViewId::Image, source(0)));
    EXPECT_TRUE(memory.recall(ui::ViewId::Image, source(1)));
    EXPECT_FALSE(memory.recall(ui::ViewId::Plot, source(1)));
}

TEST_F(ViewStates, MatlabOrderReachesPicturesTitlesAndReadouts) {
    show("Image", {3, 4, 5}, numbered({3, 4, 5}));
    trigger("MATLAB/cuPHY axis order");
    Canvas& image = canvas("Picture");
    EXPECT_EQ(image.ruler(Canvas::Y).name, "dim 1");
    EXPECT_EQ(readAt(image, image.area().bottomLeft() + QPointF(3, -3)), "[4, 0, 0] = 4");
    enter(find("Go to index"), "4, 1, 2");
    EXPECT_EQ(left("Status"), "[4, 1, 2] = 20104");
    trigger("Copy");
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(), StartsWith("20000\t20100\t20200\t20300\n"));

    trigger("Sums");
    EXPECT_LT(canvas("Projection 2").x(), canvas("Projection 1").x());
    EXPECT_EQ(canvas("Projection 2").title(), "Sum along dim 1");
    EXPECT_THAT(canvas("Line").title().toStdString(), StartsWith("Values at [:, 2, 1]"));
    trigger("MATLAB/cuPHY axis order");
    EXPECT_LT(canvas("Projection 0").x(), canvas("Projection 1").x());
    trigger("Image");
    EXPECT_EQ(image.ruler(Canvas::X).name, "axis 2");
}

TEST_F(ViewStates, SlidersShowTheirCoordinateAndAxesFlip) {
    {
        const Id handle = createFile(file);
        const auto label = [&](const char* path, const char* name, const std::string& text) {
            const Id type = H5Tcopy(H5T_C_S1);
            ok(H5Tset_size(type, text.size()));
            writeAttribute(handle, path, name, type, {}, text.data());
        };
        writeDataset(handle, "/x", {3, 2, 2}, numbered({3, 2, 2}));
        writeDataset<double>(handle, "/level", {3}, {1000, 850, 500});
        label("/x", "axes", "level:.:.");
        label("/level", "units", "hPa");
    }
    open(file, "/x", "Image");
    enter(find("index 0"), "1");
    EXPECT_EQ(find<QLabel>("coordinate 0")->text(), "850 hPa");
    pick(find("role 0"), "Mean");
    EXPECT_EQ(find<QLabel>("coordinate 0")->text(), "1000 to 500 hPa");

    Canvas& image = canvas("Picture");
    const QPointF corner = image.area().topLeft() + QPointF(3, 3);
    EXPECT_EQ(colourAt(image, corner), viridis(0));
    click(find("flip 1"));
    click(find("flip 2"));
    EXPECT_EQ(colourAt(image, corner), viridis(255));
}

TEST_F(ViewStates, SumsExportTheirProjectionsAndAskBeforeReplacing) {
    show("Sums", {2, 2, 2}, numbered({2, 2, 2}));
    const std::string first = folder / "out_Sum_along_axis_0.csv";
    std::ofstream(first) << "precious";
    trigger("Export");
    chooseFile(folder / "out.csv");
    EXPECT_EQ(contents(first), "precious");
    const auto* question = find<QMessageBox>();
    for (QAbstractButton* button : question->buttons()) {
        if (question->buttonRole(button) == QMessageBox::DestructiveRole) button->click();
    }
    settle();
    EXPECT_EQ(contents(first), "10000,10002\n10200,10202\n");
    EXPECT_EQ(contents(folder / "out_Sum_along_axis_2.csv"), "1,201\n20001,20201\n");
}

TEST_F(ViewStates, TooManyValuesAreCopiedAsAPicture) {
    show("Image", {1001, 1000}, std::vector<std::uint8_t>(1'001'000, 1));
    QApplication::clipboard()->clear();
    trigger("Copy");
    EXPECT_FALSE(QApplication::clipboard()->image().isNull());
    EXPECT_THAT(left("Status"), HasSubstr("Copied the picture"));
}

TEST_F(ViewStates, APictureIsSavedInTheFormatThatItsNameSays) {
    show("Image", {4, 5}, numbered({4, 5}));
    for (const auto& [name, magic] :
         {std::pair{"fig.pdf", "%PDF"}, {"fig.PNG", "\x89PNG"}, {"fig.bmp", "BM"}}) {
        trigger("Save picture");
        chooseFile(folder / name);
        EXPECT_THAT(contents(folder / name), StartsWith(magic));
    }
    trigger("Save picture");
    chooseFile(folder / "fig.eps");
    EXPECT_FALSE(std::filesystem::exists(folder / "fig.eps"));
    EXPECT_THAT(find<QMessageBox>()->text().toStdString(), HasSubstr("must end in .png"));
}

TEST_F(ViewStates, ALongNoteIsShownWholeAndAReadoutMovesNothing) {
    show("Image", {4, 5}, numbered({4, 5}));
    auto& line = *find<ui::StatusLine>("Status");
    const int oneLine = line.height();
    line.setLeft(QString("1234567 ").repeated(40));
    EXPECT_EQ(line.height(), oneLine);
    const QString note = QString("a note ").repeated(40);
    line.setRight(note);
    EXPECT_GT((line.height() / line.fontMetrics().height() - 1) * line.width(),
              line.fontMetrics().horizontalAdvance(note));
}

TEST_F(ViewStates, ToolBarsFitASmallWindow) {
    window->resize(1024, 600);
    show("Image", {2, 700, 700}, std::vector<Complex<float>>(980'000, {1, 1}));
    for (const char* name : {"Image", "Plot", "Sums"}) {
        trigger(name);
        if (view().id() != ui::ViewId::Sums) pick(find("role 0"), "Mean");
        EXPECT_EQ(window->size(), QSize(1024, 600)) << name;
        std::vector<QRect> taken;
        for (QWidget* control : view().findChildren<QWidget*>()) {
            if (!control->isVisible() || control->objectName().isEmpty() ||
                (!control->inherits("QComboBox") && !control->inherits("QAbstractButton")))
                continue;
            const QRect place(control->mapTo(&view(), QPoint()), control->size());
            SCOPED_TRACE(name + (": " + control->objectName().toStdString()));
            EXPECT_GE(place.width(), control->minimumSizeHint().width());
            EXPECT_TRUE(view().rect().contains(place));
            EXPECT_TRUE(
                std::ranges::none_of(taken, [&](const QRect& other) { return other.intersects(place); }));
            taken.push_back(place);
        }
    }
}

} // namespace
} // namespace h5prism::test

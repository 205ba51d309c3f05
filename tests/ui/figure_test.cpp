#include "tests/ui/workbench_fixture.hpp"
#include "ui/theme/theme.hpp"

#include <QDialog>
#include <QLineEdit>
#include <QRegularExpression>
#include <QXmlStreamReader>

#include <cmath>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

struct Svg {
    std::vector<std::string> texts;
    std::map<QString, int> elements;
    std::vector<QImage> images;
    QString width;
};

class Figures : public WorkbenchTest {
protected:
    static Svg readSvg(const std::string& path) {
        Svg svg;
        QXmlStreamReader xml(QByteArray::fromStdString(contents(path)));
        while (!xml.atEnd()) {
            if (xml.readNext() != QXmlStreamReader::StartElement) continue;
            const QString name = xml.name().toString();
            ++svg.elements[name];
            if (name == "svg") svg.width = xml.attributes().value("width").toString();
            if (name == "image") {
                const QString data = xml.attributes().value("xlink:href").toString().section(',', 1);
                svg.images.push_back(QImage::fromData(QByteArray::fromBase64(data.toLatin1())));
            }
            if (name == "text") svg.texts.push_back(xml.readElementText().toStdString());
        }
        EXPECT_FALSE(xml.hasError()) << xml.errorString().toStdString();
        return svg;
    }

    /// How often the colour changes between these two along the middle row.
    static int changes(const QImage& image, QRgb one, QRgb other) {
        int count = 0;
        for (int x = 1; x < image.width(); ++x) {
            const std::set pair{image.pixel(x - 1, image.height() / 2), image.pixel(x, image.height() / 2)};
            count += pair == std::set{one, other} ? 1 : 0;
        }
        return count;
    }

    void openDialog() {
        trigger("Save figure");
        awaitPreview();
    }
    void awaitPreview() {
        waitUntil([this] { return find<QLabel>("Figure status")->text() != "Drawing…"; });
        settle();
    }
    void saveAs(const std::string& name) {
        click(find("Save…"));
        chooseFile(name);
        waitUntil([&] { return fs::exists(name); });
    }

    std::string png = folder / "figure.png";
    std::string svg = folder / "figure.svg";
};

TEST_F(Figures, HaveTheirSizeAndValuesFetchedForIt) {
    const Extents extents{40, 1500};
    writeDataset(createFile(file), "/x", extents,
                 tabulate<std::uint8_t>(extents, [](const Coordinates& at) { return at[1] % 2; }));
    // The window merges these stripes into one colour.
    ASSERT_EQ(launch({file + "::/x", "--figure", png, "--size", "7x3in", "--dpi", "300"}), 0) << errors;
    const QImage image(QString::fromStdString(png));
    EXPECT_EQ(image.size(), QSize(2100, 900));
    EXPECT_NEAR(image.dotsPerMeterX(), 300 / 0.0254, 1);
    EXPECT_EQ(changes(image, viridis(0), viridis(255)), 1499);

    ASSERT_EQ(launch({file + "::/x", "--figure", svg, "--size", "200x60mm"}), 0) << errors;
    EXPECT_EQ(readSvg(svg).width, "200mm");
    EXPECT_EQ(changes(readSvg(svg).images.back(), viridis(0), viridis(255)), 1499);
    ASSERT_EQ(launch({a + "::/x[0, :2, :3]", "--figure", png, "--size", "801x333"}), 0) << errors;
    EXPECT_EQ(QImage(QString::fromStdString(png)).size(), QSize(801, 333));
}

TEST_F(Figures, KeepTextAndLinesAsVectorsAndLabelsAsPlainText) {
    std::vector<double> values(300);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = i == 100 ? NAN : std::sin(0.05 * static_cast<double>(i));
    writeDataset(createFile(file), "/x", {values.size()}, values);
    const std::string title = "<b>A & B</b>  \"%1\"";
    ASSERT_EQ(launch({file, "--figure", svg, "--title", title, "--x-label", "t\x01 (µs)", "--y-label", ""}),
              0)
        << errors;
    Svg drawn = readSvg(svg);
    EXPECT_THAT(drawn.texts,
                testing::AllOf(Contains(title), Contains("t␁ (µs)"), Contains("200"), Not(Contains("x"))));
    EXPECT_EQ(drawn.elements["image"], 0);
    EXPECT_EQ(drawn.elements["polyline"], 2); // One on each side of the gap.
    EXPECT_EQ(drawn.elements["clipPath"], 1);

    ASSERT_EQ(launch({file, "--figure", folder / "figure.pdf", "--size", "4x3in"}), 0) << errors;
    const QString pdf = QString::fromLatin1(QByteArray::fromStdString(contents(folder / "figure.pdf")));
    EXPECT_TRUE(pdf.contains(QRegularExpression(R"(/MediaBox \[0 0 288(\.0+)? 216)")));
    EXPECT_TRUE(pdf.contains("/FontFile"));
    EXPECT_FALSE(pdf.contains("/Subtype /Image"));
}

TEST_F(Figures, ALabelKeepsWhatTheTicksCountFrom) {
    constexpr std::int64_t kLarge = 4'000'000'000'000'000'000;
    writeDataset<std::int64_t>(createFile(file), "/x", {3}, {kLarge + 1, kLarge + 5, kLarge + 2});
    ASSERT_EQ(launch({file, "--figure", svg, "--y-label", "t"}), 0) << errors;
    EXPECT_THAT(readSvg(svg).texts, Contains(testing::ContainsRegex("^t − [34][0-9]{18}$")));
}

TEST_F(Figures, ShowNoCursorAndAreOnWhiteInEitherTheme) {
    open(a, "/x", "Image");
    openDialog();
    saveAs(png);
    ui::applyTheme(ui::Theme::Dark);
    click(&canvasIn(0), canvasIn(0).area().center().toPoint());
    mouse(canvasIn(0), QEvent::MouseMove, canvasIn(0).area().center() + QPointF(30, 30));
    openDialog();
    saveAs(folder / "marked.png");
    const QImage marked(QString::fromStdString(folder / "marked.png"));
    EXPECT_EQ(marked, QImage(QString::fromStdString(png)));
    EXPECT_EQ(marked.pixel(0, 0), qRgb(255, 255, 255));
    EXPECT_TRUE(ui::colours().dark);
}

TEST_F(Figures, TheDialogEditsEveryPaneAndAStateRedrawsTheSameFigure) {
    openBoth();
    enter(find("index 0"), "2");
    trigger("Link the colour range");
    openDialog();
    EXPECT_EQ(find<QLineEdit>("Title 2")->text(), "b.h5::/x [2, :, :]");
    type(find("Title 1"), "<i>Before</i>");
    type(find("Colour bar"), "Counts");
    type(find("Height"), "70");
    awaitPreview();
    EXPECT_THAT(labels(find("Figure")), HasSubstr("1890 × 827 pixels"));
    if (const QString pictures = qEnvironmentVariable("H5PRISM_UI_PICTURES"); !pictures.isEmpty())
        find("Figure")->grab().save(pictures + "/FigureDialog.png");
    saveAs(svg);
    const Svg drawn = readSvg(svg);
    EXPECT_THAT(drawn.texts, testing::AllOf(Contains("<i>Before</i>"), Contains("b.h5::/x [2, :, :]"),
                                            Contains("Counts").Times(2)));
    // The first pane's values end at 5969, far down the range that both share.
    const QImage& first = drawn.images.at(1);
    EXPECT_EQ(first.pixel(first.width() - 1, first.height() - 1), viridis(256 * 5969 / 125'969));

    ASSERT_TRUE(window->keeper().save(folder / "work.h5prism"));
    ASSERT_EQ(launch({folder / "work.h5prism", "--figure", folder / "again.svg"}), 0) << errors;
    EXPECT_EQ(readSvg(folder / "again.svg").texts, drawn.texts);
    EXPECT_EQ(readSvg(folder / "again.svg").images, drawn.images);

    open(b, "/x[1]", "Image");
    openDialog();
    EXPECT_EQ(find<QLineEdit>("Colour bar")->text(), "");
}

TEST_F(Figures, OfOnePaneKeepTheLinkedRange) {
    openBoth();
    trigger("Link the colour range");
    window->keeper().figureSettings().activePaneOnly = true;
    openDialog();
    saveAs(svg);
    // The pane's values start at 100,000, and the range of both runs from 0 to 105,969.
    EXPECT_EQ(readSvg(svg).images.back().pixel(0, 0), viridis(241));
}

TEST_F(Figures, AreNotOfferedWhileTheNextDatasetIsBeingRead) {
    open(a, "/x", "Image");
    window->open({{b, "/x"}});
    trigger("Save figure");
    EXPECT_EQ(window->findChild<QDialog*>("Figure"), nullptr);
}

TEST_F(Figures, WhatCannotBeDrawnOrWrittenIsAnErrorAndLeavesTheOldFile) {
    std::ofstream(png) << "old";
    const std::string source = a + "::/x";
    const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
        {{a + "::/absent", "--figure", png}, "absent"},
        {{source, "--view", "table", "--figure", png}, "Plot, Image, Sums or Volume"},
        {{"--figure", png}, "Plot, Image, Sums or Volume"},
        {{source, "--figure", a}, "must end in .png, .svg or .pdf"},
        {{source, "--figure", png, "--size", "20x15mm"}, "too small"},
        {{source, "--figure", png, "--size", "40x40in"}, "at most 16,384 pixels"},
        {{source, "--figure", png, "--size", "3x4ft"}, "--size"},
        {{source, "--figure", png, "--dpi", "nan"}, "--dpi"},
        {{source, "--title", "x"}, "need --figure"},
        {{source, "--figure", folder / "absent/figure.png"}, "Cannot write"}};
    for (const auto& [arguments, complaint] : cases) {
        EXPECT_EQ(launch(arguments), 2) << complaint;
        EXPECT_THAT(errors, HasSubstr(complaint));
    }
    EXPECT_EQ(contents(png), "old");
}

} // namespace
} // namespace h5prism::test

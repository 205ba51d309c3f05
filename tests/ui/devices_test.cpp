#include "tests/ui/array_views_fixture.hpp"
#include "ui/panels/activity_charts.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/controls.hpp"

#include <QGraphicsTextItem>
#include <QGraphicsView>

#include <filesystem>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class DevicesPanel : public ArrayViewTest {
protected:
    protocol::Activity activity() {
        std::optional<protocol::Activity> found;
        const ui::Ticket ticket = session().engine().send(
            protocol::ActivityRequest{}, [&](const auto& outcome) { found = outcome.reply.value(); });
        waitUntil([&] { return found.has_value(); });
        return *found;
    }
};

TEST_F(DevicesPanel, CountsTheInputAndFreesWhatIsResident) {
    const Extents extents{64, 128, 128};
    const Id creation = chunked({8, 128, 128});
    ok(H5Pset_deflate(creation, 1));
    writeDataset(createFile(file), "/x", extents, std::vector<float>(elementCount(extents), 1), creation);
    session().engine().setSettings({.device = Device::cpu()});
    open(file, "/x", "Sums");
    EXPECT_GE(activity().inputBytes, 4 << 20);
    EXPECT_LT(activity().inputBytes, 8 << 20);

    trigger("Devices");
    EXPECT_TRUE(find<QGraphicsView>({}, find("Host memory"))->inherits("QChartView"));
    EXPECT_THAT(labels(find("Resident on Host")), HasSubstr("MiB\ndata.h5"));
    EXPECT_GE(activity().devices[0].residentBytes, 4U << 20);
    waitUntil([this] { return !find("Load")->accessibleDescription().isEmpty(); }, "a second reading");
    click(find("Free resident data"));
    EXPECT_THAT(labels(find("Devices")), Not(HasSubstr("data.h5")));
    EXPECT_LT(activity().devices[0].residentBytes, 1U << 20);
}

TEST_F(DevicesPanel, AsksNothingWhileItIsHidden) {
    trigger("Devices");
    int requests = 0;
    QObject counter;
    QObject::connect(&session().engine(), &ui::EngineClient::busyChanged, &counter, [&] { ++requests; });
    waitUntil([&] { return requests > 0; }, "the next reading");
    trigger("Inspector");
    requests = 0;
    const QDeadlineTimer twoReadings(1100);
    waitUntil([&] { return twoReadings.hasExpired(); });
    EXPECT_EQ(requests, 0);
}

TEST_F(DevicesPanel, ChartsHaveWholeLabelsBeforeAnyReadingAndAfterTheyShrink) {
    ui::ActivityCharts charts(session());
    charts.show();
    for (const int width : {300, 280}) {
        charts.resize(width, 400);
        settle();
        for (const char* name : {"Throughput", "Load"}) {
            const auto* chart = find<QGraphicsView>({}, find(name, &charts));
            QStringList whole;
            for (const QGraphicsItem* item : chart->items()) {
                const auto* label = qgraphicsitem_cast<const QGraphicsTextItem*>(item);
                if (label && label->isVisible() && label->sceneBoundingRect().right() <= chart->width())
                    whole << label->toPlainText();
            }
            EXPECT_THAT(whole, testing::IsSupersetOf({QString("0"), QString("now")})) << name << width;
        }
    }
}

TEST_F(DevicesPanel, OnlyALargeFileOrDatasetStartsTheGpu) {
    constexpr std::uint64_t kLarge = 128U << 20;
    const std::string largeFile = folder / "large.h5";
    for (const std::string& each : {file, largeFile}) {
        const Id made = createFile(each);
        writeDataset<std::uint8_t>(made, "/small", {3}, {1, 2, 3});
        writeDataset(made, "/unwritten", H5T_NATIVE_UINT8, {kLarge}, nullptr, chunked({1024}));
    }
    std::filesystem::resize_file(largeFile, kLarge);
    session().engine().setSettings({.device = Device::cpu()});

    // The window does this with all that it opens. Here no view asks too, so a request can only be that one.
    const auto asksForGpu = [this](const std::string& name, const std::string& path) {
        open(name, path, "Table");
        ui::TreeModel tree(session());
        ui::OpenFiles files(session(), tree);
        EXPECT_FALSE(session().engine().busy());
        files.noteVersion(*session().subject());
        const bool asks = session().engine().busy();
        settle();
        return asks;
    };
    EXPECT_FALSE(asksForGpu(file, "/small"));
    EXPECT_TRUE(asksForGpu(file, "/unwritten"));
    EXPECT_TRUE(asksForGpu(largeFile, "/small"));
    EXPECT_THAT(logText(), Not(HasSubstr("error")));
}

TEST_F(DevicesPanel, DrawsTheMemoryAndLoadOfAGpu) {
    constexpr std::uint64_t kGiB = 1U << 30;
    ui::ActivityCharts charts(session());
    charts.resize(300, 700);
    charts.show();
    const protocol::DeviceUse gpu{
        Device::gpu(), 80 * kGiB, 60 * kGiB, 20 * kGiB, {{"/a/run.h5", 20 * kGiB}}, 0.5};
    for (int second = 0; second <= 60; second += 2) {
        charts.add({1000.0 + second, 0.25 * second, 3e9 * second, {{Device::cpu(), 16 * kGiB, kGiB}, gpu}});
        settle();
    }
    EXPECT_EQ(find("Throughput", &charts)->accessibleDescription(), "Input 3 GB/s");
    EXPECT_EQ(find("Load", &charts)->accessibleDescription(), "CPU 25 %, GPU 0 50 %");
    EXPECT_THAT(labels(find("Resident on GPU 0", &charts)), HasSubstr("GiB\nrun.h5"));

    // Down the middle of the plot, the curves lie at three quarters and at one quarter of its height.
    const QImage image = find("GPU 0 memory", &charts)->grab().toImage();
    const auto rowsLike = [&](const QColor& colour, int tolerance) {
        std::vector<int> rows;
        for (int y = image.height() / 3; y < image.height(); ++y) {
            const QColor pixel = image.pixelColor(image.width() * 3 / 5, y);
            if (std::abs(pixel.red() - colour.red()) + std::abs(pixel.blue() - colour.blue()) <= tolerance)
                rows.push_back(y);
        }
        return rows;
    };
    const int base = rowsLike(ui::colours().surface, 0).back() + 1;
    const double used = base - rowsLike(ui::colours().series[0], 110).at(0);
    const double resident = base - rowsLike(ui::colours().series[1], 110).at(0);
    EXPECT_NEAR(used / resident, 3, 0.4);
}

} // namespace
} // namespace h5prism::test

#include "tests/ui/array_views_fixture.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"

#include <QCheckBox>
#include <QComboBox>

#include <complex>
#include <random>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class StatisticsPanel : public ArrayViewTest {
protected:
    QWidget* showPanel() {
        QWidget* panel = window->showPanel(ui::Panel::Statistics);
        settle();
        return panel;
    }
    [[nodiscard]] QString figure(const QString& name) const {
        return find<ui::Facts>("Figures")->value(name);
    }

    /// The share of the chart's columns that have this colour.
    [[nodiscard]] double shareOf(const QColor& colour) const {
        QWidget* chart = find("Histogram");
        const QImage image = chart->grab().toImage();
        int columns = 0;
        for (int x = 0; x < image.width(); ++x) {
            int y = 0;
            while (y < image.height() && image.pixelColor(x, y) != colour) ++y;
            columns += y < image.height() ? 1 : 0;
        }
        return static_cast<double>(columns) / image.width();
    }
};

TEST_F(StatisticsPanel, ShowsTheDataBesideHugeValuesAndTakesARange) {
    show("Image", {100, 50}, tabulate<std::uint32_t>({100, 50}, [](const Coordinates& at) {
             return at[0] < 10 ? UINT32_MAX : static_cast<std::uint32_t>(at[1] + 2);
         }));
    QWidget* panel = showPanel();
    EXPECT_EQ(figure("Max"), "4294967295");
    EXPECT_THAT(labels(panel), HasSubstr("Clipped: 500 above 51"));
    EXPECT_GT(shareOf(ui::colours().accent), 0.6);
    EXPECT_GT(shareOf(ui::colours().warning), 0);

    click(find("Clip outliers"), {8, 8});
    EXPECT_THAT(labels(panel), Not(HasSubstr("Clipped")));
    EXPECT_LT(shareOf(ui::colours().accent), 0.05);

    enter(find("From"), "12");
    enter(find("To"), "21");
    enter(find("Bins"), "3");
    EXPECT_THAT(labels(panel), HasSubstr("Clipped: 900 below 12, 3,200 above 21"));
    enter(find("To"), "5");
    EXPECT_THAT(labels(panel), HasSubstr("from low to high"));
}

TEST_F(StatisticsPanel, DescribesWhatRandomViewStatesShow) {
    const Extents extents{5, 6, 7};
    std::mt19937 random(8);
    std::normal_distribution<double> normal;
    const auto values = tabulate<Complex<double>>(
        extents, [&](const Coordinates&) { return Complex<double>{normal(random), normal(random)}; });
    show("Image", extents, values);
    showPanel();
    pick(find("Scope"), "Slice in view");
    for (int trial = 0; trial < 12; ++trial) {
        const ui::Role role = std::array{ui::Role::Index, ui::Role::Sum, ui::Role::Mean}.at(trial % 3);
        const ComplexPart part = std::array{ComplexPart::Abs, ComplexPart::Imag}.at(trial / 3 % 2);
        const bool partFirst = trial >= 6;
        const std::uint64_t first = random() % 3;
        const std::uint64_t count = role == ui::Role::Index ? 1 : 2 + random() % 2;
        view().change([&](ui::ViewState& state) {
            ui::Dimension& slowest = state.dimensions[0];
            slowest.role = role;
            slowest.index = slowest.first = first;
            slowest.count = count;
            state.colours.complexPart = part;
            state.partFirst = partFirst;
        });
        settle();

        const auto partOf = [part](std::complex<double> z) {
            return part == ComplexPart::Abs ? std::abs(z) : z.imag();
        };
        std::vector<double> shown;
        for (std::uint64_t pixel = 0; pixel < 42; ++pixel) {
            std::complex<double> sum;
            for (std::uint64_t plane = first; plane < first + count; ++plane) {
                const std::complex<double> value(values[plane * 42 + pixel].re,
                                                 values[plane * 42 + pixel].im);
                sum += partFirst ? partOf(value) : value;
            }
            shown.push_back((partFirst ? sum.real() : partOf(sum)) /
                            (role == ui::Role::Mean ? static_cast<double>(count) : 1));
        }
        const auto top = std::ranges::max_element(shown) - shown.begin();
        EXPECT_EQ(figure("Finite"), "42");
        EXPECT_NEAR(figure("Mean").toDouble(), std::accumulate(shown.begin(), shown.end(), 0.0) / 42, 1e-6);
        EXPECT_NEAR(figure("Max").toDouble(), std::ranges::max(shown), 1e-12);
        EXPECT_EQ(figure("Max at"), QString("[%1, %2, %3]")
                                        .arg(role == ui::Role::Index ? QString::number(first) : ":")
                                        .arg(top / 7)
                                        .arg(top % 7));
    }
}

TEST_F(StatisticsPanel, DescribesEachProjectionOfSumsExactly) {
    constexpr std::int64_t kLarge = (1LL << 57) + 1;
    show("Sums", {3, 5, 7}, std::vector(105, kLarge));
    showPanel();
    pick(find("Scope"), "Slice in view");
    auto* cuts = find<QComboBox>("Values to describe");
    std::vector<qlonglong> sums;
    for (int cut = 0; cut < cuts->count(); ++cut) {
        pick(cuts, cuts->itemText(cut));
        sums.push_back(figure("Max").toLongLong());
    }
    EXPECT_THAT(sums, testing::UnorderedElementsAre(3 * kLarge, 5 * kLarge, 7 * kLarge));
}

} // namespace
} // namespace h5prism::test

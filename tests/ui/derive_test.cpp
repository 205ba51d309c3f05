#include "tests/ui/expression_fixture.hpp"

#include <complex>
#include <numbers>
#include <random>

namespace h5prism::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class Derive : public ExpressionTest {
protected:
    [[nodiscard]] QWidget* choice(const QString& name) const { return find(name, find("Derive bar")); }
    static std::complex<double> turn(double cycles) { return std::polar(1.0, 2 * std::numbers::pi * cycles); }
    static Complex<float> stored(std::complex<double> z) {
        return {static_cast<float>(z.real()), static_cast<float>(z.imag())};
    }
};

TEST_F(Derive, JoinsOpenFilesLikeFilesAndSelectedDatasets) {
    for (const int month : {1, 2, 10}) {
        const Id made = createFile(folder / ("m" + std::to_string(month) + ".h5"));
        writeDataset<int>(made, "/t", {2}, {month, -month});
        writeDataset<int>(made, "/u", {2}, {7, 8});
    }
    open(folder / "m10.h5", "/t");
    trigger("Join these");
    EXPECT_EQ(path(), "=concat({m*.h5::/t})");
    EXPECT_EQ(savedValues<int>(), (std::vector{1, -1, 2, -2, 10, -10}));
    pick(choice("Place"), "On a new axis");
    EXPECT_EQ(named(), "t_joined 3×2; ");

    open(folder / "m2.h5", "/t");
    trigger("Join these");
    EXPECT_EQ(path(), "=concat({m2.h5::/t}, {m10.h5::/t})");

    open(folder / "m2.h5", "/t");
    press(find("Tree"), Qt::Key_Down, Qt::ShiftModifier);
    trigger("Join these");
    EXPECT_EQ(path(), "=concat({/t}, {/u})");
    EXPECT_EQ(savedValues<int>(), (std::vector{2, -2, 7, 8}));
}

TEST_F(Derive, JoinsTheSameSliceOfDatasetsWithLikeAndOddNames) {
    {
        const Id made = createFile(file);
        writeDataset<int>(made, "/a}'{\\_01", {2, 2}, {1, 2, 3, 4});
        writeDataset<int>(made, "/a}'{\\_02", {2, 2}, {5, 6, 7, 8});
    }
    open(file, "/a}'{\\_01[1]");
    trigger("Join these");
    EXPECT_EQ(savedValues<int>(), (std::vector{3, 4, 7, 8}));
    enter(pathField(), pathField()->text() + " + 1");
    EXPECT_EQ(savedValues<int>(), (std::vector{4, 5, 8, 9}));
}

TEST_F(Derive, MasksAHalfFloatByTheDigitsThatAreShown) {
    open(a, "/x");
    enter(pathField(), "=astype([0.1, 0.3, 0.5], 'float16')");
    trigger("Mask this value or a range");
    enter(choice("Value"), "0.3");
    trigger("Statistics");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Missing"), "1");
}

TEST_F(Derive, MasksTheMarkedValueARangeOrByAnotherDataset) {
    open(a, "/x", "Image");
    enter(find("Go to index"), "0, 3, 4");
    trigger("Mask this value or a range");
    EXPECT_EQ(path(), "=mask({/x}, {/x} == 304)");
    EXPECT_THAT(read(canvasIn(0), {{1, 3}, {2, 4}}), HasSubstr("missing"));
    EXPECT_EQ(read(canvasIn(0), {{1, 3}, {2, 5}}), "[0, 3, 5] = 305");

    trigger("Statistics");
    pick(choice("Are"), "Between");
    enter(choice("And"), "300");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Missing"), "5");
    pick(choice("Are"), "Above");
    type(choice("Where"), "=arange(5) * 200");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Max"), "15969");
    for (const QLabel* label : find("Figures")->findChildren<QLabel*>())
        EXPECT_GE(label->height(), label->heightForWidth(label->width())) << label->text().toStdString();
    EXPECT_EQ(named(), "x_masked 5×60×70; ");
    enter(choice("Value"), "1) + (2");
    EXPECT_THAT(labels(find("Derive bar")), HasSubstr("is not a number"));
}

TEST_F(Derive, FlatFieldsAScanWhoseSinogramIsTheObject) {
    const Extents scan{30, 12, 40};
    const auto dark = [](const Coordinates& at) { return 100 + 2 * at[2]; };
    const auto gain = [](const Coordinates& at) { return 64 * (100 + 7 * at[1] + at[2] % 3); };
    {
        const Id made = createFile(file);
        // The frames of each stack lie evenly about their mean.
        const auto write = [&](const char* name, std::uint64_t frames, const auto& valueAt) {
            const Extents extents{frames, 12, 40};
            writeDataset(made, name, extents, tabulate<std::uint16_t>(extents, valueAt));
        };
        write("/dark", 3, [&](const Coordinates& at) { return dark(at) + at[0] - 1; });
        write("/flat", 5, [&](const Coordinates& at) { return dark(at) + gain(at) + at[0] - 2; });
        write("/data", 30,
              [&](const Coordinates& at) { return dark(at) + gain(at) / (at[0] == at[2] ? 4 : 1); });
    }
    open(file, "/data", "Image");
    enter(find("index 0"), "3");
    trigger("Subtract another dataset");
    drop(choice("Minus"), {file, "/dark"});
    EXPECT_EQ(path(), "={/data} - mean({/dark}, axis=0)");
    EXPECT_EQ(read(canvasIn(0), {{1, 0}, {2, 3}}), "[3, 0, 3] = 1600");

    trigger("Back");
    trigger("Flat-field");
    type(choice("Flat"), "/flat");
    type(choice("Dark"), "/dark");
    pick(choice("As"), "Attenuation (−log)");
    const auto expected =
        tabulate<double>(scan, [](const Coordinates& at) { return at[0] == at[2] ? std::log(4.0) : 0; });
    EXPECT_THAT(savedValues<double>(), Pointwise(DoubleNear(1e-6), expected));
    pick(find("role 0"), "Y");
    EXPECT_EQ(colourOf(canvasIn(0), {{0, 17}, {2, 17}}), viridis(255));
    EXPECT_EQ(colourOf(canvasIn(0), {{0, 17}, {2, 19}}), viridis(0));
}

TEST_F(Derive, FlatFieldsASinogramByTheMeanOfTheFlatRows) {
    show<int>("Table", {3, 2}, {1, 2, 3, 4, 5, 6});
    trigger("Flat-field");
    enter(choice("Flat"), "=reshape([1, 3, 3, 5], 2, 2)");
    EXPECT_EQ(savedValues<double>(), (std::vector{0.5, 0.5, 1.5, 1.0, 2.5, 1.5}));
}

TEST_F(Derive, EmptyCarriersAddNothingToAnImpulseResponse) {
    show<double>("Table", {4}, {2, 0, 2, 1});
    trigger("Divide by another dataset");
    enter(choice("By"), "=[1, 0, 1, 0]");
    trigger("Impulse response (inverse FFT)");
    std::vector<double> sizes;
    for (const Complex<double> tap : savedValues<Complex<double>>())
        sizes.push_back(std::hypot(tap.re, tap.im));
    EXPECT_THAT(sizes, Pointwise(DoubleNear(1e-9), std::vector{1.0, 0.0, 1.0, 0.0}));
}

TEST_F(Derive, EqualErrorsInARunOfSymbolsHaveOneEvm) {
    show<double>("Table", {2}, {1.5, 7.5});
    trigger("Error or EVM along an axis");
    pick(choice("As"), "EVM in %");
    enter(choice("Against"), "=reshape([1, 7, 1, 7], 2, 2)");
    EXPECT_THAT(labels(find("Derive bar")), HasSubstr("more axes"));
    enter(choice("Against"), "=[1, 7]");
    EXPECT_THAT(savedValues<double>(), Pointwise(DoubleNear(1e-9), std::vector{10.0, 10.0}));
}

TEST_F(Derive, EstimatesAChannelAndFindsItsEchoAndTheEvm) {
    const Extents grid{4, 64};
    std::mt19937 random(3);
    const auto sent =
        tabulate<std::complex<double>>(grid, [&](const auto&) { return 2.0 * turn(0.25 * (random() % 4)); });
    {
        const Id made = createFile(file);
        const auto write = [&](const char* name, const auto& factorAt) {
            writeDataset(made, name, grid, tabulate<Complex<float>>(grid, [&](const Coordinates& at) {
                             return stored(sent[at[0] * 64 + at[1]] * factorAt(static_cast<double>(at[1])));
                         }));
        };
        write("/tx", [](double) { return 1.0; });
        write("/rx", [](double carrier) { return 1.0 + 0.5 * turn(-5 * carrier / 64); });
        write("/drifted", [](double carrier) { return 1 + carrier / 1000; });
    }
    open(file, "/rx");
    trigger("Divide by another dataset");
    enter(choice("By"), "/tx");
    trigger("Impulse response (inverse FFT)");
    EXPECT_EQ(path(), "=let h = ({/rx} / {/tx}); ifft(where(isfinite(h), h, 0))");
    EXPECT_EQ(view().id(), ui::ViewId::Plot);
    const auto taps = savedValues<Complex<double>>();
    for (std::size_t i = 0; i < taps.size(); ++i)
        EXPECT_NEAR(std::hypot(taps[i].re, taps[i].im), i % 64 == 0 ? 1 : (i % 64 == 5 ? 0.5 : 0), 1e-6) << i;

    open(file, "/drifted", "Image");
    trigger("Error or EVM along an axis");
    enter(choice("Against"), "/tx");
    const auto percents =
        tabulate<double>({64}, [](const Coordinates& at) { return static_cast<double>(at[0]) / 10; });
    EXPECT_THAT(savedValues<double>(), Pointwise(DoubleNear(1e-4), percents));
    pick(choice("As"), "RMS error");
    EXPECT_NEAR(savedValues<double>().at(50), 0.1, 1e-6);
}

TEST_F(Derive, ACaptureGetsASpectrumAndASpectrogramInHertzAndSeconds) {
    // At 1 MHz: half of full scale at +125 kHz, and then at -250 kHz.
    constexpr int kSamples = 1 << 15;
    const std::string capture = folder / "burst.cf32";
    std::ofstream stream(capture, std::ios::binary);
    for (int i = 0; i < kSamples; ++i) {
        const Complex<float> sample = stored(0.5 * turn(i * (i < kSamples / 2 ? 0.125 : -0.25)));
        stream.write(reinterpret_cast<const char*>(&sample), sizeof sample);
    }
    stream.close();
    open(capture);
    click(find("Remedy"));
    EXPECT_EQ(path(), "=raw({burst.cf32}, 'complex64')");
    EXPECT_TRUE(session().files().empty());

    trigger("Spectrogram");
    enter(choice("Sample rate"), "1 MHz");
    pick(choice("Overlap"), "None");
    ASSERT_EQ(session().subject()->extents(), (Extents{128, 256}));
    ui::Canvas& image = canvasIn(0);
    EXPECT_EQ(image.ruler(ui::Canvas::X).coordinateText(160), "125000 Hz");
    QStringList ticks;
    for (const ui::Tick& tick : image.ruler(ui::Canvas::X).ticks({0, 255}, 5)) ticks << tick.label;
    EXPECT_EQ(ticks.join(' ').toStdString(), "-400k -200k 0 200k 400k");
    EXPECT_EQ(image.ruler(ui::Canvas::Y).units, "s");
    EXPECT_EQ(stateIn(0).colours.scale, ui::Scale::PowerDecibel);
    EXPECT_EQ(colourOf(image, {{0, 10}, {1, 160}}), viridis(255));
    EXPECT_EQ(colourOf(image, {{0, 100}, {1, 64}}), viridis(255));
    EXPECT_NE(colourOf(image, {{0, 100}, {1, 160}}), viridis(255));

    enter(pathField(), "=burst");
    trigger("Spectrum");
    pick(choice("Overlap"), "None");
    const std::vector<double> decibels = savedValues<double>();
    ASSERT_EQ(decibels.size(), 4096U);
    for (const std::size_t bin : {2048 + 512, 2048 - 1024})
        EXPECT_NEAR(decibels[bin], 10 * std::log10(0.125), 1e-3);
    EXPECT_LT(decibels[2048], -80);
}

TEST_F(Derive, TheSpectrumOfRealColumnsIsOneSided) {
    show("Plot", {100, 2}, tabulate<double>({100, 2}, [](const Coordinates& at) {
             return turn(static_cast<double>(at[0] * (at[1] + 1)) / 10).real();
         }));
    trigger("Spectrum");
    const std::vector<double> decibels = savedValues<double>();
    ASSERT_EQ(session().subject()->extents(), (Extents{50, 2}));
    for (const std::size_t peak : {10 * 2, 20 * 2 + 1})
        EXPECT_NEAR(decibels[peak], 20 * std::log10(0.5), 1e-2);
}

TEST_F(Derive, CovarianceIsThatOfNumpy) {
    show<int>("Table", {4, 2}, {1, 10, 2, 8, 3, 3, 6, -1});
    trigger("Covariance");
    EXPECT_THAT(savedValues<double>(),
                Pointwise(DoubleNear(1e-9), std::vector{14 / 3.0, -31 / 3.0, -31 / 3.0, 74 / 3.0}));
}

TEST_F(Derive, ANumpyFileIsAnArrayLikeAnyOther) {
    std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (20, 30), }";
    header.resize(117, ' ');
    std::ofstream(folder / "ref.npy", std::ios::binary)
        << std::string("\x93NUMPY\x01\x00\x76\x00", 10) << header << '\n'
        << std::string(599, 5) << '\x09';
    open(folder / "ref.npy");
    EXPECT_EQ(read(canvasIn(0), {{0, 19}, {1, 29}}), "[19, 29] = 9");
    trigger("Statistics");
    EXPECT_EQ(find<ui::Facts>("Figures")->value("Max"), "9");
    open(a, "/x[0, :20, :30]", "Image");
    trigger("Subtract another dataset");
    enter(choice("Minus"), "ref.npy::");
    EXPECT_EQ(path(), "={a.h5::/x[0, :20, :30]} - {ref.npy}");
    EXPECT_EQ(read(canvasIn(0), {{0, 19}, {1, 29}}), "[19, 29] = 1920");
    EXPECT_THAT(logText(), testing::Not(HasSubstr("error")));
}

} // namespace
} // namespace h5prism::test

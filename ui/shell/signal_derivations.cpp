#include "engine/core/error.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/shell/derivations.hpp"
#include "ui/widgets/text.hpp"

#include <QComboBox>
#include <QLineEdit>
#include <QRegularExpression>

#include <algorithm>
#include <bit>
#include <cmath>

namespace h5prism::ui {
namespace {

/// A Hann window of fewer samples is all zeros.
constexpr std::uint64_t kShortestWindow = 3;
/// Up to this many samples, a spectrum takes them as one window.
constexpr std::uint64_t kLongestLoneWindow = 8192;
/// From this many on, windows do not overlap at first, which halves the work.
constexpr double kManySamples = 1 << 25;

/// Empty for a blank field.
std::optional<double> rateIn(const QLineEdit& field) {
    static const QRegularExpression kRate(R"(^([\d.]+(?:[eE][-+]?\d+)?)\s*([kMG]?)(?:Hz|S/s|sps)?$)");
    const QString text = field.text().trimmed();
    if (text.isEmpty()) return {};
    const QRegularExpressionMatch found = kRate.match(text);
    const auto thousands = QStringList{"", "k", "M", "G"}.indexOf(found.captured(2));
    const double rate = found.captured(1).toDouble() * std::pow(1000.0, static_cast<double>(thousands));
    if (rate > 0 && std::isfinite(rate)) return rate;
    throw Error(Status::InvalidArgument, "A sample rate is a number above 0, such as 48000 or 30.72 MHz");
}

/// The fields for an axis and a sample rate, which the dataset may have in an attribute.
std::function<recipes::Signal()> addSignalChoices(DeriveBar& bar, const Starting& from) {
    static const QRegularExpression kRateName("^(samp(le|ling)?[_ ]?(rate|freq(uency)?)([_ ]?hz)?|fs)$",
                                              QRegularExpression::CaseInsensitiveOption);
    QString stored;
    for (const AttributeInfo& attribute : from.subject.description->attributes) {
        if (toText(attribute.name).contains(kRateName) && attribute.value.kind == CellKind::Number)
            stored = toText(attribute.value.text);
    }
    const Extents& extents = from.subject.extents();
    const auto longest = static_cast<std::size_t>(std::ranges::max_element(extents) - extents.begin());
    const auto axis = addAxisChoice(bar, from, extents[from.across] > 8 ? from.across : longest);
    const QLineEdit* rate = bar.addText("Sample rate", stored, "e.g. 20 MHz");
    return [=] { return recipes::Signal{operandOf(from.subject), axis(), rateIn(*rate)}; };
}

struct Windows {
    std::uint64_t length = 0;
    std::uint64_t hop = 0;
};

/// A blank length is what `suitable` gives for the number of samples.
std::function<Windows(const recipes::Signal&)> addWindowChoices(DeriveBar& bar, const Starting& from,
                                                                std::uint64_t (*suitable)(std::uint64_t)) {
    QLineEdit* length = bar.addText("Length", {});
    const QComboBox* overlap =
        bar.addChoice("Overlap", {"Half", "None"}, from.subject.size() < kManySamples ? 0 : 1);
    return [=](const recipes::Signal& signal) {
        const std::uint64_t samples = signal.samples.extents[signal.axis];
        if (samples < kShortestWindow)
            throw Error(Status::InvalidArgument, "This axis has too few samples for a spectrum");
        length->setPlaceholderText(QString::number(suitable(samples)));
        const std::uint64_t chosen = length->text().trimmed().isEmpty()
                                         ? suitable(samples)
                                         : wholeNumberIn(*length, kShortestWindow, samples);
        return Windows{chosen, overlap->currentIndex() == 0 ? chosen / 2 : chosen};
    };
}

/// By the suffixes that radio software gives its captures.
QString likelyTypeOf(const std::string& file) {
    static const std::map<QString, QString> kTypes{
        {"cf32", "complex64"}, {"fc32", "complex64"}, {"cfile", "complex64"}, {"cf64", "complex128"},
        {"cs16", "cint16"},    {"sc16", "cint16"},    {"ci16", "cint16"},     {"cs8", "cint8"},
        {"sc8", "cint8"},      {"f32", "float32"},    {"f64", "float64"},     {"s16", "int16"}};
    const auto found = kTypes.find(toText(file).section('.', -1).toLower());
    return found == kTypes.end() ? "uint8" : found->second;
}

Extents recordShapeIn(const QLineEdit& field) {
    static const QRegularExpression kBetween(R"([\s,x×]+)");
    Extents extents;
    for (const QString& each : field.text().split(kBetween, Qt::SkipEmptyParts))
        extents.push_back(each.toULongLong());
    if (std::ranges::count(extents, 0U) == 0) return extents;
    throw Error(Status::InvalidArgument, "A record's shape is a list of whole numbers, such as 480, 640");
}

} // namespace

void deriveSampled(DeriveBar& bar, const Starting& from) {
    bar.begin("Time axis");
    const auto signal = addSignalChoices(bar, from);
    bar.run(
        [=]() -> std::optional<Derived> {
            if (!signal().rate) return {};
            return Derived{recipes::sampled(signal()), from.nameWith("sampled")};
        },
        bar.findField("Sample rate"));
}

void deriveSpectrum(DeriveBar& bar, const Starting& from) {
    bar.begin("Spectrum");
    const auto signal = addSignalChoices(bar, from);
    const auto windows = addWindowChoices(bar, from, [](std::uint64_t samples) {
        return samples <= kLongestLoneWindow ? samples : kLongestLoneWindow / 2;
    });
    bar.run([=] {
        const auto [length, hop] = windows(signal());
        const auto acrossFrequencies = [axis = signal().axis](ViewState& state) {
            if (state.view == ViewId::Plot) state.setRole(axis, Role::X, {});
        };
        return Derived{recipes::spectrum(signal(), length, hop), from.nameWith("spectrum_dB"), ViewId::Plot,
                       acrossFrequencies};
    });
}

void deriveSpectrogram(DeriveBar& bar, const Starting& from) {
    bar.begin("Spectrogram");
    const auto signal = addSignalChoices(bar, from);
    const auto windows = addWindowChoices(bar, from, [](std::uint64_t samples) {
        const auto square =
            std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(static_cast<double>(samples))));
        return std::min(std::clamp<std::uint64_t>(square, 8, 1024), samples);
    });
    bar.run([=] {
        const auto [length, hop] = windows(signal());
        // The picture takes the decibels, as a pixel that covers many windows must show their mean power.
        const auto asWaterfall = [axis = signal().axis](ViewState& state) {
            if (state.view != ViewId::Image) return;
            for (Dimension& each : state.dimensions) each = {each.extent};
            state.dimensions[axis].role = Role::Y;
            state.dimensions[axis + 1].role = Role::X;
            state.colours.scale = Scale::PowerDecibel;
            state.squarePixels = false;
        };
        return Derived{recipes::spectrogram(signal(), length, hop), from.nameWith("spectrogram"),
                       ViewId::Image, asWaterfall};
    });
}

void deriveInverseFft(DeriveBar& bar, const Starting& from) {
    bar.begin("Inverse FFT");
    const auto axis = addAxisChoice(bar, from, from.across);
    bar.run([=] {
        const auto acrossDelays = [along = axis()](ViewState& state) {
            if (state.view == ViewId::Plot) state.setRole(along, Role::X, {});
        };
        return Derived{recipes::inverseFft(operandOf(from.subject), axis()), from.nameWith("ifft"),
                       ViewId::Plot, acrossDelays};
    });
}

void readAsBinary(DeriveBar& bar, const std::string& file) {
    bar.begin("Plain binary file");
    const QStringList types{"int8",    "uint8", "int16",  "uint16",    "int32",
                            "uint32",  "int64", "uint64", "float16",   "float32",
                            "float64", "cint8", "cint16", "complex64", "complex128"};
    QComboBox* type = bar.addChoice("Type", types, static_cast<int>(types.indexOf(likelyTypeOf(file))));
    const QLineEdit* shape = bar.addText("Record shape", {}, "e.g. 48, 64");
    const QLineEdit* offset = bar.addText("Header bytes", "0");
    bar.run(
        [=, order = bar.session().axisOrder()] {
            const recipes::BinaryLayout layout{type->currentText().toStdString(),
                                               order.listed(recordShapeIn(*shape)),
                                               wholeNumberIn(*offset, 0, UINT64_MAX)};
            return Derived{recipes::binaryFile(file, layout), briefName({file}).section('.', 0, 0)};
        },
        type);
}

} // namespace h5prism::ui

#include "ui/session/recipes.hpp"

#include "engine/core/expression_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace h5prism::ui::recipes {
namespace {

/// Gives an expression that is used more than once a name, so that it is written only once.
class Lets {
public:
    std::string define(const char* name, const std::string& value) {
        text_ += fmt::format("let {} = {}; ", name, value);
        return name;
    }
    std::string shared(const char* name, const Source& source) {
        return source.isExpression() ? define(name, asOperand(source)) : asOperand(source);
    }
    [[nodiscard]] std::string before(const std::string& body) const { return text_ + body; }

private:
    std::string text_ = "=";
};

std::string repeated(const char* text, std::size_t times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
}

bool broadcastsTo(const Extents& extents, const Extents& target) {
    return extents.size() <= target.size() &&
           std::equal(extents.rbegin(), extents.rend(), target.rbegin(),
                      [](std::uint64_t own, std::uint64_t wanted) { return own == wanted || own == 1; });
}

/// NumPy matches shapes at their ends. This slice lets one that matches only at the start fit, such as a
/// monitor's count for each frame.
std::string alignment(const Extents& extents, const Extents& target) {
    if (extents.size() >= target.size() || broadcastsTo(extents, target) ||
        !std::equal(extents.begin(), extents.end(), target.begin()))
        return {};
    return "[..." + repeated(", None", target.size() - extents.size()) + ']';
}

/// Nothing for the last axis, which is the default.
std::string axisArgument(const char* keyword, std::size_t axis, std::size_t rank) {
    return axis + 1 == rank ? "" : fmt::format(", {}=-{}", keyword, rank - axis);
}

std::string meanOfStack(const Operand& stack) { return "mean(" + asOperand(stack.source) + ", axis=0)"; }

/// "axis=(0, 2)" for axis 1 of three.
std::string allAxesBut(std::size_t kept, std::size_t rank) {
    std::vector<std::size_t> others;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (axis != kept) others.push_back(axis);
    }
    return others.size() == 1 ? fmt::format("axis={}", others[0])
                              : fmt::format("axis=({})", fmt::join(others, ", "));
}

std::string samplesOf(const Signal& signal) {
    std::string samples = asOperand(signal.samples.source);
    if (!signal.rate) return samples;
    return fmt::format("sampled({}, {}{})", samples, *signal.rate,
                       axisArgument("axis", signal.axis, signal.samples.extents.size()));
}

std::string framesOf(const Signal& signal, std::uint64_t length, std::uint64_t hop) {
    return fmt::format("frames({}, {}, {}{})", samplesOf(signal), length, hop,
                       axisArgument("axis", signal.axis, signal.samples.extents.size()));
}

std::string powerOf(const std::string& windows, const Signal& signal, std::uint64_t length) {
    const std::size_t rank = signal.samples.extents.size();
    const std::size_t later = rank - 1 - signal.axis;
    const std::string turned = later == 0 ? "" : "[:" + repeated(", None", later) + ']';
    const double windowSum = static_cast<double>(length - 1) / 2;
    return fmt::format("abs(fft({} * hann({}){}{}) / {}) ** 2", windows, length, turned,
                       axisArgument("axis", signal.axis, rank), windowSum);
}

std::string inRisingFrequency(const std::string& power, const Signal& signal, std::uint64_t length) {
    const std::size_t later = signal.samples.extents.size() - 1 - signal.axis;
    if (isComplex(signal.samples.dtype)) return fmt::format("fftshift({}, axes=-{})", power, later + 1);
    return fmt::format("({})[..., :{}{}]", power, (length + 1) / 2, repeated(", :", later));
}

} // namespace

std::string joined(const std::vector<Source>& parts, std::optional<std::size_t> axis) {
    std::vector<std::string> arguments;
    arguments.reserve(parts.size() + 1);
    for (const Source& part : parts) arguments.push_back(asOperand(part));
    if (axis > 0U) arguments.push_back(fmt::format("axis={}", *axis));
    return fmt::format("={}({})", axis ? "concat" : "stack", fmt::join(arguments, ", "));
}

std::string patternLike(const std::string& name, bool isFile) {
    constexpr const char* kDigits = "0123456789";
    const std::size_t start = name.rfind('/') + 1;
    const std::size_t last = name.find_last_of(kDigits, isFile ? name.rfind('.') : std::string::npos);
    if (last == std::string::npos || last < start) return {};
    const std::size_t first = name.find_last_not_of(kDigits, last) + 1;
    // Numbers with a leading zero are all of one length, and then "data_mask" must not match.
    const std::size_t digits = last + 1 - first;
    const bool isPadded = digits > 1 && name[first] == '0';
    return std::string(name).replace(first, digits, isPadded ? std::string(digits, '?') : "*");
}

std::string masked(const Operand& x, const Operand& judge, Test test, const std::string& first,
                   const std::string& second) {
    Lets lets;
    const bool judgesItself = judge.source == x.source;
    const std::string values = judgesItself ? lets.shared("x", x.source) : asOperand(x.source);
    std::string tested =
        judgesItself ? values : lets.shared("by", judge.source) + alignment(judge.extents, x.extents);
    if (isComplex(judge.dtype)) tested = "abs(" + tested + ')';
    // These are compared as float32, in which the 0.3 that is shown for a value is another number.
    const bool isHalf = judge.dtype == DType::Float16 || judge.dtype == DType::BFloat16;
    const auto limit = [&](const std::string& number) {
        return isHalf ? fmt::format("astype({}, '{}')", number, dtypeName(judge.dtype)) : number;
    };
    const std::array conditions{first == "nan" ? "isnan({0})" : "{0} == {1}", "{0} > {1}", "{0} < {1}",
                                "({0} >= {1}) & ({0} <= {2})", "({0} < {1}) | ({0} > {2})"};
    const std::string condition = fmt::format(fmt::runtime(conditions.at(static_cast<std::size_t>(test))),
                                              tested, limit(first), limit(second));
    return lets.before(fmt::format("mask({}, {})", values, condition));
}

bool fitsOnlyAsMean(const Operand& x, const Operand& other) {
    return other.extents.size() == x.extents.size() && x.extents.size() > 1 &&
           !broadcastsTo(other.extents, x.extents) &&
           std::equal(x.extents.begin() + 1, x.extents.end(), other.extents.begin() + 1);
}

std::string combined(const Operand& x, char sign, const Operand& other, bool takesMean) {
    return fmt::format("={} {} {}", asOperand(x.source), sign,
                       takesMean ? meanOfStack(other)
                                 : asOperand(other.source) + alignment(other.extents, x.extents));
}

std::string flatFielded(const Operand& x, const std::optional<Operand>& dark, const Operand& flat,
                        bool takesLogarithm) {
    const auto frameOf = [&x](const Operand& frames) {
        const bool isStack = frames.extents.size() > 2 || fitsOnlyAsMean(x, frames);
        return isStack ? meanOfStack(frames) : asOperand(frames.source);
    };
    Lets lets;
    const std::string ratio = dark ? fmt::format("({0} - {1}) / ({2} - {1})", asOperand(x.source),
                                                 lets.define("dark", frameOf(*dark)), frameOf(flat))
                                   : asOperand(x.source) + " / " + frameOf(flat);
    return lets.before(takesLogarithm ? "-log(" + ratio + ')' : ratio);
}

std::string sampled(const Signal& signal) { return '=' + samplesOf(signal); }

std::string spectrum(const Signal& signal, std::uint64_t length, std::uint64_t hop) {
    const std::string power =
        length == signal.samples.extents[signal.axis]
            ? powerOf(samplesOf(signal), signal, length)
            : fmt::format("mean({}, axis={})", powerOf(framesOf(signal, length, hop), signal, length),
                          signal.axis);
    return "=10 * log10(" + inRisingFrequency(power, signal, length) + ')';
}

std::string spectrogram(const Signal& signal, std::uint64_t length, std::uint64_t hop) {
    return '=' + inRisingFrequency(powerOf(framesOf(signal, length, hop), signal, length), signal, length);
}

std::string inverseFft(const Operand& x, std::size_t axis) {
    Lets lets;
    const std::string values = lets.shared("h", x.source);
    return lets.before(fmt::format("ifft(where(isfinite({0}), {0}, 0){1})", values,
                                   axisArgument("axis", axis, x.extents.size())));
}

std::string errorAlong(const Operand& x, const Operand& reference, std::size_t axis, bool isEvm) {
    const bool isRun = x.extents.size() == 1;
    // 1-D data is compared with the RMS value of the whole reference. Dividing by each symbol's own size
    // would make the inner points of a constellation look worst.
    const auto level = [&](const std::string& values) {
        return "rms(" + values + (isRun ? "" : ", " + allAxesBut(axis, x.extents.size())) + ')';
    };
    const auto size = [&](const std::string& values) {
        return isRun ? "abs(" + values + ')' : level(values);
    };
    Lets lets;
    const std::string ideal =
        lets.shared("ideal", reference.source) + alignment(reference.extents, x.extents);
    const std::string error = asOperand(x.source) + " - " + ideal;
    if (!isEvm) return lets.before(size(error));
    if (reference.extents == x.extents) return lets.before("100 * " + size(error) + " / " + level(ideal));
    // Adding 0 gives a smaller reference the axes of the data.
    lets.define("error", error);
    return lets.before("100 * " + size("error") + " / " + level(ideal + " + 0 * error"));
}

std::string covariance(const Operand& x, std::size_t axis) {
    Lets lets;
    const std::size_t rank = x.extents.size();
    const std::string values = lets.shared("x", x.source);
    lets.define("d", fmt::format("{0} - mean({0}, {1}, keepdims=True)", values, allAxesBut(axis, rank)));
    const std::string others = std::string("abcdefghijklmnopqrstuvwxyzCDEFGH").substr(0, rank - 1);
    Extents observations = x.extents;
    observations[axis] = 1;
    return lets.before(fmt::format("einsum('{},{}->AB', d, {}) / {}", std::string(others).insert(axis, "A"),
                                   std::string(others).insert(axis, "B"),
                                   isComplex(x.dtype) ? "conj(d)" : "d", elementCount(observations) - 1));
}

std::string binaryFile(const std::string& file, const BinaryLayout& layout) {
    std::string text = fmt::format("=raw({}, '{}'", asOperand({file}), layout.type);
    if (!layout.recordExtents.empty())
        text += fmt::format(", shape=(-1, {})", fmt::join(layout.recordExtents, ", "));
    if (layout.offset != 0) text += fmt::format(", offset={}", layout.offset);
    return text + ')';
}

} // namespace h5prism::ui::recipes

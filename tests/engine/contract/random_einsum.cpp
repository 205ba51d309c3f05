#include "tests/engine/contract/random_einsum.hpp"

#include <algorithm>

// The reference's loops are most of these tests' time.
#pragma GCC optimize("O2", "cx-limited-range")

namespace h5prism::test {
namespace {

template <class T>
T makePart(double value) {
    if constexpr (kIsSmallFloat<T>) return T::nearest(value);
    else return static_cast<T>(value);
}

/// With 0 along the axes of extent 1.
std::int64_t broadcastStride(const Extents& extents, std::size_t axis) {
    return extents[axis] == 1 ? 0 : rowMajorStrides(extents)[axis];
}

} // namespace

Values Values::random(std::mt19937_64& random, DType dtype, const Extents& extents) {
    Values values{dtype, extents, std::vector<Number>(elementCount(extents))};
    const auto part = [&] { return static_cast<double>(random() % 7) - (isUnsigned(dtype) ? 0 : 3); };
    for (Number& number : values.numbers) number = {part(), isComplex(dtype) ? part() : 0};
    return values;
}

Values Values::of(const ConstTensor& onHost) {
    Values values{onHost.dtype(), onHost.extents(), std::vector<Number>(onHost.descriptor.size())};
    Coordinates at(values.extents.size());
    for (Number& number : values.numbers) {
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            offset += static_cast<std::int64_t>(at[axis]) * onHost.strides()[axis];
        if (values.dtype == DType::Float32) number = static_cast<const float*>(onHost.data)[offset];
        else if (values.dtype == DType::Float64) number = static_cast<const double*>(onHost.data)[offset];
        else if (values.dtype == DType::Complex64)
            number = static_cast<const std::complex<float>*>(onHost.data)[offset];
        else number = static_cast<const Number*>(onHost.data)[offset];
        advance(at, values.extents);
    }
    return values;
}

HostTensor Values::tensor() const {
    HostTensor made(dtype, extents);
    visitDType(dtype, [&]<class T>(TypeTag<T>) {
        T* element = static_cast<T*>(made.view().data);
        for ([[maybe_unused]] const Number& number : numbers) {
            if constexpr (kIsComplex<T>) {
                *element++ = {makePart<typename T::Part>(number.real()),
                              makePart<typename T::Part>(number.imag())};
            } else if constexpr (!std::is_same_v<T, Bit>) {
                *element++ = makePart<T>(number.real());
            }
        }
    });
    return made;
}

RandomEinsum::RandomEinsum(std::uint64_t seed, double work) : random(seed) {
    const auto oneIn = [&](std::uint64_t count) { return random() % count == 0; };
    // Digits stand for the axes of an ellipsis, which come last.
    std::string letters = "abZcYde";
    letters.resize(1 + random() % letters.size());
    const std::string unnamed = std::string("01").substr(0, oneIn(5) ? 1 + random() % 2 : 0);
    std::map<char, std::uint64_t> extents;
    const std::uint64_t multiple = oneIn(3) ? 4 : 1;
    for (const char mode : letters + unnamed) {
        const double share =
            std::pow(work, 1.0 / static_cast<double>(letters.size() + unnamed.size() - extents.size()));
        const std::uint64_t most = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(2 * share), 1, 1500);
        extents[mode] = oneIn(80) ? 0 : oneIn(12) ? 1 : roundUp(1 + random() % most, most > 4 ? multiple : 1);
        work /= static_cast<double>(std::max<std::uint64_t>(extents[mode], 1));
    }

    std::vector<std::string> terms(oneIn(3) ? 1 + random() % (oneIn(8) ? 9 : 4) : 2);
    const DType usual =
        std::array{DType::Float32, DType::Float64, DType::Complex64, DType::Complex128}[random() % 4];
    const auto anyType = [&] {
        return oneIn(6) ? allDTypes()[1 + random() % (allDTypes().size() - 1)] : usual;
    };
    std::map<char, std::uint64_t> seen;
    for (std::string& term : terms) {
        for (const char mode : letters)
            term.append(random() % 5 < 3 ? (extents[mode] < 12 && oneIn(12) ? 2 : 1) : 0, mode);
        std::ranges::shuffle(term, random);
        expression += (operands.empty() ? "" : ",") + term + (unnamed.empty() ? "" : "...");
        term += unnamed.substr(operands.empty() ? 0 : random() % (unnamed.size() + 1));
        Extents shape;
        for (const char mode : term) {
            shape.push_back(std::ranges::count(term, mode) == 1 && oneIn(25) ? 1 : extents[mode]);
            if (shape.back() != 1 || !seen.contains(mode)) seen[mode] = shape.back();
        }
        if (oneIn(3)) conjugate.push_back(operands.size());
        operands.push_back(Values::random(random, anyType(), shape));
    }

    std::string output;
    const bool implicit = oneIn(6);
    for (const auto& [mode, extent] : seen) {
        if (mode > '9' && (implicit ? std::ranges::count(expression, mode) == 1 : !oneIn(3))) output += mode;
    }
    if (!implicit) {
        std::ranges::shuffle(output, random);
        expression += (unnamed.empty() ? "->" : "->...") + output;
    }
    output.insert(0, unnamed);
    for (const char mode : output) expected.extents.push_back(seen[mode]);

    const bool complex = std::ranges::any_of(operands, isComplex, &Values::dtype);
    if (oneIn(3)) alpha = {-2, complex ? 0.5 : 0};
    if (oneIn(3)) {
        Extents shape(expected.extents.begin() + static_cast<std::ptrdiff_t>(oneIn(4) && !output.empty()),
                      expected.extents.end());
        for (std::uint64_t& extent : shape) extent = oneIn(8) ? 1 : extent;
        addend = Values::random(random, complex ? usual : partType(usual), shape);
        beta = {3, complex ? -1.0 : 0};
    }
    evaluate(terms, output, seen);
}

void RandomEinsum::evaluate(const std::vector<std::string>& terms, const std::string& output,
                            const std::map<char, std::uint64_t>& extents) {
    expected.numbers.resize(elementCount(expected.extents));
    magnitudes_.resize(expected.numbers.size());
    Extents all;
    std::vector<Strides> strides(terms.size() + 1); // The last are the result's.
    for (const auto& [mode, extent] : extents) {
        all.push_back(extent);
        for (std::size_t i = 0; i <= terms.size(); ++i) {
            const std::string& term = i < terms.size() ? terms[i] : output;
            strides[i].push_back(0);
            for (std::size_t axis = 0; axis < term.size(); ++axis) {
                if (term[axis] == mode)
                    strides[i].back() +=
                        broadcastStride((i < terms.size() ? operands[i] : expected).extents, axis);
            }
        }
    }
    Coordinates at(all.size());
    const auto offsetIn = [&](const Strides& of) {
        std::size_t offset = 0;
        for (std::size_t mode = 0; mode < at.size(); ++mode) offset += at[mode] * of[mode];
        return offset;
    };
    for (bool more = elementCount(all) != 0; more; more = advance(at, all)) {
        Number term(alpha.re, alpha.im);
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const Number factor = operands[i].numbers[offsetIn(strides[i])];
            term *= std::ranges::count(conjugate, i) != 0 ? std::conj(factor) : factor;
        }
        const std::size_t place = offsetIn(strides.back());
        expected.numbers[place] += term;
        magnitudes_[place] += std::abs(term.real()) + std::abs(term.imag());
    }
    if (!addend) return;
    at.assign(output.size(), 0);
    Strides ofAddend(output.size() - addend->extents.size());
    for (std::size_t axis = 0; axis < addend->extents.size(); ++axis)
        ofAddend.push_back(broadcastStride(addend->extents, axis));
    for (Number& number : expected.numbers) {
        number += Number(beta.re, beta.im) * addend->numbers[offsetIn(ofAddend)];
        advance(at, expected.extents);
    }
}

std::string RandomEinsum::description() const {
    std::string text = expression;
    for (const Values& operand : operands)
        text += "; " + std::string(dtypeName(operand.dtype)) + ' ' + formatExtents(operand.extents);
    return text;
}

testing::AssertionResult RandomEinsum::agreesWith(const ConstTensor& onHost) const {
    const Values got = Values::of(onHost);
    if (got.extents != expected.extents)
        return testing::AssertionFailure() << "the shape is " << formatExtents(got.extents);
    for (std::size_t i = 0; i < got.numbers.size(); ++i) {
        // Halves are exact in float32 up to 2^23.
        const double tolerance =
            partType(got.dtype) == DType::Float32 && magnitudes_[i] > 1e6 ? 1e-6 * magnitudes_[i] : 0;
        if (std::abs(got.numbers[i] - expected.numbers[i]) <= tolerance) continue;
        return testing::AssertionFailure()
               << "element " << i << " is " << got.numbers[i] << ", not " << expected.numbers[i];
    }
    return testing::AssertionSuccess();
}

} // namespace h5prism::test

// Expressions that a GPU computes from decoded inputs, against what the CPU's readers give. The Python tests
// check both devices against NumPy. Without a GPU the host's memory stands in, which tries all but the
// kernels.

#include "engine/core/engine.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/reference_reduction.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/elementwise/interpreter.hpp"
#include "engine/ops/fft/cufft.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/tile_reader.hpp"
#include "engine/stream/upload.hpp"
#include "tests/engine/decode/emulator.hpp"
#include "tests/engine/decode/encoders.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/reference_sums.hpp"
#include "tests/support/temp_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace h5prism::test {
namespace {

using stream::Array;

class ComputedUpload : public OnEachDevice {
protected:
    void TearDown() override { stream::releaseResident(); }

    [[nodiscard]] Array open(const std::string& expression) const {
        return Array::open(Source{file, '=' + expression});
    }

    /// Small numbers, in gzip chunks. The value 7 is missing in "gaps".
    void writeCounts(const Extents& extents) {
        const Id h5 = createFile(file);
        Extents chunk = extents;
        chunk[0] = divideUp(chunk[0], 16);
        const Id creation = chunked(chunk);
        ok(H5Pset_deflate(creation, 1));
        std::vector<std::uint16_t> values(elementCount(extents));
        for (const char* const name : {"x", "y", "gaps"}) {
            for (std::uint16_t& value : values) value = static_cast<std::uint16_t>(between(random, 1, 40));
            writeDataset(h5, name, extents, values, creation);
        }
        const std::uint16_t fill = 7;
        writeAttribute(h5, "gaps", "_FillValue", H5T_NATIVE_UINT16, {}, &fill);
    }

    /// `tolerance` is a share of each value, or with `ofLargest` of the largest one.
    stream::Uploaded expectAsOnCpu(const Array& array, double tolerance = 0, bool ofLargest = false) {
        device::OwnedTensor target(GetParam(), array.dtype(), array.extents());
        stream::Uploaded uploaded =
            stream::upload(array, target.view(), job, {.launcher = launcherFor(GetParam())});
        stream::TileReader reader(array, job);
        datasets::PlainValues expected;
        datasets::PlainValues found;
        expected.assign({reader.read(wholeBox(array.extents())), array.missingMark()});
        found.assign({device::copyToHost(target.view()).view(), array.missingMark()});
        EXPECT_EQ(found.missing, expected.missing) << array.name();
        EXPECT_EQ(found.rest, expected.rest) << array.name();
        EXPECT_EQ(uploaded.missing.has_value(), reader.missing().has_value()) << array.name();
        for (const auto& [given, right] :
             {std::pair(&found.re, &expected.re), std::pair(&found.im, &expected.im)}) {
            double largest = 0;
            for (const double value : *right) largest = std::max(largest, ofLargest ? std::abs(value) : 0);
            const auto [a, b] = std::ranges::mismatch(*given, *right, [&](double one, double other) {
                return one == other || (std::isnan(one) && std::isnan(other)) ||
                       (std::isfinite(other) &&
                        std::abs(one - other) <= tolerance * std::max(std::abs(other), largest));
            });
            if (a != given->end())
                ADD_FAILURE() << array.name() << " has " << *a << " for " << *b << " at "
                              << a - given->begin();
        }
        return uploaded;
    }

    void expectComputed(const Array& array, double tolerance = 0, bool ofLargest = false) {
        EXPECT_EQ(expectAsOnCpu(array, tolerance, ofLargest).valuesFromCpu, 0) << array.name();
    }

    Job job;
    TempFolder folder;
    std::string file = folder / "in.h5";
    Random random{17};
};

H5PRISM_ON_EACH_DEVICE(ComputedUpload);

TEST_P(ComputedUpload, EachFunctionOfUsualAndSpecialFloats) {
    const std::vector<double> values{0,      -0.0,  1,    -1,   0.5,  2.5,      -3.5,      10,  1000, 1e-40,
                                     1e-310, 80.25, -700, 3e38, 1e15, HUGE_VAL, -HUGE_VAL, NAN, 0.1,  7};
    writeDataset(createFile(file), "x", {values.size()}, values);
    for (const std::string type : {"float32", "float64"}) {
        const std::string start = fmt::format(
            "let b = where({0} > 3e38, inf, {0}); let y = astype(b, '{1}')[:]; let x = y[:, None]; ", "{/x}",
            type);
        for (const char* const exact : {"x + y",
                                        "x - y",
                                        "x * y",
                                        "x / y",
                                        "x // y",
                                        "x % y",
                                        "x < y",
                                        "x <= y",
                                        "x == y",
                                        "x != y",
                                        "minimum(x, y)",
                                        "maximum(x, y)",
                                        "where(x > y, x, -y)",
                                        "abs(y)",
                                        "sqrt(y)",
                                        "floor(y)",
                                        "ceil(y)",
                                        "round(y)",
                                        "isnan(y)",
                                        "isfinite(y)",
                                        "complex(x, y) * complex(y, 2)",
                                        "astype(clip(y, -400, 400), 'float16')"})
            expectComputed(open(start + exact));
        for (const char* const close :
             {"exp(y)", "log(y)", "log10(y)", "sin(y)", "cos(y)", "tan(y)", "abs(x) ** y", "arctan2(x, y)",
              "abs(complex(x, y))", "sin(complex(0.5, clip(y, -9, 9)))"})
            expectComputed(open(start + close), type == "float32" ? 1e-6 : 2e-15);
    }
}

TEST_P(ComputedUpload, IntegersOfEachWidthAreExact) {
    writeDataset(createFile(file), "x", {9}, std::vector<std::int64_t>{0, 1, -1, 2, -7, 100, 127, -128, 33});
    for (const std::string type :
         {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"}) {
        const std::string start = fmt::format("let y = astype({}, '{}')[::-1]; let x = y[:, None]; ",
                                              type[0] == 'u' ? "abs({/x})" : "{/x}", type);
        for (const char* const text :
             {"x + y", "x - y", "x * y * 1000003", "x // y", "x % y", "x ** 3 + y", "x & y", "x | y", "~y",
              "x < y", "minimum(x, y)", "x / y", "astype(x / 3 + y, 'int64')"}) {
            // Builds without CUDA leave 128-bit arithmetic to the CPU.
            const stream::Uploaded uploaded = expectAsOnCpu(open(start + text));
            EXPECT_TRUE(uploaded.valuesFromCpu == 0 || !ops::elementwise::gpuHas128BitIntegers())
                << type << text;
        }
    }
}

TEST_P(ComputedUpload, AValueThatDoesNotFitIsAnErrorUnlessItIsMissing) {
    writeCounts({3, 1000});
    const auto upload = [&](const std::string& text) {
        const Array array = open(text);
        device::OwnedTensor target(GetParam(), array.dtype(), array.extents());
        return stream::upload(array, target.view(), {}, {.launcher = launcherFor(GetParam())}).valuesFromCpu;
    };
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "uint8",
                          [&] { return upload("astype(({/x} == 7) * 256, 'uint8')"); }));
    EXPECT_EQ(upload("astype(({/gaps} == 7) * 256, 'uint8')"), 0);
}

TEST_P(ComputedUpload, AnySliceOfBroadcastMovedAndMaskedValues) {
    writeCounts({6, 4, 5, 3, 2, 7});
    for (const char* const text :
         {"{/x} - {/y}[:, :1, :, :1, :, :1]", "{/gaps} * 2 - mean({/y}, axis=0)", "mask({/x}, {/y} > 30) / 4",
          "transpose({/gaps} + 1, [5, 0, 2, 1, 4, 3])", "reshape({/x}[:, ::-1] * 0.5, [24, -1])",
          "frames(reshape({/gaps}, -1), 50, 7)", "fftshift({/x} - {/y})", "concat({/x}, {/gaps}) + 1"}) {
        const Array whole = open(text);
        for (const Array& form :
             {whole, whole.withExactIntegers(), stream::withNeutral(whole, stream::MissingAs::Zero),
              whole.withPart(ComplexPart::Abs)}) {
            expectComputed(form);
            for (int trial = 0; trial < 4; ++trial)
                expectAsOnCpu(form.sliced(randomSelection(random, form.extents())));
        }
    }
    for (const ComplexPart part : {ComplexPart::Imag, ComplexPart::Abs, ComplexPart::Phase})
        expectComputed(open("complex({/x}, -{/y})").withPart(part).sliced("1:, 2"), 1e-15);
}

TEST_P(ComputedUpload, InputsThatAreLargerThanTheResultComeABoxAtATime) {
    writeCounts({64, 50});
    const Array array = open("({/x} / 3)[:] > ({/y} / 2)[:]");
    const Job tight{{.memory = 40'000}};
    EXPECT_GT(stream::boxesToCompute(array, tight.settings.memory).size(), 2);
    EXPECT_LT(stream::bytesToCompute(array, 64 * 50, tight.settings.memory),
              stream::Computation::of(array).workingBytes / 2);
    job = tight;
    expectAsOnCpu(array);
    expectAsOnCpu(open("{/gaps} * 2 - mean({/y}, axis=0)"));
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "uint8",
                          [&] { return expectAsOnCpu(open("astype({/x}[::-1] * 7, 'uint8')")); }));
}

TEST_P(ComputedUpload, ABoxAcrossAWrapOrARowNeedsLittleMoreThanItsOwnValues) {
    writeCounts({2, 400'001});
    for (const Array& array : {open("fftshift({/gaps}, axes=1)").sliced(":, 199000:201000"),
                               open("fftshift({/x}, axes=1)").sliced(":, 201000:199000:-3"),
                               open("reshape({/gaps}, -1)").sliced("399000:401000"),
                               open("reshape({/x}, -1)").sliced("401000:399000:-7")}) {
        EXPECT_LT(stream::Computation::of(array).workingBytes, 50'000) << array.name();
        expectComputed(array);
    }
}

TEST_P(ComputedUpload, TheCpuReadsFramesThatLieFarApart) {
    writeCounts({400'000});
    EXPECT_EQ(expectAsOnCpu(open("frames({/x}, 8, 100000)")).valuesFromCpu, 32);
    EXPECT_EQ(expectAsOnCpu(open("reshape({/x}, [2, -1])").sliced(":, ::50000")).valuesFromCpu, 8);
}

TEST_P(ComputedUpload, TheCpuComputesWhatHoldsTooManyValuesAtOnce) {
    writeCounts({300, 5});
    std::string text = "0.5";
    for (int row = 0; row < 150; ++row) text += fmt::format(" + {{/gaps}}[{}]", row);
    EXPECT_EQ(expectAsOnCpu(open(text)).valuesFromCpu, 5);
}

TEST_P(ComputedUpload, TransformsOfAnyLengthAlongAnyAxis) {
    if (!GetParam().isGpu() || !ops::hasCufft()) GTEST_SKIP() << "It needs a GPU and cuFFT";
    writeCounts({1100, 2, 1024});
    for (const char* const text :
         {"fft(complex({/x}, {/y}))", "ifft({/x})", "fft({/x}[:40], axis=0, n=97, norm='ortho')",
          "fft({/x}, n=1000)[::-3, :, 5:900:7]", "fft(frames(reshape({/x}, -1), 256, 100) * hann(256))[:, 3]",
          "fftshift(fft({/x}[:9], axis=1))", "fft({/x}[0, 0], n=1)"})
        expectComputed(open(text), 2e-6, true);
    expectComputed(open("ifft(fft({/x}[:50] / 3.0 + mean({/y}[:2], axis=0), n=1031), axis=0)"), 1e-14, true);
    EXPECT_NE(expectAsOnCpu(open("fft({/gaps}[:9], n=8)")).valuesFromCpu, 0);

    // A line has the same bits whichever others are transformed with it.
    const Array all = open("fft(complex({/x}, {/y}))");
    const auto bitsOf = [](const Array& array) {
        device::OwnedTensor target(GetParam(), array.dtype(), array.extents());
        stream::upload(array, target.view(), {{.keepResident = false}});
        return device::copyToHost(target.view().sliced(Box{{0, 0, 0}, {1, 2, 1024}}));
    };
    EXPECT_TRUE(std::ranges::equal(bitsOf(all).bytes(), bitsOf(all.sliced(":1")).bytes()));
}

TEST_P(ComputedUpload, SumsOfAnExpressionAreVerifiedAndStayWithinTheMemory) {
    writeCounts({64, 100, 200});
    const Source source{file, "=sin({/x} / 7) * exp({/gaps} / 9)"};
    std::vector<Cut> cuts(3, {source, selectAll({64, 100, 200})});
    for (std::size_t axis = 0; axis < 3; ++axis) cuts[axis].folds = {{axis, ReduceOp::Sum}};
    for (const std::uint64_t memory : {0U, 6U << 20}) {
        const Verdict verdict = datasets::verify(cuts, {{.device = GetParam(), .memory = memory}});
        EXPECT_EQ(verdict.compared, 100 * 200 + 64 * 200 + 64 * 100);
        EXPECT_EQ(verdict.wrong, 0);
        stream::releaseResident();
    }
    EXPECT_EQ(engine().reserved(GetParam()), 0);
}

TEST_P(ComputedUpload, TheGreatestMagnitudesAndPhasesOfAnExpressionAreVerified) {
    writeCounts({8, 100, 200});
    for (const ComplexPart part : {ComplexPart::Abs, ComplexPart::Phase}) {
        Cut cut{{file, "=complex({/x} / 7.1, {/y} / 3.3 - 5)"}, selectAll({8, 100, 200})};
        cut.folds = {{0, ReduceOp::Max}};
        cut.part = part;
        cut.partFirst = true;
        const Verdict verdict = datasets::verify({cut}, {{.device = GetParam()}});
        EXPECT_EQ(verdict.compared, 100 * 200);
        EXPECT_EQ(verdict.wrong, 0);
    }
}

} // namespace
} // namespace h5prism::test

#include "engine/datasets/expression/expression.hpp"

#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <random>

namespace h5prism::test {
namespace {

using datasets::read;
using stream::Array;
using testing::ElementsAre;

/// Frames of ones, which count how many values are read of them.
class CountedFrames final : public datasets::ComputedOrigin {
public:
    CountedFrames(const std::string& name, std::uint64_t frames) {
        storedType = DType::UInt8;
        extents = {frames, 300, 200};
        setKey(name);
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const Array& /*array*/, const Job& /*job*/,
                                                 stream::Visits /*visits*/) const override {
        struct Counting final : Reader {
            explicit Counting(std::atomic<std::uint64_t>& count) : count(count) {}
            void read(const Selection& selection, std::byte* target, const Strides& strides) override {
                const Extents counts = selectedExtents(undropped(selection));
                count += elementCount(counts);
                Coordinates at(counts.size());
                do {
                    std::int64_t offset = 0;
                    for (std::size_t axis = 0; axis < at.size(); ++axis)
                        offset += static_cast<std::int64_t>(at[axis]) * strides[axis];
                    target[offset] = std::byte{1};
                } while (advance(at, counts));
            }
            std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override {
                return std::nullopt;
            }
            std::atomic<std::uint64_t>& count;
        };
        return std::make_unique<Counting>(valuesRead);
    }
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        return tileInRows(selectedExtents(selection), 4000);
    }

    mutable std::atomic<std::uint64_t> valuesRead = 0;
};

TEST(Expression, ReadsOnlyItsBoxAndKeepsASmallReductionForLaterRequests) {
    const auto data = std::make_shared<CountedFrames>("kept data", 1'000'000);
    const auto dark = std::make_shared<CountedFrames>("kept dark", 3);
    const auto frame = [&](const char* slice) {
        const Array whole =
            expression::formula("x * x + x - sum(dark, axis=0)", {{"x", Array(data)}, {"dark", Array(dark)}});
        return read<int>(whole.sliced(slice));
    };
    EXPECT_EQ(frame("7"), std::vector(60'000, -1));
    EXPECT_EQ(frame("8:10, 5"), std::vector(400, -1));
    EXPECT_EQ(data->valuesRead, 60'400);
    EXPECT_EQ(dark->valuesRead, 180'000);
}

TEST(Expression, ReducesOnlyTheWantedPartOfALargeArray) {
    const auto data = std::make_shared<CountedFrames>("large data", 1'000'000);
    const Array scaled = expression::formula("x / sum(x, axis=(1, 2), keepdims=True)", {{"x", Array(data)}});
    EXPECT_EQ(read<double>(scaled.sliced("5")), std::vector(60'000, 1.0 / 60'000));
    EXPECT_EQ(data->valuesRead, 120'000);
}

TEST(Expression, IsDrawnFromTheCurrentFileAndFollowsItsChanges) {
    const TempFolder folder;
    const std::string file = folder / "a {b}.h5";
    const Source source{file, "={/x} - mean({/x})"};
    for (const int last : {6, 9}) {
        writeDataset<int>(createFile(file + ".new"), "/x", {3}, {1, 2, last});
        std::filesystem::rename(file + ".new", file);
        const double mean = 1 + last / 3.0;
        const Pictures taken = datasets::takePictures({{{source, selectAll({3})}, wholeBox({3}), {3}}});
        const auto* const drawn = reinterpret_cast<const double*>(taken.pictures.at(0).values.data());
        EXPECT_THAT(std::vector(drawn, drawn + 3), ElementsAre(1 - mean, 2 - mean, last - mean));
        EXPECT_THAT(read<double>(source.sliced("[::-2]").text()), ElementsAre(last - mean, 1 - mean));
    }
}

TEST(Expression, TakesConditionsOnColumnsWithoutParentheses) {
    const std::map<std::string, Array> columns{{"energy", Array::of(std::vector{1.0, 6.0, 7.0, 8.0})},
                                               {"fit/chi2", Array::of(std::vector{1, 1, 5, 2})},
                                               {"pi", Array::of(std::vector{0, 0, 0, 1})}};
    const auto lookUp = [&](const std::string& name) {
        return columns.contains(name) ? std::optional(columns.at(name)) : std::nullopt;
    };
    const auto keeps = [&](const std::string& condition) {
        return read<int>(expression::open({"", condition}, {.lookUp = lookUp, .isCondition = true}));
    };
    EXPECT_THAT(keeps("=energy > 5 & fit.chi2 < 4"), ElementsAre(0, 1, 0, 1));
    EXPECT_THAT(keeps("=~ energy > 5 | `fit/chi2` == 2 & pi == 1"), ElementsAre(1, 0, 0, 1));
}

TEST(Expression, PlacesItsErrors) {
    for (const auto& [text, part] : {std::pair("=1 + (arange(3) * arange(4))", "(arange(3) * arange(4))"),
                                     std::pair("=sum(arange(3), axis=2) + 1", "2"),
                                     std::pair("=2 * {nowhere.h5::/x}", "{nowhere.h5::/x}"),
                                     std::pair("=arange(3)[0:1, 7 7]", "7"), std::pair("=1 +", "")}) {
        try {
            static_cast<void>(Array::open(text));
            ADD_FAILURE() << text;
        } catch (const expression::PlacedError& error) {
            EXPECT_EQ(std::string(text).substr(error.place.begin, error.place.end - error.place.begin), part);
        }
    }
}

/// Well-formed text that pays no heed to types, shapes or what a function takes.
std::string nonsense(std::mt19937& random, int depth) {
    const auto any = [&](std::initializer_list<const char*> words) {
        return std::string(words.begin()[random() % words.size()]);
    };
    const auto inner = [&] { return nonsense(random, depth - 1); };
    switch (depth == 0 ? 0 : random() % 6) {
    case 0:
        return any({"0",
                    "1",
                    "2",
                    "-1",
                    "0.5",
                    "2j",
                    "nan",
                    "inf",
                    "None",
                    "True",
                    "'int8'",
                    "'ij->ji'",
                    "[1, 0]",
                    "[]",
                    "9223372036854775807",
                    "18446744073709551615",
                    "1e308",
                    "arange(0)",
                    "arange(6)",
                    "hann(2)",
                    "arange(6).reshape(3, 2)",
                    "mask(arange(2), True)",
                    "astype(arange(2), 'cint16')"});
    case 1:
        return '(' + inner() + any({"+", "-", "*", "/", "//", "%", "**", "<", "==", "&", "<<", " or "}) +
               inner() + ')';
    case 2: return '(' + any({"-", "~", "not "}) + inner() + ')';
    case 3: return '(' + inner() + ")[" + inner() + any({"", ":", "::-1", ", ..."}) + ']';
    default: break;
    }
    const std::span<const expression::Function> functions = expression::allFunctions();
    std::string call = std::string(functions[random() % functions.size()].name()) + '(' + inner();
    for (int more = 0; more < 2 && random() % 2 == 0; ++more) call += ", " + inner();
    return call + ')';
}

TEST(Expression, ComputesOrRefusesAnyNonsense) {
    std::mt19937 random(1);
    int computed = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        const std::string text = '=' + nonsense(random, 1 + trial % 3);
        try {
            const Array array = Array::open(text);
            static_cast<void>(datasets::labelsOf(array));
            if (elementCount(array.extents()) > 1000) continue;
            static_cast<void>(read<Complex<double>>(array));
            ++computed;
        } catch (const Error& error) {
            EXPECT_NE(error.status(), Status::Internal) << text << ": " << error.what();
        } catch (const std::exception& error) {
            ADD_FAILURE() << text << ": " << error.what();
        }
    }
    EXPECT_GT(computed, 2000);
}

} // namespace
} // namespace h5prism::test

#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <numeric>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

class Printing : public testing::Test {
protected:
    /// A command whose result is `values`: it sums away a leading axis of length 1.
    template <class T>
    Words echo(Extents extents, const std::vector<T>& values) const {
        extents.insert(extents.begin(), 1);
        writeDataset(createFile(folder / "f.h5"), "/x", extents, values);
        return {"sum", folder / "f.h5::/x", "--axis", "0"};
    }
    [[nodiscard]] Words counting(const Extents& extents) const {
        std::vector<std::int32_t> values(elementCount(extents));
        std::iota(values.begin(), values.end(), 0);
        return echo(extents, values);
    }
    static std::string jsonText(Words command) {
        command.insert(command.begin(), "--json");
        return runCli(command).out;
    }

    TempFolder folder;
};

TEST_F(Printing, ALoneNumberStandsAlone) {
    const Finished run = runCli(echo<double>({}, {0.1}));
    EXPECT_EQ(run.out, "0.1\n");
    EXPECT_EQ(run.err, "");
}

TEST_F(Printing, ArraysAreNestedAsNumPyNestsThem) {
    EXPECT_EQ(runCli(counting({2, 2, 3})).out, "int64, 2 x 2 x 3\n"
                                               "[[[ 0  1  2]\n"
                                               "  [ 3  4  5]]\n"
                                               "\n"
                                               " [[ 6  7  8]\n"
                                               "  [ 9 10 11]]]\n");
    EXPECT_EQ(runCli(counting({2, 0})).out, "int64, 2 x 0\n[]\n");
}

TEST_F(Printing, ALargeResultIsAbridgedAsText) {
    EXPECT_EQ(runCli(counting({10, 200})).out, "int64, 10 x 200\n"
                                               "[[   0    1    2 ...  197  198  199]\n"
                                               " [ 200  201  202 ...  397  398  399]\n"
                                               " [ 400  401  402 ...  597  598  599]\n"
                                               " ...\n"
                                               " [1400 1401 1402 ... 1597 1598 1599]\n"
                                               " [1600 1601 1602 ... 1797 1798 1799]\n"
                                               " [1800 1801 1802 ... 1997 1998 1999]]\n");
}

TEST_F(Printing, JsonHasEveryValueUpToAMillion) {
    const nlohmann::json result = runJson(counting({1000, 1000}))["results"][0];
    EXPECT_EQ(result["shape"].dump(), "[1000,1000]");
    EXPECT_EQ(result["dtype"], "int64");
    EXPECT_EQ(result["values"].size(), 1'000'000);
    EXPECT_EQ(result["values"].back(), 999'999);
    EXPECT_TRUE(cliFailsWith("limit_exceeded", "-o", counting({1'000'001})));
}

TEST_F(Printing, JsonKeepsEveryDigitAndSpellsWhatIsNotFinite) {
    EXPECT_THAT(jsonText(echo<std::int64_t>({3}, {(1LL << 53) + 1, INT64_MAX, INT64_MIN})),
                HasSubstr("[9007199254740993, 9223372036854775807, -9223372036854775808]"));
    EXPECT_THAT(jsonText(echo<std::uint64_t>({1}, {UINT64_MAX})), HasSubstr("[18446744073709551615]"));
    EXPECT_THAT(jsonText(echo<double>({5}, {0.1 + 0.2, 2, NAN, INFINITY, -INFINITY})),
                HasSubstr(R"([0.30000000000000004, 2.0, "nan", "inf", "-inf"])"));
    EXPECT_THAT(jsonText(echo<Complex<float>>({1}, {{1.5, -2}})), HasSubstr(R"("values": [[1.5, -2.0]])"));
}

TEST_F(Printing, AWrittenResultHasNoValuesAndItsNameStaysText) {
    Words command = counting({3});
    command.insert(command.end(),
                   {"-o", folder / "out.h5::/\033]0;x\a\n\xc2\x9b\xff", "--force", "--device", "cpu"});
    EXPECT_THAT(runCli(command).out, HasSubstr(R"(::/\x1b]0;x\x07\n\x9b\xff (int64, 3))"));
    EXPECT_THAT(jsonText(command), HasSubstr(R"(::/\u001b]0;x\u0007\n\u009b\ufffd")"));
    const nlohmann::json reply = runJson(command);
    EXPECT_FALSE(reply["results"][0].contains("values"));
    EXPECT_EQ(reply["device"], "cpu");
    EXPECT_TRUE(reply["notes"].is_array());
}

TEST_F(Printing, TheLogLevelDecidesWhatReachesStandardError) {
    Words command = counting({3});
    command.insert(command.begin(), {"--log-level", "info"});
    EXPECT_THAT(runCli(command).err, HasSubstr("h5prism-cli: info: "));
}

TEST_F(Printing, NamesThatLookLikeSyntaxAreStillNames) {
    for (const std::string name : {"sum", "[1,2].h5", "a=b c.h5", "./-x.h5", "\"q\".h5"}) {
        writeDataset<std::int32_t>(createFile(folder / name), "/x", {2, 2}, {1, 2, 3, 4});
        const Launch there{folder.path()};
        EXPECT_EQ(runCli({"sum", name + "::/x[:, :]", "--axis", "-1,0"}, there).out, "10\n") << name;
        EXPECT_EQ(runCli({"contract", "i,i", name + "::/x[0, :]", name + "::/x[1, :]"}, there).exitStatus, 0)
            << name;
        EXPECT_EQ(runCli({"ls", name}, there).exitStatus, 0) << name;
    }
}

} // namespace
} // namespace h5prism::test

#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace h5prism::test {
namespace {

using nlohmann::json;
using testing::Each;
using testing::ElementsAre;

class SumCommand : public testing::Test {
protected:
    void SetUp() override {
        const Id h5 = createFile(file);
        writeDataset<std::int16_t>(h5, "x", {2, 3}, {1, 2, 3, 4, 5, 6});
        writeDataset<float>(h5, "gaps", {3}, {1, NAN, 2});
        writeDataset<Complex<float>>(h5, "z", {2}, {{1, 2}, {3, -5}});
        writeDataset<std::int64_t>(h5, "big", {2}, {(1LL << 53), 1});
        writeDataset<double>(h5, "scalar", {}, {2.5});
    }
    [[nodiscard]] json values(const std::string& path, Words options = {}) const {
        options.insert(options.begin(), {"sum", file + "::" + path});
        return runJson(options)["results"][0]["values"];
    }

    TempFolder folder;
    std::string file = folder / "data.h5";
};

TEST_F(SumCommand, PrintsTheDocumentedJson) {
    const json printed = runJson({"sum", file + "::/x", "--axis", "-1", "--device", "cpu"});
    EXPECT_EQ(printed["results"], json::parse(R"([{"shape": [2], "dtype": "int64", "values": [6, 15]}])"));
    EXPECT_EQ(printed["device"], "cpu");
    EXPECT_EQ(values("/x"), json({21}));
    EXPECT_EQ(values("/x[::-1, 1:]", {"--axis", "1", "--op", "mean"}), json({5.5, 2.5}));
    EXPECT_EQ(values("/gaps"), json({"nan"}));
    EXPECT_EQ(values("/gaps", {"--skip-nan", "--op", "max"}), json({2}));
    EXPECT_EQ(values("/z"), json::parse("[[4, -3]]"));
    EXPECT_EQ(values("/big"), json({9007199254740993}));
    EXPECT_EQ(values("/scalar"), json({2.5}));
}

TEST_F(SumCommand, WritesEachAxisBesideWhatIsThere) {
    const Words command{"sum", file + "::/x", "--each-axis", "-o", file + "::/sums"};
    EXPECT_FALSE(runJson(command)["results"][0].contains("values"));
    EXPECT_THAT(readDataset<std::int64_t>(file, "/sums/axis0"), ElementsAre(5, 7, 9));
    EXPECT_THAT(readDataset<std::int64_t>(file, "/sums/axis1"), ElementsAre(6, 15));
    EXPECT_THAT(readDataset<double>(file, "/scalar"), ElementsAre(2.5));
    EXPECT_TRUE(cliFailsWith("already_exists", "--force", command));
}

TEST_F(SumCommand, SaysWhatIsWrong) {
    EXPECT_TRUE(cliFailsWith("invalid_argument", "no axis 2", {"sum", file + "::/x", "--axis", "2"}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "twice", {"sum", file + "::/x", "--axis", "1,-1"}));
    EXPECT_TRUE(cliFailsWith("unsupported_rank", "scalar", {"sum", file + "::/scalar", "--each-axis"}));
    EXPECT_TRUE(cliFailsWith("wrong_object_kind", "group", {"sum", file + "::/"}));
    EXPECT_TRUE(cliFailsWith("gpu_error", "gpu:99", {"sum", file + "::/x", "--device", "gpu:99"}));
}

TEST_F(SumCommand, ADatasetTenTimesTheBudgetStaysWithinIt) {
    constexpr std::uint64_t kBudget = 16U << 20;
    const Extents extents{160, 512, 512};
    const std::string large = folder / "large.h5";
    {
        const Id h5 = createFile(large);
        const float two = 2;
        for (const std::string name : {"contiguous", "gzip"}) {
            const Id creation =
                name == "gzip" ? H5Pcopy(chunked({32, 64, 128})) : H5Pcreate(H5P_DATASET_CREATE);
            if (name == "gzip") ok(H5Pset_deflate(creation, 1));
            ok(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &two));
            ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
            writeDataset(h5, name, H5T_NATIVE_FLOAT, extents, nullptr, creation);
        }
    }
    const auto peakOf = [&](const std::string& source) {
        const Finished run = runCli({"sum", source, "--each-axis", "--memory", "16M", "--device", "cpu",
                                     "--force", "-o", folder / "out.h5::/s"});
        EXPECT_EQ(run.exitStatus, 0) << run.err;
        return run.peakBytes;
    };
    const std::uint64_t fixed = peakOf(file + "::/x");
    const std::uint64_t results = (512 * 512 + 2 * 160 * 512) * sizeof(double);
    for (const char* name : {"::/contiguous", "::/gzip"}) {
        EXPECT_LE(peakOf(large + name), fixed + kBudget + results) << name;
        EXPECT_THAT(readDataset<double>(folder / "out.h5", "/s/axis0"), Each(320));
    }
}

} // namespace
} // namespace h5prism::test

#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

namespace h5prism::test {
namespace {

class ConvertCommand : public testing::Test {
protected:
    TempFolder folder;
    Launch here{folder.path()};
};

TEST_F(ConvertCommand, SaysWhatWasLostAndFailsUnlessItMayClamp) {
    writeDataset<float>(createFile(folder / "in.h5"), "/x", {2, 2}, {1, 1e-9F, 1e6, 0.1F});
    Words words{"convert", "in.h5::/x", "--to", "float16", "--permute", "1,0", "-o", "out.h5::/y"};
    EXPECT_TRUE(cliFailsWith("value_out_of_range", "at [1, 0]", words, here));
    EXPECT_FALSE(std::filesystem::exists(folder / "out.h5"));

    words.emplace_back("--saturate");
    const nlohmann::json printed = runJson(words, here);
    EXPECT_EQ(printed["results"][0]["dtype"], "float16");
    EXPECT_EQ(printed["loss"],
              nlohmann::json::parse(R"({"values": 4, "changed": 3, "clamped": 1, "flushed": 1,
        "largest_error": 934496, "relative_error": 0.934496, "worst": [1, 0], "first_clamped": [1, 0]})"));
    EXPECT_TRUE(cliFailsWith("already_exists", "--force", words, here));
    words.emplace_back("--force");
    EXPECT_THAT(runCli(words, here).out, testing::ContainsRegex("Largest error +934496 at \\[1, 0\\]"));
}

TEST_F(ConvertCommand, WritesWhatH5pyReadsBack) {
    const Finished checked =
        Process({H5PRISM_PYTHON, H5PRISM_SOURCE "/tests/cli/convert_with_h5py.py", cli({})[0]}, here).wait();
    EXPECT_EQ(checked.exitStatus, 0) << checked.err;
}

TEST_F(ConvertCommand, PermutesADatasetOfTenTimesTheBudgetWithinIt) {
    {
        const Id file = createFile(folder / "in.h5");
        writeDataset(file, "/large", H5T_NATIVE_FLOAT, {320, 256, 512}, nullptr);
        writeDataset(file, "/small", H5T_NATIVE_FLOAT, {2, 2, 2}, nullptr);
    }
    const auto peak = [&](const std::string& name) {
        const Finished finished =
            runCli({"convert", "in.h5::/" + name, "--to", "int8", "--permute", "2,1,0", "--compress", "lz4",
                    "--memory", "16M", "--device", "cpu", "-o", name + ".h5::/y"},
                   here);
        EXPECT_EQ(finished.exitStatus, 0) << finished.err;
        return finished.peakBytes;
    };
    EXPECT_LT(peak("large"), peak("small") + (16U << 20));
}

TEST_F(ConvertCommand, LeavesNothingBehindAfterCtrlC) {
    // Unwritten chunks would be skipped, but the gaps of a virtual dataset have to be written out.
    const Id creation = H5Pcreate(H5P_DATASET_CREATE);
    ok(H5Pset_layout(creation, H5D_VIRTUAL));
    writeDataset(createFile(folder / "in.h5"), "/x", H5T_NATIVE_FLOAT, {1 << 18, 1 << 20}, nullptr, creation);
    Process process(cli({"convert", "in.h5::/x", "--compress", "gzip", "-o", "out.h5::/y"}), here);
    ASSERT_TRUE(eventually([&] { // Until the worker has something in a second file of the folder.
        std::error_code gone;
        for (const auto& open :
             std::filesystem::directory_iterator("/proc/" + std::to_string(process.worker()) + "/fd", gone)) {
            const std::filesystem::path file = std::filesystem::read_symlink(open, gone);
            if (file.parent_path() == folder.path() && file.filename() != "in.h5" && open.file_size(gone) > 0)
                return true;
        }
        return false;
    }));
    process.signalGroup(SIGINT);
    EXPECT_NE(process.wait().exitStatus, 0);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

} // namespace
} // namespace h5prism::test

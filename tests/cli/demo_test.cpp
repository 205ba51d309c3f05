#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

/// The light in a patch of the volume's shadow along `axis`. The patch is wider than the ripples.
double patch(const std::vector<std::uint16_t>& volume, std::size_t axis, std::uint64_t row,
             std::uint64_t column) {
    Box box{{row - 6, column - 6}, {12, 12}};
    box.origin.insert(box.origin.begin() + static_cast<std::ptrdiff_t>(axis), 0);
    box.extents.insert(box.extents.begin() + static_cast<std::ptrdiff_t>(axis), 256);
    double sum = 0;
    Coordinates at(3);
    do {
        sum += volume[((box.origin[0] + at[0]) * 256 + box.origin[1] + at[1]) * 256 + box.origin[2] + at[2]];
    } while (advance(at, box.extents));
    return sum;
}

TEST(Demo, HoldsASculptureASlotWithOneFaultAndTensors) {
    const TempFolder folder;
    const std::string file = folder / "demo.h5";
    EXPECT_EQ(runJson({"demo", file})["file"], file);

    const auto volume = readDataset<std::uint16_t>(file, "/volume");
    EXPECT_GT(patch(volume, 0, 128, 128), 2 * patch(volume, 0, 70, 128)); // The H's bar, and above it.
    EXPECT_GT(patch(volume, 1, 158, 184), 2 * patch(volume, 1, 158, 72)); // The 5's bowl, and its opening.
    EXPECT_GT(patch(volume, 2, 65, 128), 2 * patch(volume, 2, 148, 128)); // The prism's tip, and its hole.

    const Finished compared = runCli(
        {"compare", file + "::/slot/DataRx", file + "::/slot/reference_DataRx", "--atol", "0.2", "--json"});
    EXPECT_EQ(compared.json()["comparison"]["mismatches"], 12);
    EXPECT_EQ(runCli({"sum", file + "::/slot/tb_pars/numPrb"}).out, "273\n");

    const std::string cosines = file + "::/tensors/cosines";
    const nlohmann::json trace = runJson({"contract", "ij,ij", cosines, cosines});
    EXPECT_NEAR(trace["results"][0]["values"][0].get<double>(), 256, 0.01);
}

TEST(Demo, EntersAnExistingFileOnlyWhenForcedAndKeepsItsObjects) {
    const TempFolder folder;
    const std::string file = folder / "mine.h5";
    writeDataset<std::int32_t>(createFile(file), "/mine", {1}, {7});
    EXPECT_TRUE(cliFailsWith("already_exists", "--force", {"demo", file}));
    runJson({"demo", file, "--force"});
    EXPECT_THAT(readDataset<std::int32_t>(file, "/mine"), testing::ElementsAre(7));
    EXPECT_EQ(readDataset<float>(file, "/x").size(), 256);
}

} // namespace
} // namespace h5prism::test

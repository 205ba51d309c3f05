#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <fmt/format.h>

#include <numeric>

namespace h5prism::test {
namespace {

TEST(LibraryExample, GetsTheDemosTotalInEachWay) {
    const TempFolder folder;
    runJson({"demo", folder / "demo.h5"});
    const auto values = readDataset<std::uint16_t>(folder / "demo.h5", "/volume");
    const std::uint64_t total = std::accumulate(values.begin(), values.end(), std::uint64_t{0});

    const std::string example = std::filesystem::path(cli({})[0]).replace_filename("example");
    const Finished run = Process({example, folder / "demo.h5", folder / "out.h5"}).wait();
    EXPECT_EQ(run.out, fmt::format("total {0} counts\ntotal {0}\ntotal {0}\nantennas 4\n", total)) << run.err;
}

} // namespace
} // namespace h5prism::test

#include "tests/cli/process.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <fstream>

namespace h5prism::test {
namespace {

// In a console block, "$ " starts a command. Each line after it is in its output, as far as a "…".
TEST(Manual, EveryExampleRunsAsWrittenAndPrintsWhatIsShown) {
    const TempFolder folder;
    const std::string programs = std::filesystem::path(H5PRISM_CLI).parent_path();
    const Launch there{folder.path(), {"PATH=" + programs + ":" + std::getenv("PATH")}};
    std::ifstream page(H5PRISM_SOURCE "/docs/command-line.md");
    std::optional<Finished> run;
    int examples = 0;
    for (std::string line; std::getline(page, line);) {
        if (line.starts_with("$ ")) {
            run = Process({"bash", "-c", line.substr(2)}, there).wait();
            EXPECT_TRUE(run->exitStatus == 0 ||
                        line.ends_with("# exits with " + std::to_string(run->exitStatus)))
                << line << '\n'
                << run->err;
            ++examples;
        } else if (line.starts_with("```")) {
            run.reset();
        } else if (run) {
            EXPECT_THAT(run->out + run->err, testing::HasSubstr(line.substr(0, line.find("…"))));
        }
    }
    EXPECT_GT(examples, 10);
}

} // namespace
} // namespace h5prism::test

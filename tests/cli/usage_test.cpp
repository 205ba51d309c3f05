#include "tests/cli/process.hpp"

#include <gmock/gmock.h>

#include <fcntl.h>
#include <unistd.h>

namespace h5prism::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Usage, PrintsItsVersion) {
    const Finished run = runCli({"--version"});
    EXPECT_EQ(run.exitStatus, 0);
    EXPECT_THAT(run.out, testing::MatchesRegex("h5prism-cli [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Usage, EveryCommandHasHelpWithExamples) {
    const std::string overview = runCli({"--help"}).out;
    std::istringstream lines(overview.substr(overview.find("Commands:\n") + 10));
    int commands = 0;
    for (std::string line; std::getline(lines, line) && line.starts_with("  ");) {
        if (line[2] == ' ') continue;
        const std::string command = line.substr(2, line.find(' ', 2) - 2);
        const Finished help = runCli({command, "--help"});
        EXPECT_EQ(help.exitStatus, 0) << command;
        EXPECT_THAT(help.out, HasSubstr("Examples:\n  h5prism-cli " + command));
        EXPECT_THAT(help.out, HasSubstr("--json"));
        ++commands;
    }
    EXPECT_GT(commands, 0);
}

TEST(Usage, AMistakeIsAnErrorInJsonToo) {
    EXPECT_TRUE(cliFailsWith("invalid_argument", "A command is required", {}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "summ", {"summ"}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "--fast", {"serve", "--fast"}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "'tpu' is not a device", {"--device", "tpu", "serve"}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "debug, info", {"serve", "--log-level", "loud"}));
    for (const char* size : {"lots", "0", "-1G", "1e30", "nan", "M", "12Q"}) {
        EXPECT_TRUE(cliFailsWith("invalid_argument", "--memory", {"serve", "--memory", size})) << size;
    }
}

TEST(Usage, ErrorsGoToStandardErrorWithoutTerminalEscapes) {
    const Finished run = runCli({"\033[2Jclear\nnext\xff"});
    EXPECT_EQ(run.exitStatus, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, StartsWith("h5prism-cli: "));
    EXPECT_THAT(run.err, HasSubstr(R"(\x1b[2Jclear\nnext\xff)"));
}

TEST(Usage, OutputThatCannotBeWrittenIsAnError) {
    const auto intoFullDisk = [] { dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO); };
    const Finished run = runCli({"--help"}, {.prepare = intoFullDisk});
    EXPECT_EQ(run.exitStatus, 2);
    EXPECT_THAT(run.err, HasSubstr("No space left"));
}

} // namespace
} // namespace h5prism::test

#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ContractCommand : public testing::Test {
protected:
    ContractCommand() {
        const Id file = createFile(path);
        writeDataset<std::int16_t>(file, "/a", {2, 3}, {1, 2, 3, 4, 5, 6});
        writeDataset<float>(file, "/v", {3}, {1, 0, -2});
        writeDataset<Complex<float>>(file, "/z", {2}, {{1, 2}, {3, -1}});
    }

    [[nodiscard]] std::string at(const std::string& name) const { return path + "::/" + name; }

    TempFolder folder;
    std::string path = folder / "in.h5";
};

TEST_F(ContractCommand, ScalesAddsAndPromotes) {
    const json result = runJson({"contract", "ij,j", at("a"), at("v"), "--alpha", "2", "--add", at("a[:, 0]"),
                                 "--beta", "-1"})["results"][0];
    EXPECT_EQ(result["dtype"], "float32");
    EXPECT_EQ(result["values"], json({-11, -20}));
    EXPECT_EQ(runJson({"contract", "ij->j", at("a")})["results"][0]["dtype"], "float64");
}

TEST_F(ContractCommand, ConjugatesAndTakesAComplexFactor) {
    const json reply = runJson({"contract", "i,i", at("z"), at("z"), "--conj", "1", "--alpha", "1-2j"});
    EXPECT_EQ(reply["results"][0]["values"], json::parse("[[15, -30]]"));
}

TEST_F(ContractCommand, WritesTheResult) {
    runJson({"contract", "ij->ji", at("a[:, ::-1]"), "--compute", "float32", "-o", folder / "out.h5::/t"});
    EXPECT_EQ(readDataset<float>(folder / "out.h5", "/t"), (std::vector<float>{3, 6, 2, 5, 1, 4}));
}

TEST_F(ContractCommand, APlanRunsAndWritesNothing) {
    const Words words{"contract",           "ij,kj", at("a"), at("a"), "--plan", "--algorithm", "tiled", "-o",
                      folder / "out.h5::/t"};
    const json reply = runJson(words);
    EXPECT_EQ(reply["results"][0]["shape"], json({2, 2}));
    EXPECT_FALSE(reply["results"][0].contains("values"));
    EXPECT_EQ(reply["plan"]["flops"], 24);
    EXPECT_EQ(reply["plan"]["algorithm"], "tiled");
    EXPECT_THAT(runCli(words).out, HasSubstr("mode j     3, summed"));
    EXPECT_FALSE(std::filesystem::exists(folder / "out.h5"));
}

TEST_F(ContractCommand, SaysWhatIsWrong) {
    EXPECT_TRUE(cliFailsWith("tensor_mismatch", "mode 'i' has extent 2 in operand 0 (axis 0), but 3",
                             {"contract", "ij,i", at("a"), at("v")}));
    EXPECT_TRUE(cliFailsWith("invalid_expression", "character 3", {"contract", "ij?", at("a")}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "--alpha", {"contract", "i", at("v"), "--alpha", "2x"}));
    EXPECT_TRUE(cliFailsWith("invalid_argument", "no operand 1", {"contract", "i", at("z"), "--conj", "1"}));
    EXPECT_TRUE(
        cliFailsWith("tensor_mismatch", "::/z has shape 2", {"contract", "i", at("v"), "--add", at("z")}));
    EXPECT_TRUE(cliFailsWith("not_supported", "direct",
                             {"contract", "i,i", at("v"), at("v"), "--algorithm", "magic"}));
}

} // namespace
} // namespace h5prism::test

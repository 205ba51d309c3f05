#include "tests/cli/process.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr const char* kMakeFile = R"(
import h5py, numpy as np
with h5py.File('a.h5', 'w') as f:
    f['g/rows'] = np.array([(2**63 - 1, 1e-9 - 2e-9j, np.nan)], [('id', 'i8'), ('z', 'c16'), ('v', 'f4')])
    f['g/rows'].attrs.update({'list': [1, 2], 'evil\x1b[2J': 'two\nlines'})
    f.create_dataset('x', data=np.arange(24).reshape(2, 3, 4), compression='gzip')
    f['lost'], f['none'] = h5py.SoftLink('/no'), h5py.Empty('u1')
)";

class BrowseCommands : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(Process({H5PRISM_PYTHON, "-c", kMakeFile}, here).wait().exitStatus, 0);
    }

    TempFolder folder;
    Launch here{folder.path()};
};

TEST_F(BrowseCommands, LsGivesKindsShapesTypesAndTargets) {
    const json objects = runJson({"ls", "a.h5", "-r"}, here)["objects"];
    ASSERT_EQ(objects.size(), 5U);
    EXPECT_EQ(objects[1],
              json::parse(R"({"path": "/g/rows", "kind": "dataset", "shape": [1], "dtype": "compound"})"));
    EXPECT_EQ(objects[2]["target"], "/no");
    EXPECT_EQ(objects[3]["shape"], nullptr);
    EXPECT_THAT(runCli({"ls", "a.h5::/g/rows"}, here).out,
                testing::ContainsRegex("/g/rows/z +field +1 +complex128"));
    EXPECT_TRUE(cliFailsWith("no_such_name", "/y", {"ls", "a.h5::/y"}, here));
}

TEST_F(BrowseCommands, ShowGivesExactValuesAndKeepsTextHarmless) {
    const json rows = runJson({"show", "a.h5::/g/rows"}, here);
    EXPECT_EQ(rows["preview"]["rows"], json::parse(R"([[9223372036854775807, [1e-9, -2e-9], "nan"]])"));
    EXPECT_EQ(rows["attributes"][1]["value"], json({1, 2}));
    EXPECT_EQ(rows["type"]["fields"][2]["offset"], 24);

    const std::string text = runCli({"show", "a.h5::/g/rows"}, here).out;
    EXPECT_THAT(text, HasSubstr(R"(evil\x1b[2J)"));
    EXPECT_THAT(text, HasSubstr(R"(two\nlines)"));
    const std::string plane = runCli({"show", "a.h5::/x[1]"}, here).out;
    EXPECT_THAT(plane, HasSubstr("gzip 4"));
    EXPECT_THAT(plane, testing::ContainsRegex("2 +20 +21 +22 +23\n"));
}

TEST_F(BrowseCommands, ExportReplacesAFileOnlyWithForce) {
    EXPECT_EQ(runJson({"export", "a.h5::/x[0]", "--permute", "1,0", "-o", "x.csv"}, here)["shape"],
              json({4, 3}));
    EXPECT_TRUE(cliFailsWith("already_exists", "--force", {"export", "a.h5::/x", "-o", "x.csv"}, here));
    EXPECT_EQ(runJson({"export", "a.h5::/x[0, 0]", "-o", "x.csv", "--force"}, here)["bytes"], 8);
}

TEST_F(BrowseCommands, TheRawStorageOfAVirtualSourceIsFoundBesideItsFile) {
    constexpr const char* kMakeVirtual = R"(
import h5py
open('raw', 'wb').write(bytes([1, 2]))
with h5py.File('v.h5', 'w') as f:
    layout = h5py.VirtualLayout((2,), 'u1')
    layout[:] = h5py.VirtualSource(f.create_dataset('source', (2,), 'u1', external=[('raw', 0, 2)]))
    f.create_virtual_dataset('v', layout)
)";
    ASSERT_EQ(Process({H5PRISM_PYTHON, "-c", kMakeVirtual}, here).wait().exitStatus, 0);
    EXPECT_EQ(runJson({"show", folder / "v.h5::/v"})["preview"]["rows"], json::parse("[[1], [2]]"));
}

} // namespace
} // namespace h5prism::test

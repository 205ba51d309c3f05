#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace h5prism::test {
namespace {

using nlohmann::json;

/// Writes a.h5 and b.h5, which differ in each way that a file can, and same.h5, which is a.h5 stored
/// otherwise.
constexpr const char* kMakeFiles = R"(
import h5py, numpy as np
for name in 'a', 'b', 'same':
    pick = lambda a, b: b if name == 'b' else a
    with h5py.File(name + '.h5', 'w', track_order=name == 'same') as f:
        stored = dict(dtype='>f8', compression='gzip') if name == 'same' else {}
        f.create_dataset('g/x', data=[[1, 2, np.nan], [pick(4, 4.5), 0, -np.inf]], **stored)
        f['g/x'].attrs.update(units=pick('m', 'mm'), gain=pick([1.0, 2.0], [1.0, 2.001]), empty=h5py.Empty('f4'))
        f['g/loop'] = f['g']
        f['alias'] = h5py.SoftLink('/g/x')
        f['dangling'] = h5py.SoftLink(pick('/nowhere', '/elsewhere'))
        f['big'] = np.array([2**63 + 1, pick(2**64 - 1, 2**64 - 2)], 'u8')
        f['odd[0]'] = np.arange(3, dtype=pick('i2', 'i4'))
        f['shape'] = np.zeros(pick((2, 3), (3, 2)))
        f['null'] = pick(h5py.Empty('f4'), np.zeros(0, 'f4'))
        f[pick('only_a\x1b[2J', 'only_b')] = 1
        f['type'] = np.dtype(pick('f4', 'f8'))
        f['text'] = ['one', pick('two', 'too'), 'three']
        f['refs'] = np.array([f['g'].ref, f[pick('big', 'shape')].ref], h5py.ref_dtype)
        lists = f.create_dataset('lists', (3,), h5py.vlen_dtype('f8'))
        lists[0], lists[1], lists[2] = [np.nan, 1], [2, pick(3, 3.001)], pick([4], [4, 5])
        fields = [('id', 'u2'), ('pos', [('x', 'f4', (2,))]), ('tag', 'S4'), (pick('old', 'new'), 'u1')]
        rows = np.zeros(4, fields[::-1] if name == 'same' else fields)
        rows['pos']['x'][2, 1], rows['tag'][3] = pick(1, 3), pick(b'ab', b'ac')
        f['rows'] = rows
        f['packed'] = np.array([10, -1, 30], 'i2')
        f['packed'].attrs.update(scale_factor=0.5, _FillValue=np.int16(-1))
        f['times'] = np.array([-1, pick(2**60 + 1, 2**60 + 2)], 'i8')
        f['times'].attrs['_FillValue'] = np.int64(-1)
        f['long'] = np.longdouble([1]) + pick(0, 2.0**-60)
        f.create_dataset('sparse', (2**20, 2**30), 'f4', chunks=(4, 64), fillvalue=pick(2, 3))[5, 70] = 3
        if name == 'b': f.create_group('kind')
        else: f['kind'] = 1
)";

class Measure : public testing::Test {
protected:
    void SetUp() override {
        const Finished made = Process({H5PRISM_PYTHON, "-c", kMakeFiles}, here_).wait();
        ASSERT_EQ(made.exitStatus, 0) << made.err;
    }

    json comparison(Words words, int exitStatus) {
        words.insert(words.begin(), {"compare", "--json"});
        const Finished finished = runCli(words, here_);
        EXPECT_EQ(finished.exitStatus, exitStatus) << finished.out << finished.err;
        return finished.json()["comparison"];
    }

    static Words findings(const json& comparison) {
        Words found;
        for (const json& each : comparison["differences"]) {
            found.push_back(each["aspect"].get<std::string>() + ' ' + each["path"].get<std::string>() +
                            (each["index"].is_null() ? "" : ' ' + each["index"].dump()));
        }
        return found;
    }

    TempFolder folder_;
    Launch here_{folder_.path()};
};

TEST(Devices, ListsTheCpuAndEitherAGpuOrWhyNot) {
    const json listed = runJson({"devices", "--bandwidth", "--device", "cpu", "--memory", "16M"});
    EXPECT_EQ(listed["devices"][0]["device"], "cpu");
    EXPECT_GT(listed["devices"][0]["copy_rate"], 0);
    EXPECT_EQ(listed.contains("why_no_gpu"), listed["devices"].size() == 1);
}

TEST_F(Measure, StatsDescribeTheFiniteValues) {
    json stats = runJson({"stats", "a.h5::/g/x"}, here_)["stats"];
    EXPECT_DOUBLE_EQ(stats["std"], std::sqrt(35.0) / 4);
    EXPECT_EQ(stats["histogram"]["counts"].size(), 129U);
    stats.erase("std");
    stats.erase("histogram");
    EXPECT_EQ(stats,
              json::parse(R"({"count": 4, "min": 0, "max": 4, "mean": 1.75, "missing": 0, "nan": 1, "inf": 1,
        "negative_inf": 1, "zeros": 1, "min_index": [1, 1], "max_index": [1, 0]})"));

    EXPECT_EQ(runJson({"stats", "a.h5::/big"}, here_)["stats"]["min"].dump(), "9223372036854775809");
    EXPECT_EQ(runJson({"stats", "a.h5::/packed"}, here_)["stats"]["mean"], 10);
    EXPECT_EQ(runJson({"stats", "a.h5::/packed", "--raw"}, here_)["stats"]["mean"], 13);
    EXPECT_EQ(runJson({"stats", "a.h5::/null"}, here_)["stats"]["min"], "nan");
    EXPECT_EQ(runJson({"stats", "a.h5::/kind"}, here_)["stats"]["max_index"], json::array());
    EXPECT_THAT(runCli({"stats", "a.h5::/rows/pos/x[1:]"}, here_).out, testing::HasSubstr("1 at [1, 1]"));
    EXPECT_TRUE(cliFailsWith("unsupported_datatype", "/text", {"stats", "a.h5::/text"}, here_));
}

TEST_F(Measure, CompareReportsTwoArraysAndWritesTheirDifference) {
    const json found = comparison({"a.h5::/g/x[:, :2]", "b.h5::/g/x[:, :2]", "-o", "out.h5::/d"}, 1);
    EXPECT_EQ(found["mismatches"], 1);
    EXPECT_EQ(found["max_abs_error"], 0.5);
    EXPECT_EQ(found["worst_index"], json({1, 0}));
    EXPECT_DOUBLE_EQ(found["snr_db"], 10 * std::log10(101));
    EXPECT_DOUBLE_EQ(found["evm"], std::sqrt(1.0 / 101));
    EXPECT_EQ(readDataset<double>(folder_ / "out.h5", "/d"), (std::vector<double>{0, 0, -0.5, 0}));

    EXPECT_EQ(comparison({"a.h5::/g/x", "b.h5::/g/x", "--rtol", "0.12"}, 0)["mismatches"], 0);
    EXPECT_EQ(comparison({"a.h5::/odd[0]", "b.h5::/odd[0]"}, 0)["snr_db"], "inf");
    EXPECT_EQ(findings(comparison({"a.h5::/shape", "b.h5::/shape"}, 1)), Words{"shape "});
    EXPECT_EQ(findings(comparison({"a.h5::/null", "b.h5::/null"}, 1)), Words{"shape "});
    EXPECT_EQ(findings(comparison({"a.h5::/text", "b.h5::/odd[0]"}, 1)), Words{"type "});
    EXPECT_EQ(findings(comparison({"a.h5::/rows[3:]", "b.h5::/rows[3:]"}, 1)),
              (Words{"values tag [0]", "missing new", "extra old"}));
    EXPECT_TRUE(cliFailsWith("already_exists", "/d",
                             {"compare", "a.h5::/big", "b.h5::/big", "-o", "out.h5::/d"}, here_));
    EXPECT_TRUE(
        cliFailsWith("wrong_object_kind", "group", {"compare", "a.h5", "b.h5", "-o", "out.h5::/e"}, here_));
    EXPECT_TRUE(
        cliFailsWith("invalid_argument", "tolerance", {"compare", "a.h5", "b.h5", "--atol=-1"}, here_));
}

TEST_F(Measure, CompareKeepsDigitsThatFloat64Lacks) {
    EXPECT_EQ(comparison({"a.h5::/times", "b.h5::/times"}, 1)["max_abs_error"], 1);
    EXPECT_EQ(comparison({"a.h5::/long", "b.h5::/long"}, 1)["mismatches"], 1);
}

TEST_F(Measure, UnwrittenChunksCountWithoutBeingRead) {
    const json stats = runJson({"stats", "a.h5::/sparse"}, here_)["stats"];
    EXPECT_EQ(stats["count"], 1LL << 50);
    EXPECT_EQ(stats["max_index"], json({5, 70}));
    EXPECT_NEAR(stats["std"], 0x1p-25, 1e-18);
    const json found = comparison({"a.h5::/sparse", "b.h5::/sparse"}, 1);
    EXPECT_EQ(found["mismatches"], (1LL << 50) - 1);
    EXPECT_EQ(found["last_mismatch"], json({(1 << 20) - 1, (1 << 30) - 1}));
    EXPECT_NEAR(found["evm"], 1.0 / 3, 1e-12);
}

TEST_F(Measure, CompareFindsEachWayInWhichFilesDiffer) {
    EXPECT_THAT(findings(comparison({"a.h5", "b.h5"}, 1)),
                testing::UnorderedElementsAreArray(Words{"values big [1]",      "values times [1]",
                                                         "values long [0]",     "values sparse [0,0]",
                                                         "link dangling",       "attribute g/x",
                                                         "attribute g/x",       "values g/x [1,0]",
                                                         "kind kind",           "values lists [1]",
                                                         "shape null",          "type odd[0]",
                                                         "extra only_a\x1b[2J", "missing only_b",
                                                         "values refs [1]",     "missing rows/new",
                                                         "extra rows/old",      "values rows/pos/x [2,1]",
                                                         "values rows/tag [3]", "shape shape",
                                                         "values text [1]",     "type type"}));
    EXPECT_EQ(findings(comparison({"a.h5::/g", "b.h5::/g", "--atol", "0.5"}, 1)), Words{"attribute x"});
    EXPECT_EQ(findings(comparison({"a.h5::/lists", "b.h5::/lists", "--atol", "0.01"}, 1)),
              Words{"values  [2]"});
    EXPECT_EQ(comparison({"a.h5", "same.h5"}, 0)["mismatches"], 0);
    EXPECT_THAT(runCli({"compare", "a.h5", "b.h5"}, here_).out, testing::Not(testing::HasSubstr("\x1b")));
}

} // namespace
} // namespace h5prism::test

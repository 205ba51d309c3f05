// Real files from many programs, with answers from h5py. H5PRISM_CORPUS names their folder.

#include "tests/engine/browse/browse_fixture.hpp"

#include <hdf5.h>

#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

namespace h5prism::test {
namespace {

/// One line for each dataset: file, path, shape, class, filters, tolerance and the parts of the sum.
constexpr const char* kFlatten = R"(
import json
with open('expected', 'wb') as out:
    for line in open(os.path.join(os.environ['H5PRISM_CORPUS'], 'expected.jsonl')):
        e = json.loads(line)
        if e['path'] is None:
            continue
        path = bytes.fromhex(e['path_hex']) if 'path_hex' in e else e['path'].encode()
        shape = 'null' if e['shape'] is None else ' x '.join(map(str, e['shape'])) or 'scalar'
        parts = e.get('sum', [])
        rest = [shape, e['class'], ''.join(f'{id} ' for id in e['filters']), e.get('abs_sum', '')]
        rest += parts if isinstance(parts, list) else [parts]
        out.write(b'\t'.join([e['file'].encode(), path] + [str(x).encode() for x in rest]) + b'\n')
)";

Texts split(const std::string& text, char separator) {
    Texts parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

void expectClose(double sum, const std::string& expected, const std::string& magnitudes) {
    const double right = std::strtod(expected.c_str(), nullptr);
    if (std::isnan(right)) EXPECT_TRUE(std::isnan(sum)) << sum;
    else if (std::isinf(right)) EXPECT_EQ(sum, right);
    else EXPECT_NEAR(sum, right, 1e-12 * std::strtod(magnitudes.c_str(), nullptr));
}

/// A build with older libraries lacks HDF5 2's types and Blosc2, and says so.
bool isBeyondThisBuild(const std::string& problem) {
    const bool needsNewerHdf5 = H5_VERS_MAJOR < 2 && problem.find("newer HDF5") != std::string::npos;
#ifdef H5PRISM_HAS_BLOSC2
    return needsNewerHdf5;
#else
    return needsNewerHdf5 || problem.find("filter 32026") != std::string::npos;
#endif
}

class Corpus : public Browse {
protected:
    void SetUp() override {
        const char* const named = std::getenv("H5PRISM_CORPUS");
        if (named == nullptr) GTEST_SKIP() << "H5PRISM_CORPUS is not set";
        root = std::filesystem::absolute(named);
        setenv("H5PRISM_CORPUS", root.c_str(), 1);
        python(kFlatten);
        for (const std::string& line : split(readFile(folder / "expected"), '\n'))
            expected.push_back(split(line, '\t'));
        ASSERT_FALSE(expected.empty());
    }

    std::filesystem::path root;
    std::vector<Texts> expected;
};

TEST_F(Corpus, EveryDatasetHasItsShapeFiltersAndSum) {
    for (const Texts& row : expected) {
        const Source source{root / row[0], row[1], true};
        SCOPED_TRACE(source.text());
        try {
            const Entry entry = datasets::walk(source, false).entries.at(0);
            if (isBeyondThisBuild(entry.problem)) continue;
            EXPECT_EQ(entry.shape ? formatExtents(*entry.shape) : "null", row[2]);
            const ObjectInfo info = datasets::describe(source);
            std::string filters;
            for (const FilterInfo& filter : info.storage->filters) filters += std::to_string(filter.id) + " ";
            EXPECT_EQ(filters, row[4]);
            if (row.size() < 7) continue;

            const std::string sum = total(source);
            if (row[1].find("E4M3") != std::string::npos && row[5] == "inf") {
                // E4M3 has no infinity: h5py takes 256 and -256 for it. These values cancel in pairs.
                EXPECT_EQ(sum, "0");
                continue;
            }
            char* imaginary = nullptr;
            const double real = std::strtod(sum.c_str(), &imaginary);
            if (row[3] == "integer" && std::abs(real) < 0x1p63) EXPECT_EQ(sum, row[6]);
            else expectClose(real, row[6], row[5]);
            if (row[3] == "complex") expectClose(std::strtod(imaginary, nullptr), row.at(7), row[5]);
        } catch (const Error& error) {
            EXPECT_TRUE(isBeyondThisBuild(error.what())) << error.what();
        }
    }
}

void expectToShow(const Source& source) {
    const ObjectInfo info = datasets::describe(source);
    for (const AttributeInfo& attribute : info.attributes) {
        EXPECT_EQ(attribute.problem, "");
        EXPECT_THAT(attribute.value.text, testing::Not(testing::HasSubstr("(a broken reference")));
    }
    if (!info.storage) return;
    const bool lacksFilter = std::ranges::count(info.storage->filters, false, &FilterInfo::available) != 0;
    const TablePage page = datasets::readTable(source, wholeTable(info.extents.size()));
    for (const auto& [status, problem, remedy] : page.problems) {
        EXPECT_TRUE(lacksFilter && problem.find("filter") != std::string::npos) << problem;
    }
    for (const Cell& cell : page.cells)
        ASSERT_FALSE(cell.text.starts_with("(a broken reference")) << cell.text;
    if (!page.cells.empty() && page.problems.empty()) {
        EXPECT_NE(datasets::readElement(source, Coordinates(info.extents.size())).type, "");
    }
}

TEST_F(Corpus, EveryObjectAndAttributeShows) {
    std::set<std::string> files;
    for (const Texts& row : expected) files.insert(root / row[0]);
    for (const std::string& file : files) {
        std::vector<Entry> entries = datasets::walk({file}, true).entries;
        entries.push_back({"/"});
        for (const Entry& entry : entries) {
            SCOPED_TRACE(file + "::" + entry.name);
            if (entry.kind == ObjectKind::Link) {
                EXPECT_THAT(entry.problem, testing::ContainsRegex("dangles|cycle|user-defined"));
                continue;
            }
            if (isBeyondThisBuild(entry.problem)) continue;
            EXPECT_EQ(entry.problem, "");
            try {
                expectToShow({file, entry.name});
            } catch (const Error& error) {
                EXPECT_TRUE(isBeyondThisBuild(error.what())) << error.what();
            }
        }
    }
}

} // namespace
} // namespace h5prism::test

#include "engine/datasets/browse/browse.hpp"
#include "tests/engine/browse/browse_fixture.hpp"

namespace h5prism::test {
namespace {

class Export : public Browse {
protected:
    datasets::ExportReport write(const std::string& place, const std::string& file,
                                 std::vector<std::int64_t> permute = {}) {
        // A budget this small cuts all but tiny datasets into many slabs.
        return datasets::exportValues(at(place), folder / file, {true, std::move(permute)},
                                      {{.memory = 20'000}});
    }
    std::string csv(const std::string& place, std::vector<std::int64_t> permute = {}) {
        write(place, "out.csv", std::move(permute));
        return readFile(folder / "out.csv");
    }
};

TEST_F(Export, CsvHoldsWhatATableShowsAndNoFormulas) {
    make(R"(
f['x'] = np.array([[0.1, -2], [np.nan, 4]], 'f4')
f['rows'] = np.array([(-1, (1, 2), b'=A1'), (2**63 - 1, (3, 4), b'a,"b"\n')], [('+id', 'i8'), ('v', 'u1', 2), ('s', 'S8')])
f['texts'] = ['', ' @x', '-1', 'π']
f['packed'] = np.array([[2, -1]], 'i2')
f['packed'].attrs.update(scale_factor=0.5, _FillValue=np.int16(-1))
f['times'] = [1700000000000000001, -2**63 + 2, -2**63 + 1]
f['times'].attrs['_FillValue'] = -2**63 + 2
f['null'], f['scalar'] = h5py.Empty('f4'), 1 - 2j
)");
    EXPECT_EQ(csv("/x"), "0.1,-2\nnan,4\n");
    EXPECT_EQ(csv("/x", {1, 0}), "0.1,nan\n-2,4\n");
    EXPECT_EQ(csv("/rows"),
              "\"'+id\",v[0],v[1],s\n-1,1,2,\"'=A1\"\n9223372036854775807,3,4,\"a,\"\"b\"\"\n\"\n");
    EXPECT_EQ(csv("/texts"), "\"\"\n\"' @x\"\n\"'-1\"\nπ\n");
    EXPECT_EQ(csv("/packed"), "1,\n");
    EXPECT_EQ(cells("/times"), (Texts{"1700000000000000001", "--", "-9223372036854775807"}));
    EXPECT_EQ(csv("/times[:2]"), "1700000000000000001\n\"\"\n");
    EXPECT_EQ(csv("/null"), "");
    EXPECT_EQ(csv("/scalar"), "1-2j\n");
}

TEST_F(Export, NumPyReadsBackTheSameValues) {
    make(R"(
random = np.random.default_rng(0)
f.create_dataset('cube', data=random.random((30, 41, 52)).astype('>f4'), chunks=(7, 8, 9), compression='gzip')
half = np.zeros((50, 60), [('re', 'f2'), ('im', 'f2')])
half['re'], half['im'] = random.random((2, 50, 60))
rows = np.zeros((40, 50), np.dtype([('é"', '>i2'), ('in', [('on', '?'), ('v', 'f8', (2, 3))]), ('s', 'S3')], align=True))
rows['é"'], rows['in']['v'], rows['in']['on'], rows['s'] = random.integers(99, size=(40, 50)), random.random((40, 50, 2, 3)), True, b'ab'
f['half'], f['rows'], f['texts'], f['scalar'] = half, rows, ['a'], np.uint64(2**64 - 1)
)");
    EXPECT_EQ(write("/cube[::-2, 3:]", "cube.npy", {2, 0, 1}).extents, (Extents{52, 15, 38}));
    write("/cube", "cube.csv", {1, 2, 0});
    EXPECT_EQ(write("/half", "half.npy").notes, Texts{"complex32 is written as complex64"});
    write("/rows", "rows.npy", {1, 0});
    write("/rows/in/v[:, 1]", "field.npy");
    write("/scalar", "scalar.npy");
    python(R"(
f = h5py.File('a.h5')
cube, half, rows = f['cube'][()], f['half'][()], f['rows'][()]
for name, right in dict(cube=cube[::-2, 3:].transpose(2, 0, 1), half=half['re'] + 1j * half['im'].astype('f4'),
                        rows=rows.T, field=rows['in']['v'][:, 1], scalar=np.uint64(2**64 - 1)).items():
    assert np.array_equal(np.load(name + '.npy'), right), name
assert np.array_equal(np.loadtxt('cube.csv', 'f4', delimiter=','), cube.transpose(1, 2, 0).reshape(-1, 30))
)");
    EXPECT_TRUE(
        failsWith(Status::UnsupportedDatatype, "as .csv", [&] { return write("/texts", "texts.npy"); }));
}

TEST_F(Export, AFailureLeavesTheOldFile) {
    make(R"(
f['x'] = [[1]]
f.create_dataset('bad', (2,), 'S2', chunks=(1,), fletcher32=True).id.write_direct_chunk((1,), b'abcdef')
)");
    write("/x", "out.csv");
    EXPECT_TRUE(failsWith(Status::AlreadyExists, Remedy::Replace,
                          [&] { return datasets::exportValues(at("/bad"), folder / "out.csv"); }));
    EXPECT_TRUE(failsWith(Status::Damaged, "the chunk at [1]", [&] { return write("/bad", "out.csv"); }));
    EXPECT_TRUE(
        failsWith(Status::InvalidArgument, "permutation", [&] { return write("/x", "out.csv", {1}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, ".csv or .npy", [&] { return write("/x", "out.txt"); }));
    EXPECT_EQ(readFile(folder / "out.csv"), "1\n");
}

} // namespace
} // namespace h5prism::test

#include "engine/datasets/browse/dataset.hpp"
#include "engine/hdf5/values/values.hpp"
#include "tests/engine/browse/browse_fixture.hpp"
#include "tests/support/h5_file.hpp"

#include <sys/fsuid.h>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;

TEST_F(Browse, EachKindOfBadFileHasItsOwnMessage) {
    make(R"(
f['x'] = np.arange(1000)
f.close()
whole = open('a.h5', 'rb').read()
for name, content in dict(empty=b'', text=b'hello', netcdf=b'CDF\1' + bytes(99), hdf4=b'\x0e\x03\x13\x01' + bytes(99),
                          matlab=b'MATLAB 5.0 MAT-file', cut=whole[:3000], stub=whole[:20], whole=whole,
                          garbled=whole[:96] + bytes(len(whole) - 96)).items():
    open(name, 'wb').write(content)
killed = h5py.File('killed', 'w', libver='latest')
killed.flush()
os._exit(0)
)");
    const auto refuses = [&](const std::string& file, Status status, const std::string& message) {
        return failsWith(status, message, [&] { return datasets::list(at(file)); });
    };
    EXPECT_TRUE(refuses("empty", Status::NotHdf5, "is empty"));
    EXPECT_TRUE(refuses("text", Status::NotHdf5, "is not an HDF5 file"));
    EXPECT_TRUE(refuses("netcdf", Status::NotHdf5, "netCDF-3"));
    EXPECT_TRUE(refuses("hdf4", Status::NotHdf5, "HDF4"));
    EXPECT_TRUE(refuses("matlab", Status::NotHdf5, "-v7.3"));
    EXPECT_TRUE(
        refuses("cut", Status::Damaged,
                "has 3000 bytes, and should have " + std::to_string(fs::file_size(folder / "whole"))));
    EXPECT_TRUE(refuses("stub", Status::Damaged, "cut short"));
    EXPECT_TRUE(refuses("garbled", Status::Damaged, "garbled"));
    EXPECT_TRUE(refuses("killed", Status::FileInUse, "h5clear -s"));
    EXPECT_TRUE(refuses("absent", Status::FileIo, "No such file"));
    EXPECT_TRUE(refuses(".", Status::FileIo, "is a directory"));

    constexpr uid_t kNobody = 65534; // Root may read anything.
    fs::permissions(folder / "whole", fs::perms::none);
    const int user = setfsuid(kNobody);
    EXPECT_TRUE(refuses("whole", Status::FileIo, "Permission denied"));
    setfsuid(user);
}

TEST_F(Browse, AWriterIsNeverBlockedAndItsChangesAreSeen) {
    make(R"(
with h5py.File('source.h5', 'w') as source:
    source['x'] = [1, 2]
layout = h5py.VirtualLayout((2,), 'i8')
layout[:] = h5py.VirtualSource('source.h5', 'x', (2,))
f.create_virtual_dataset('v', layout)
)");
    const hdf5::Located held = hdf5::locate(at("/v"));
    const hdf5::Values values = hdf5::readValues(held, held.selection);
    EXPECT_EQ(names(datasets::search(folder / "a.h5", {"v"})), Texts{"/v"});

    python("with h5py.File('source.h5', 'r+') as f: f['x'][0] = 5\nwith h5py.File('a.h5', 'r+') as f: "
           "f['v2'] = 1");
    EXPECT_EQ(cells("/v"), (Texts{"5", "2"}));
    EXPECT_EQ(names(datasets::search(folder / "a.h5", {"v"})), (Texts{"/v", "/v2"}));
    EXPECT_TRUE(
        failsWith(Status::FileChanged, "a.h5 changed", [&] { held.dataset.file->requireUnchanged(); }));
}

TEST_F(Browse, AFileRewrittenAtOnceIsNeverStale) {
    for (std::int32_t value = 0; value < 20; ++value) {
        writeDataset(createFile(folder / "a.h5"), "x", {1}, std::vector{value}, chunked({1}));
        ASSERT_EQ(cells("/x"), Texts{std::to_string(value)});
    }
}

TEST_F(Browse, AFileThatIsCutWhileOpenNeverReadsAsZeros) {
    writeDataset(createFile(folder / "a.h5"), "x", {100'000}, std::vector(100'000, 1.0));
    const hdf5::Located held = hdf5::locate(at("/x"));
    fs::resize_file(folder / "a.h5", 10'000);
    EXPECT_TRUE(
        failsWith(Status::FileChanged, "cut short", [&] { return hdf5::readValues(held, held.selection); }));
}

TEST_F(Browse, ASwmrFileIsReadUpToTheExtentItHadAtTheStart) {
    const Id access = H5Pcreate(H5P_FILE_ACCESS);
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    const Id file = createFile(folder / "a.h5", H5P_DEFAULT, access);
    const hsize_t none = 0, unlimited = H5S_UNLIMITED;
    const Id dataset = H5Dcreate2(file, "x", H5T_NATIVE_INT, Id(H5Screate_simple(1, &none, &unlimited)),
                                  H5P_DEFAULT, chunked({2}), H5P_DEFAULT);
    ok(H5Fstart_swmr_write(file));
    const auto growTo = [&](hsize_t extent) {
        ok(H5Dset_extent(dataset, &extent));
        ok(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, std::vector(extent, 1).data()));
        ok(H5Dflush(dataset));
    };
    growTo(3);
    const hdf5::Located early = hdf5::locate(at("/x"));
    growTo(1000);
    EXPECT_EQ(hdf5::readValues(early, early.selection).size(), 3U);
    early.dataset.file->requireUnchanged();
    EXPECT_EQ(total(at("/x")), "1000");
}

TEST_F(Browse, WhatIsMarkedDamagedIsNotReadAgainUntilTheFileChanges) {
    const std::string script = "f['bad'], f['good'] = 1, 2\nf['good'].attrs.update(a=1, b=2)";
    make(script);
    hdf5::markDamaged({folder / "a.h5", "/bad", "", "it crashed"});
    hdf5::markDamaged({folder / "a.h5", "/good", "a", "it hung"});
    EXPECT_TRUE(failsWith(Status::Damaged, "it crashed", [&] { return cells("/bad"); }));
    EXPECT_EQ(datasets::list(at("/")).entries.at(0).problem, "it crashed");
    const ObjectInfo good = datasets::describe(at("/good"));
    EXPECT_EQ((Texts{good.attributes.at(0).problem, good.attributes.at(1).value.text}),
              (Texts{"it hung", "2"}));
    make(script);
    EXPECT_EQ(cells("/bad"), Texts{"1"});
}

TEST_F(Browse, AStructElementReadsFieldsAndEachMistakeHasItsStatus) {
    make(R"(
kind = np.dtype([('id', '>u2'), ('gain', 'f2'), ('dmrs', [('symbols', 'i1', (2, 2))]), ('name', h5py.string_dtype()),
                 ('z', 'c8'), ('taps', h5py.vlen_dtype('i4'))])
rows = np.zeros((2, 3), kind)
rows['name'] = ''
for row in rows.flat:
    row['taps'] = np.array([8, 9], 'i4')
rows[1, 2] = (300, 1.5, ([[1, 2], [-3, 4]],), 'ue', 1j, np.array([5, 6], 'i4'))
f['rows'], f['lone'], f['plain'] = rows, rows[1:, 2:], [1]
)");
    const datasets::Dataset rows(at("/rows"));
    EXPECT_EQ(rows.shape(), (Extents{2, 3}));
    EXPECT_EQ(rows.type().field("gain")->dtype, DType::Float16);
    const datasets::StructElement element = rows.element({1, 2});
    EXPECT_EQ(element.stored("id").dtype, DType::UInt16);
    EXPECT_EQ(element.get<std::int64_t>("id"), 300);
    EXPECT_EQ(element.get<double>("gain"), 1.5);
    EXPECT_EQ(element.get<float>("dmrs/symbols[1, 0]"), -3);
    EXPECT_EQ(element.get<std::uint8_t>("taps[-1]"), 6);
    EXPECT_EQ(element.get<Complex<double>>("z").im, 1);
    EXPECT_EQ((Texts{element.text("name"), element.text("dmrs")}),
              (Texts{"ue", "{symbols: [[1, 2], [-3, 4]]}"}));

    EXPECT_TRUE(failsWith(Status::NoSuchField, "'dmrs/no'", [&] { return element.stored("dmrs/no"); }));
    EXPECT_TRUE(
        failsWith(Status::FieldNotScalar, "int8[2,2]", [&] { return element.stored("dmrs/symbols"); }));
    EXPECT_TRUE(
        failsWith(Status::FieldNotScalar, "several", [&] { return element.stored("dmrs/symbols[0]"); }));
    EXPECT_TRUE(
        failsWith(Status::UnsupportedDatatype, "not a number", [&] { return element.stored("name"); }));
    EXPECT_TRUE(failsWith(Status::ValueOutOfRange, "300", [&] { return element.get<std::uint8_t>("id"); }));
    EXPECT_TRUE(failsWith(Status::ConversionFailed, "complex", [&] { return element.get<float>("z"); }));
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "[2, 0]", [&] { return rows.element({2, 0}); }));
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "[1]", [&] { return rows.element({1}); }));
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "6 elements", [&] { return rows.element(); }));
    EXPECT_TRUE(
        failsWith(Status::NotCompound, "int64", [&] { return datasets::Dataset(at("/plain")).element(); }));

    const auto fromOwnId = [&] {
        const Id file = H5Fopen((folder / "a.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
        EXPECT_TRUE(failsWith(Status::InvalidDataset, "not an open dataset",
                              [&] { return datasets::Dataset::fromId(file); }));
        return datasets::Dataset::fromId(Id(H5Dopen2(file, "lone", H5P_DEFAULT))).element();
    };
    EXPECT_EQ(fromOwnId().get<std::int32_t>("id"), 300);
    EXPECT_TRUE(failsWith(Status::InvalidDataset, "-1", [] { return datasets::Dataset::fromId(-1); }));
    const hdf5::Gate gate;
    EXPECT_TRUE(
        failsWith(Status::DataspaceError, "dataspace", [] { return hdf5::describeSpace(H5T_NATIVE_INT); }));
}

} // namespace
} // namespace h5prism::test

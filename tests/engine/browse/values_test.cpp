#include "engine/hdf5/values/stored_number.hpp"
#include "engine/hdf5/values/types.hpp"
#include "tests/engine/browse/browse_fixture.hpp"
#include "tests/support/h5_file.hpp"

#include <charconv>
#include <cmath>
#include <random>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

TEST_F(Browse, NumbersKeepEveryDigit) {
    make(R"(
f['int'] = np.array([2**53 + 1, 2**63 - 1, -2**63], '>i8')
f['big'] = np.array([0.1, -1e30, np.inf, np.nan], '>f4')
f['half'] = np.array([0.1, 65504], '>f2')
f['wide'] = np.array([np.longdouble(1) / 10, np.longdouble(1) + np.longdouble(2) ** -60])
f['turned'] = np.array([(2, 1)], [('Imag', '>i2'), ('Real', '>i2')])
f['long_parts'] = np.array([(2**53 + 1, -1)], [('re', 'i8'), ('im', 'i8')])
f['unlike'] = np.array([(1, 2)], [('re', 'i2'), ('im', 'f4')])
)");
    EXPECT_EQ(cells("/int"), (Texts{"9007199254740993", "9223372036854775807", "-9223372036854775808"}));
    EXPECT_EQ(total(at("/int")), "9007199254740992");
    EXPECT_EQ(cells("/big"), (Texts{"0.1", "-1e+30", "inf", "nan"}));
    EXPECT_EQ(fact("/big", "Type"), "float32 (big-endian)");
    EXPECT_EQ(cells("/half"), (Texts{"0.1", "65504"}));
    EXPECT_EQ(cells("/wide")[0], "0.1");
    EXPECT_THAT(cells("/wide")[1], testing::StartsWith("1.000000000000000000"));
    EXPECT_EQ(cells("/turned"), Texts{"1+2j"});
    EXPECT_EQ(cells("/long_parts"), Texts{"9007199254740993-1j"});
    EXPECT_EQ(datasets::describe(at("/long_parts")).dtype, DType::Complex128);
    EXPECT_EQ(cells("/unlike"), (Texts{"1", "2"}));
    EXPECT_TRUE(
        failsWith(Status::UnsupportedDatatype, "as in /unlike/re", [&] { return total(at("/unlike")); }));
}

Id floatType(std::size_t bytes, std::size_t exponentBits, std::size_t mantissaBits) {
    const hid_t type = H5Tcopy(H5T_IEEE_F64LE);
    ok(H5Tset_size(type, 16));
    ok(H5Tset_precision(type, 128));
    ok(H5Tset_fields(type, exponentBits + mantissaBits, mantissaBits, exponentBits, 0, mantissaBits));
    ok(H5Tset_precision(type, 1 + exponentBits + mantissaBits));
    ok(H5Tset_size(type, bytes));
    ok(H5Tset_ebias(type, (1U << (exponentBits - 1)) - 1));
    return type;
}

TEST_F(Browse, OddLayoutsAreDecodedFromTheirBits) {
    {
        const Id file = createFile(folder / "a.h5");
        const Id shifted = H5Tcopy(H5T_STD_I32BE);
        ok(H5Tset_precision(shifted, 12));
        ok(H5Tset_offset(shifted, 4));
        const std::array<std::uint8_t, 8> minusOneAndFive{0xaa, 0xaa, 0xff, 0xfa, 0, 0, 0, 0x50};
        writeDataset(file, "shifted", shifted, {2}, minusOneAndFive.data());

        const Id wide = H5Tcopy(H5T_STD_U64LE);
        ok(H5Tset_precision(wide, 128));
        const std::array<std::uint64_t, 2> ones{~0ULL, ~0ULL};
        writeDataset(file, "wide", wide, {1}, ones.data());

        const std::array<std::uint64_t, 4> thirdAndLeast{0x5555555555555555, 0x3ffd555555555555, 1, 0};
        writeDataset(file, "quad", floatType(16, 15, 112), {2}, thirdAndLeast.data());
        const std::array<std::uint8_t, 3> e4m3{0x78, 0x7e, 0x7f};
        writeDataset(file, "e4m3", floatType(1, 4, 3), {3}, e4m3.data());
        const std::array<std::uint8_t, 2> e2m1{0x7, 0x9};
        writeDataset(file, "e2m1", floatType(1, 2, 1), {2}, e2m1.data());
        const std::array<std::uint8_t, 4> vax{0x20, 0xc1, 0, 0};
        writeDataset(file, "vax", H5T_VAX_F32, {1}, vax.data());
        const std::array<std::uint8_t, 2> bits{0x01, 0x2f};
        writeDataset(file, "bits", H5T_STD_B16BE, {1}, bits.data());
    }
    EXPECT_EQ(cells("/shifted"), (Texts{"-1", "5"}));
    EXPECT_EQ(total(at("/shifted")), "4");
    EXPECT_EQ(cells("/wide"), Texts{"340282366920938463463374607431768211455"});
    EXPECT_EQ(cells("/quad"), (Texts{"0.3333333333333333333333333333333333", "6e-4966"}));
    EXPECT_EQ(total(at("/quad")), "0.3333333333333333");
    EXPECT_EQ(cells("/e4m3"), (Texts{"256", "448", "nan"}));
    EXPECT_EQ(cells("/e2m1"), (Texts{"6", "-0.5"}));
    EXPECT_EQ(cells("/vax"), Texts{"-2.5"});
    EXPECT_EQ(cells("/bits"), Texts{"0x012f"});
    EXPECT_EQ(total(at("/bits")), "303");
}

TEST(WideFloat, ReadsBackAndIsAsShortAsTheStandardLibrarys) {
    const TypeNode type = hdf5::describeType(H5T_NATIVE_LDOUBLE);
    const auto digits = [](std::string text) {
        text = text.substr(0, text.find('e'));
        std::erase(text, '.');
        return text.find_last_not_of('0') - text.find_first_not_of('0') + 1;
    };
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        const int spread = trial % 20 == 0 ? 16000 : 80;
        const long double value = std::ldexp(static_cast<long double>(random() >> (random() % 64) | 1),
                                             static_cast<int>(random() % (2 * spread)) - spread);
        const std::string text = hdf5::formatStored(type, reinterpret_cast<const std::byte*>(&value));
        ASSERT_EQ(std::strtold(text.c_str(), nullptr), value) << text;
        std::array<char, 64> shortest{};
        std::to_chars(shortest.begin(), shortest.end(), value, std::chars_format::scientific);
        ASSERT_EQ(digits(text), digits(shortest.data())) << text;
    }
}

TEST_F(Browse, EveryOtherTypeShowsInDatasetsAndAttributes) {
    make(R"(
colour = h5py.enum_dtype({'RED': 1, 'BLUE': -2}, 'i1')
f['named'] = np.dtype([('x', 'u1')])
f.create_dataset('of_named', data=np.array([(9,)], [('x', 'u1')]), dtype=f['named'])
ragged = np.empty(2, h5py.vlen_dtype('i4'))
ragged[:] = [np.array([1, 2], 'i4'), np.array([], 'i4')]
for name, value in dict(fixed=np.array([b'ab ', b'a\0b'], 'S4'), text=np.array(['π "x"', ''], h5py.string_dtype()),
                        enum=np.array([-2, 7], colour), flag=np.array([True]), opaque=np.array([b'\x00\xff'], 'V2'),
                        ragged=ragged, null=h5py.Empty('f4'), scalar=1.5, empty=np.zeros((0, 3))).items():
    f[name] = f.attrs[name] = value
f[b'caf\xe9'] = [1]
f.attrs['long'] = 'é' * 600_000
)");
    EXPECT_EQ(cells("/fixed"), (Texts{"ab ", std::string("a\0b", 3)}));
    EXPECT_EQ(cells("/text"), (Texts{"π \"x\"", ""}));
    EXPECT_EQ(cells("/enum"), (Texts{"BLUE", "7"}));
    EXPECT_EQ(total(at("/enum")), "5");
    EXPECT_EQ(fact("/flag", "Type"), "bool (FALSE=0, TRUE=1)");
    EXPECT_EQ(cells("/opaque"), Texts{"0x00ff"});
    EXPECT_EQ(cells("/ragged"), (Texts{"[1, 2]", "[]"}));
    EXPECT_EQ(cells("/of_named"), Texts{"9"});
    EXPECT_EQ(fact("/named", "Kind"), "datatype");
    EXPECT_EQ(cells("/caf\xe9"), Texts{"1"});
    EXPECT_EQ((Texts{fact("/null", "Shape"), fact("/scalar", "Shape"), fact("/empty", "Shape")}),
              (Texts{"null", "scalar", "0 x 3 (empty)"}));
    EXPECT_EQ(cells("/null"), Texts{});

    std::map<std::string, AttributeInfo> attributes;
    for (const AttributeInfo& attribute : datasets::describe(at("/")).attributes)
        attributes[attribute.name] = attribute;
    EXPECT_EQ(attributes["text"].value.text, R"(["π \"x\"", ""])");
    EXPECT_EQ(attributes["ragged"].value.text, "[[1, 2], []]");
    EXPECT_EQ(attributes["enum"].elements.at(0).text, "BLUE");
    EXPECT_EQ(attributes["scalar"].value.text, "1.5");
    EXPECT_FALSE(attributes["null"].shape);
    EXPECT_EQ(attributes["empty"].shape, (Extents{0, 3}));
    EXPECT_TRUE(attributes["long"].value.cut && attributes["long"].value.text.ends_with("é..."));
}

TEST_F(Browse, ReferencesCanBeFollowed) {
    make(R"(
x = f.create_dataset('g/x', data=np.arange(20).reshape(4, 5))
f['objects'] = np.array([x.ref, f.ref, h5py.Reference()], h5py.ref_dtype)
f['regions'] = np.array([x.regionref[1:3, ::2], x.regionref[x[()] % 12 == 1]], h5py.regionref_dtype)
x.attrs['own'] = x.regionref[3:, :]
)");
    EXPECT_EQ(cells("/objects"), (Texts{"/g/x", "/", "null"}));
    EXPECT_EQ(cells("/regions"), (Texts{"/g/x[1:3,0:5:2]", "/g/x{[0, 1], [2, 3]}"}));
    EXPECT_EQ(cells(*datasets::readElement(at("/regions"), {0}).value.target),
              (Texts{"5", "7", "9", "10", "12", "14"}));
    EXPECT_EQ(total(datasets::describe(at("/g/x")).attributes.at(0).targets.at(0)), "85");
}

#if H5_VERSION_GE(1, 12, 0)
TEST_F(Browse, NewReferencesLeadToAttributesRegionsAndOtherFiles) {
    make("f['x'] = [1, 2, 3]\nf['x'].attrs['unit'] = 'm'\nh5py.File('b.h5', 'w')['y'] = [4]");
    {
        const Id file = H5Fopen((folder / "a.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        const Id other = H5Fopen((folder / "b.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
        const Id region = makeSpace({3});
        const hsize_t start = 1, count = 2;
        ok(H5Sselect_hyperslab(region, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
        std::array<H5R_ref_t, 3> references{};
        ok(H5Rcreate_attr(file, "x", "unit", H5P_DEFAULT, &references[0]));
        ok(H5Rcreate_region(file, "x", region, H5P_DEFAULT, &references[1]));
        ok(H5Rcreate_object(other, "y", H5P_DEFAULT, &references[2]));
        writeDataset(file, "references", H5T_STD_REF, {3}, references.data());
        for (H5R_ref_t& reference : references) ok(H5Rdestroy(&reference));
    }
    EXPECT_EQ(cells("/references"), (Texts{"/x@unit", "/x[1:3]", folder / "b.h5::/y"}));
}
#endif

TEST_F(Browse, FieldsAreColumnsChildrenAndSources) {
    make(R"(
pos = np.dtype(dict(names=['y', 'x'], formats=['>f4', '<i2'], offsets=[8, 2], itemsize=16))
rows = np.zeros((2, 2), [('pos', pos, 2), ('m/s', 'u1'), ('note', h5py.string_dtype()), ('wave', 'u1', 100)])
rows['pos']['x'], rows['m/s'], rows['note'] = np.arange(8).reshape(2, 2, 2), [[1, 2], [3, 4]], 'n'
f['rows'] = rows
f['x'], f['x[0]'] = [1, 2], [7]
)");
    const TablePage page = datasets::readTable(at("/rows"), {{}, 1, 0, 1, 5, 3, 6});
    EXPECT_EQ(page.totalColumns, 14U);
    EXPECT_EQ(page.columnNames,
              (Texts{"0/pos[1]/x", "0/m/s", "0/note", "0/wave", "1/pos[0]/y", "1/pos[0]/x"}));
    EXPECT_EQ((Texts{page.cells.at(0).text, page.cells.at(1).text, page.cells.at(5).text}),
              (Texts{"3", "2", "6"}));

    const Listing fields = datasets::list(at("/rows/pos"));
    EXPECT_EQ(names(fields), (Texts{"y", "x"}));
    EXPECT_EQ(fields.entries[1].shape, (Extents{2, 2, 2}));
    EXPECT_EQ(cells("/rows/pos/x[::-1, 1, ::-1]"), (Texts{"7", "6", "3", "2"}));
    EXPECT_EQ(total(at("/rows/m/s[1]")), "7");
    EXPECT_EQ(cells("/x[0]"), Texts{"7"});
    EXPECT_EQ(cells("/x[1]"), Texts{"2"});
    EXPECT_EQ(cells("/x[::-1][1:]"), Texts{"1"});

    const ValueNode x =
        datasets::readElement(at("/rows"), {1, 0}).children.at(0).children.at(1).children.at(1);
    EXPECT_EQ((Texts{x.name, x.type, x.value.text}), (Texts{"x", "int16", "5"}));
    EXPECT_EQ(x.offset, 18U);

    EXPECT_TRUE(failsWith(Status::NoSuchField, "'z'; it has y, x", [&] { return cells("/rows/pos/z"); }));
    EXPECT_TRUE(failsWith(Status::NotCompound, "/x has no field 'y'", [&] { return cells("/x/y"); }));
    EXPECT_TRUE(failsWith(Status::NoSuchName, "/nothing", [&] { return cells("/nothing[0]"); }));
    EXPECT_TRUE(
        failsWith(Status::InvalidArgument, "fields come first", [&] { return cells("/rows[0]/pos"); }));
    EXPECT_TRUE(failsWith(Status::WrongObjectKind, "is a group", [&] { return total(at("/")); }));
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "[2, 0]",
                          [&] { return datasets::readElement(at("/rows"), {2, 0}); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "axis 2",
                          [&] { return datasets::readTable(at("/rows"), {{}, 2}); }));
}

TEST_F(Browse, HugeUnwrittenDatasetsAreReachedAndSummed) {
    make(R"(
f.create_dataset('long', (2**33,), 'f4', chunks=(2**16,))[2**32 + 5] = 7
f.create_dataset('wide', (1_000_000, 3000), 'f4', chunks=(100, 100), fillvalue=1)[999_999, 2999] = 5
f.create_dataset('vast', (2**30, 2**30), 'u1', chunks=(64, 64), fillvalue=3)
)");
    const TablePage page = datasets::readTable(
        at("/long"), {.rowAxis = 0, .firstRow = (1ULL << 32) + 4, .rows = 2, .columns = 1});
    EXPECT_EQ(page.totalRows, 1ULL << 33);
    EXPECT_EQ((Texts{page.cells.at(0).text, page.cells.at(1).text}), (Texts{"0", "7"}));
    EXPECT_EQ(total(at("/long")), "7");
    EXPECT_EQ(total(at("/wide")), "3000000004");
    EXPECT_EQ(cells("/vast[-1, -2:]"), (Texts{"3", "3"}));
    EXPECT_EQ(fact("/vast", "Size"), "1.0 EiB");
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "export them",
                          [&] { return datasets::readTable(at("/vast"), {{}, 0, 1, 0, 2000, 0, 2000}); }));
}

TEST_F(Browse, ATableMarksWhatItCannotReadAndShowsTheRest) {
    make(R"(
x = f.create_dataset('x', data=np.arange(1, 9, dtype='u1').reshape(2, 4), chunks=(2, 1), fletcher32=True)
x.id.write_direct_chunk((0, 2), b'\1\2\3\4\5\6')
y = f.create_dataset('y', (4,), 'u1', chunks=(2,), compression=61234, allow_unknown_filter=True)
y.id.write_direct_chunk((0,), b'\5\6', filter_mask=1)
y.id.write_direct_chunk((2,), b'??')
f['texts'] = ['a']
f.close()
whole = open('a.h5', 'rb').read()
open('a.h5', 'wb').write(whole.replace(b'GCOL', b'????'))
)");
    EXPECT_EQ(cells("/x"), (Texts{"1", "2", "?", "4", "5", "6", "?", "8"}));
    EXPECT_EQ(cells("/x[1, ::-1]"), (Texts{"8", "?", "6", "5"}));
    EXPECT_THAT(datasets::readTable(at("/x"), wholeTable(2)).problems,
                testing::ElementsAre(testing::Field(&TableProblem::message, HasSubstr("chunk at [0, 2]"))));
    EXPECT_TRUE(failsWith(Status::Damaged, "chunk at [0, 2]",
                          [&] { return datasets::readElement(at("/x"), {1, 2}); }));
    EXPECT_TRUE(
        failsWith(Status::ReadFailed, "/texts", [&] { return datasets::readElement(at("/texts"), {0}); }));
    EXPECT_EQ(cells("/y"), (Texts{"5", "6", "?", "?"}));
    EXPECT_THAT(fact("/y", "Filters"), HasSubstr("61234, not available"));
    EXPECT_TRUE(
        failsWith(Status::MissingFilter, "61234", [&] { return datasets::readElement(at("/y"), {2}); }));
}

TEST_F(Browse, TypesAndElementsPastTheLimitsAreRefused) {
    make(R"(
deep = np.dtype('u1')
for level in range(70):
    deep = np.dtype([('a', deep)])
f.create_dataset('deep', (1,), deep)
f.create_dataset('fat', (1,), 'S300000000')
f.create_dataset('many', (1,) * 31, np.dtype(('u1', (2, 2))))
)");
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "64 levels", [&] { return cells("/deep"); }));
    EXPECT_TRUE(
        failsWith(Status::LimitExceeded, "256 MiB", [&] { return datasets::readElement(at("/fat"), {0}); }));
    EXPECT_TRUE(failsWith(Status::UnsupportedRank, "33 axes", [&] { return total(at("/many")); }));
    EXPECT_THAT(datasets::list(at("/")).entries.at(0).problem, HasSubstr("64 levels"));
}

TEST_F(Browse, FilesExplainThemselves) {
    make(R"(
t = f.create_dataset('t', data=np.array([[10, -1, 30], [40, 50, 60]], 'i2'))
t.attrs.update(scale_factor=0.5, _FillValue=np.int16(-1), units='K')
f['lon'] = [0.0, 90, 180]
f['lon'].make_scale('longitude')
f['lon'].attrs['units'] = 'deg'
t.dims[1].attach_scale(f['lon'])
t.dims[0].label = 'time'

data = f.create_group('entry/data')
f['entry'].attrs['NX_class'] = 'NXentry'
data.attrs.update(NX_class='NXdata', signal='counts', axes=['.', 'edges'])
f['detector'], data['counts'], data['edges'] = np.ones((2, 2)), h5py.SoftLink('/detector'), [1, 2, 3]

for name, kind, value in [('words', 'char', np.array([[0x68, 0x79], [0xe9, 0x6f]], 'u2')),
                          ('mask', 'logical', np.array([[1, 0]], 'u1')), ('none', 'double', np.array([0, 3], 'u8'))]:
    f[name] = value
    f[name].attrs['MATLAB_class'] = np.bytes_(kind)
f['none'].attrs['MATLAB_empty'] = np.uint8(1)
f['photo'] = np.zeros((3, 4, 4), 'u1')
f['photo'].attrs.update(CLASS='IMAGE', IMAGE_SUBCLASS='IMAGE_TRUECOLOR', INTERLACE_MODE='INTERLACE_PLANE')
)");
    const auto raw = [&](const std::string& path) { return Source{folder / "a.h5", path, true}; };
    EXPECT_EQ(cells("/t[0]"), (Texts{"5", "--", "15"}));
    EXPECT_EQ(cells(raw("/t[0]")), (Texts{"10", "-1", "30"}));
    const ObjectInfo sliced = datasets::describe(at("/t[1, ::-2]"));
    EXPECT_TRUE(sliced.isEncoded && !sliced.notes.empty() && !isInteger(*sliced.dtype));
    EXPECT_EQ(cells(*sliced.meaning.axes.at(0).scale), (Texts{"180", "0"}));
    EXPECT_EQ((Texts{fact("/t", "Units"), fact("/t", "Axis 0"), fact("/t", "Axis 1")}),
              (Texts{"K", "time", "longitude (deg)"}));

    EXPECT_EQ(fact("/", "Default plot"), "/entry/data/counts");
    EXPECT_EQ(cells(datasets::describe(at("/entry/data/counts")).meaning.axes.at(1).bins->starts),
              (Texts{"1", "2"}));

    EXPECT_EQ(datasets::describe(at("/words")).meaning.text->text, "hé\nyo");
    EXPECT_EQ(cells("/mask"), (Texts{"true", "false"}));
    EXPECT_EQ(fact("/none", "Shape"), "3 x 0 (empty)");
    EXPECT_EQ((Texts{total(at("/none")), total(raw("/none"))}), (Texts{"0", "3"}));
    EXPECT_EQ(datasets::describe(at("/photo")).meaning.colourAxis, 0U);
}

} // namespace
} // namespace h5prism::test

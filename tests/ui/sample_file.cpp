#include "tests/ui/sample_file.hpp"

#include <array>
#include <numeric>

namespace h5prism::test {
namespace {

void writeEvents(hid_t file) {
    struct Event {
        std::int64_t id;
        float x;
        float y;
    };
    const Id position = H5Tcreate(H5T_COMPOUND, 8);
    ok(H5Tinsert(position, "x", 0, H5T_NATIVE_FLOAT));
    ok(H5Tinsert(position, "y", 4, H5T_NATIVE_FLOAT));
    const Id event = H5Tcreate(H5T_COMPOUND, sizeof(Event));
    ok(H5Tinsert(event, "id", 0, H5T_NATIVE_INT64));
    ok(H5Tinsert(event, "pos", 8, position));
    const std::array<Event, 3> events{{{7, 0.5, 0}, {8, 1.5, -1}, {9, 2.5, -2}}};
    writeDataset(file, "/events", event, {3}, events.data());
}

} // namespace

void writeSampleFile(const std::string& path) {
    const Id file = createFile(path);
    std::vector<std::int32_t> cube(60);
    for (int i = 0; auto& value : cube) {
        value = i / 20 * 100 + i / 5 % 4 * 10 + i % 5;
        ++i;
    }
    writeDataset(file, "/cube", {3, 4, 5}, cube);
    for (const int n : {1, 10, 2})
        writeDataset<double>(file, "/g/g" + std::to_string(n), {3}, {1.0 * n, 2.0 * n, 3.0 * n});
    writeEvents(file);

    hobj_ref_t reference = 0;
    ok(H5Rcreate(&reference, file, "/g/g2", H5R_OBJECT, -1));
    writeDataset(file, "/pointer", H5T_STD_REF_OBJ, {1}, &reference);
    writeAttribute(file, "/g", "favourite", H5T_STD_REF_OBJ, {}, &reference);

    const double scale = 0.5;
    const std::int16_t fill = -1;
    writeDataset<std::int16_t>(file, "/packed", {3}, {2, 4, fill});
    writeAttribute(file, "/packed", "scale_factor", H5T_NATIVE_DOUBLE, {}, &scale);
    writeAttribute(file, "/packed", "_FillValue", H5T_NATIVE_INT16, {}, &fill);

    ok(H5Lcreate_soft("/", file, "/loop", H5P_DEFAULT, H5P_DEFAULT));
    ok(H5Lcreate_soft("/gone", file, "/nowhere", H5P_DEFAULT, H5P_DEFAULT));
    writeDataset(file, "/empty", H5T_NATIVE_INT, {0, 3}, nullptr);
    const Id null = H5Dcreate2(file, "/null", H5T_NATIVE_INT, Id(H5Screate(H5S_NULL)), H5P_DEFAULT,
                               H5P_DEFAULT, H5P_DEFAULT);
}

void writeCounting(hid_t location, const std::string& path, const Extents& extents) {
    std::vector<std::int32_t> values(elementCount(extents));
    std::iota(values.begin(), values.end(), 0);
    writeDataset(location, path, extents, values);
}

Id variableString() {
    const hid_t type = H5Tcopy(H5T_C_S1);
    ok(H5Tset_size(type, H5T_VARIABLE));
    return type;
}

} // namespace h5prism::test

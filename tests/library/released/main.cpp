#include "program.hpp"

#include <hdf5.h>

#include <iomanip>

using namespace h5prism;

namespace {

struct User {
    std::uint8_t mcsIndex = 0;
    std::uint16_t nRnti = 0;
    std::array<float, 4> beamGains{};
    std::array<char, 8> dmrsSymbols{};
};

void writeDataset(hid_t file, const char* path, hid_t type, const std::vector<hsize_t>& extents,
                  const void* values) {
    const hid_t space = H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr);
    const hid_t dataset = H5Dcreate2(file, path, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(dataset);
    H5Sclose(space);
}

/// A small file with the names that the manual uses. `bump` is added to one value of the volume.
void makeDemo(const char* name, std::uint16_t bump) {
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    std::vector<std::uint16_t> volume(6 * 5 * 4);
    for (std::size_t i = 0; i < volume.size(); ++i) volume[i] = i * 37 % 301;
    volume[17] += bump;
    writeDataset(file, "/volume", H5T_NATIVE_UINT16, {6, 5, 4}, volume.data());

    const hsize_t four = 4;
    const hid_t gains = H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &four);
    const hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, 8);
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(User));
    H5Tinsert(type, "mcsIndex", offsetof(User, mcsIndex), H5T_NATIVE_UINT8);
    H5Tinsert(type, "nRnti", offsetof(User, nRnti), H5T_NATIVE_UINT16);
    H5Tinsert(type, "beamGains", offsetof(User, beamGains), gains);
    H5Tinsert(type, "dmrsSymbols", offsetof(User, dmrsSymbols), text);
    std::vector<User> users(4);
    users[3] = {27, 4660, {0.5F, 1, 1.5F, 2}, {"2,11"}};
    H5Gclose(H5Gcreate2(file, "/slot", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    writeDataset(file, "/slot/tb_pars", type, {4}, users.data());
    writeDataset(file, "/slot/gnb_pars", type, {1}, &users[3]);
    for (const hid_t each : {gains, text, type}) H5Tclose(each);
    H5Fclose(file);
}

} // namespace

void released::show(const std::string& what, const ConstTensor& tensor) {
    const HostTensor onHost = device::copyToHost(tensor);
    HostTensor wide(DType::Complex128, tensor.extents());
    ops::convert(wide.view(), onHost.view());
    Complex<double> sum{};
    std::size_t place = 0;
    for (const Complex<double> value : wide.values<Complex<double>>())
        sum += value * static_cast<double>(place++ % 97 + 1);
    std::cout << what << ": " << dtypeName(tensor.dtype()) << ' ' << formatExtents(tensor.extents()) << ' '
              << sum.re << ' ' << sum.im << '\n';
}

void released::showDataset(const std::string& source) {
    const auto array = stream::Array::open(Source::parse(source));
    HostTensor values(array.dtype(), array.extents());
    datasets::read(array, values.view());
    show(source, values.view());
}

int main() {
    try {
        std::cout << std::setprecision(17);
        makeDemo("demo.h5", 0);
        makeDemo("new.h5", 3);
        released::useDatasets();
        released::useTensors();
        stream::releaseResident();
        stream::releaseUploadBuffers();
        device::reset(released::bestDevice());
        return 0;
    } catch (...) {
        std::cerr << currentError().what() << '\n';
        return 1;
    }
}

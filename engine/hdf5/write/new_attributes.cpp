#include "engine/hdf5/write/new_attributes.hpp"

#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"

#include <algorithm>

namespace h5prism::hdf5 {

bool isAscii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 128; });
}

bool attributeExists(std::int64_t object, const std::string& name) {
    return check(H5Aexists(object, name.c_str())) > 0;
}

void removeAttribute(std::int64_t object, const std::string& name) {
    if (attributeExists(object, name)) checkWrite(H5Adelete(object, name.c_str()));
}

void writeAttribute(std::int64_t object, const std::string& name, std::int64_t type, std::int64_t space,
                    const void* values) {
    removeAttribute(object, name);
    const Handle created =
        ownCreated(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
    if (values != nullptr) checkWrite(H5Awrite(created.get(), type, values));
}

void writeFixedText(std::int64_t object, const std::string& name, const std::string& text) {
    // libhdf5 knows a scale only by a CLASS that ends with a zero, while MATLAB's names have none.
    const bool terminated = text.empty() || name == "CLASS" || name == "NAME";
    const Handle type = ownCreated(H5Tcopy(H5T_C_S1));
    checkCreation(H5Tset_size(type.get(), text.size() + (terminated ? 1 : 0)));
    if (!isAscii(text)) checkCreation(H5Tset_cset(type.get(), H5T_CSET_UTF8));
    writeAttribute(object, name, type.get(), makeSpace({}).get(), text.c_str());
}

void writeInteger(std::int64_t object, const std::string& name, std::int32_t value) {
    writeAttribute(object, name, H5T_NATIVE_INT32, makeSpace({}).get(), &value);
}

void duplicateAttribute(std::int64_t from, std::int64_t to, const std::string& name) {
    if (!attributeExists(from, name)) return;
    const OpenAttribute original(from, name);
    const auto values = original.read();
    writeAttribute(to, name, original.type->get(), original.space.get(), values->bytes.data());
}

} // namespace h5prism::hdf5

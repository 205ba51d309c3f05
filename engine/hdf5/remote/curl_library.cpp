#include "engine/hdf5/remote/curl_library.hpp"

#include "engine/core/error.hpp"

#include <dlfcn.h>

#include <string>

namespace h5prism::hdf5 {
namespace {

void* required(void* found) {
    if (found != nullptr) return found;
    throw Error(Status::NotSupported, std::string("Reading a URL needs libcurl 7.88 or newer: ") + dlerror());
}

CurlLibrary load() {
    void* library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr)
        library = required(dlopen(H5PRISM_CURL_FOLDER "/libcurl.so.4", RTLD_LAZY | RTLD_LOCAL));
    CurlLibrary functions;
#define H5PRISM_FIND(name)                                                                                   \
    functions.name = reinterpret_cast<decltype(functions.name)>(required(dlsym(library, "curl_" #name)));
    H5PRISM_CURL_FUNCTIONS(H5PRISM_FIND)
#undef H5PRISM_FIND
    if (functions.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        throw Error(Status::NotSupported, "libcurl cannot be started");
    return functions;
}

} // namespace

const CurlLibrary& curl() {
    static const CurlLibrary kLibrary = load();
    return kLibrary;
}

} // namespace h5prism::hdf5

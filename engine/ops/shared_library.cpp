#include "engine/ops/shared_library.hpp"

#include "engine/core/error.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace h5prism::ops {

SharedLibrary::SharedLibrary(const char* name, const char* folder, std::string advice)
    : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)), advice_(std::move(advice)) {
    if (handle_ != nullptr) return;
    problem_ = dlerror();
    handle_ = dlopen(fmt::format("{}/{}", folder, name).c_str(), RTLD_LAZY | RTLD_LOCAL);
}

void* SharedLibrary::address(const char* symbol) const {
    void* const found = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
    if (found != nullptr) return found;
    throw Error(Status::NotSupported, fmt::format("Cannot call {}: {}. {}", symbol,
                                                  handle_ != nullptr ? dlerror() : problem_, advice_));
}

} // namespace h5prism::ops

#pragma once

// Each fuzzer defines tryInput. An exception that escapes it is a find.

#include "engine/core/error.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

namespace h5prism::fuzz {

void tryInput(FuzzedDataProvider& input);

inline void require(bool holds) {
    if (!holds) std::abort();
}

/// True if `call` turns its input down in the proper way.
template <class Call>
bool refuses(const Call& call) {
    try {
        call();
        return false;
    } catch (const Error& error) {
        require(error.status() != Status::Internal);
        return true;
    }
}

} // namespace h5prism::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    FuzzedDataProvider input(data, size);
    h5prism::fuzz::tryInput(input);
    return 0;
}

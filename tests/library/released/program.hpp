#pragma once

// This program uses every snippet and every row of the library's pages in the manual of 0.1.0. It must keep
// compiling and printing the same, so do not bring it up to date. Its numbers are exact, and so are the same
// on the CPU and on a GPU.

#include <h5prism/datasets.hpp>
#include <h5prism/ops.hpp>

#include <iostream>

namespace released {

inline h5prism::Device bestDevice() {
    return h5prism::device::gpuCount() > 0 ? h5prism::Device::gpu() : h5prism::Device::cpu();
}

/// Prints the type, the shape, and a sum in which each value counts by its place.
void show(const std::string& what, const h5prism::ConstTensor& tensor);
void showDataset(const std::string& source);

template <class Call>
void showFailure(const std::string& what, const Call& call) {
    try {
        static_cast<void>(call());
        std::cout << what << ": no error\n";
    } catch (const h5prism::Error& error) {
        std::cout << what << ": " << h5prism::statusName(error.status()) << '\n';
    }
}

void useDatasets();
void useTensors();

} // namespace released

#pragma once

// One test body for the CPU and the GPU:
//
//   class Sum : public test::OnEachDevice {};
//   H5PRISM_ON_EACH_DEVICE(Sum);
//   TEST_P(Sum, AddsUp) { device::Stream stream(GetParam()); ... }

#include "engine/device/devices.hpp"

#include <gtest/gtest.h>

#include <ostream>

#define H5PRISM_SKIP_WITHOUT_GPU()                                                                           \
    if (::h5prism::device::gpuCount() == 0) GTEST_SKIP() << ::h5prism::device::whyNoGpu()

#define H5PRISM_ON_EACH_DEVICE(Suite)                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(::h5prism::Device::cpu(), ::h5prism::Device::gpu()), \
                             [](const auto& test) { return test.param.isGpu() ? "gpu" : "cpu"; })

namespace h5prism {
inline void PrintTo(Device device, std::ostream* out) { *out << device.name(); }
} // namespace h5prism

namespace h5prism::test {

class OnEachDevice : public testing::TestWithParam<Device> {
protected:
    void SetUp() override {
        if (!GetParam().isGpu()) return;
        H5PRISM_SKIP_WITHOUT_GPU();
    }
};

/// For TEST_F: tests that need a GPU.
class OnGpu : public testing::Test {
protected:
    void SetUp() override { H5PRISM_SKIP_WITHOUT_GPU(); }
};

} // namespace h5prism::test

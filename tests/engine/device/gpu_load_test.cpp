#include "engine/device/gpu_load.hpp"

#include <gmock/gmock.h>

#include <filesystem>

namespace h5prism::device {
namespace {

TEST(GpuLoad, IsThatOfTheKernelsOfTheGpuAtThatPlace) {
    const auto library = std::filesystem::read_symlink("/proc/self/exe").replace_filename("nvml_stand_in.so");
    const GpuLoadMeter meter(library.c_str());
    EXPECT_EQ(meter.loadAt("0000:3B:00.0"), 0.75);
    EXPECT_EQ(meter.loadAt("0000:AF:00.0"), std::nullopt);
    EXPECT_EQ(meter.loadAt(""), std::nullopt);
}

TEST(GpuLoad, IsUnknownWithoutTheLibrary) {
    for (const char* library : {"/no/such/library.so", "libm.so.6"})
        EXPECT_EQ(GpuLoadMeter(library).loadAt("0000:3B:00.0"), std::nullopt);
}

} // namespace
} // namespace h5prism::device

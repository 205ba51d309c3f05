#include "engine/ops/operand.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace h5prism::ops::detail {
namespace {

/// A stride does not count along an axis that has only one index.
bool hasSameStrides(const TensorDescriptor& given, const TensorDescriptor& planned) {
    for (std::size_t axis = 0; axis < planned.rank() && planned.size() != 0; ++axis) {
        if (planned.extents()[axis] > 1 && given.strides()[axis] != planned.strides()[axis]) return false;
    }
    return true;
}

} // namespace

void OperandFacts::requireFitting(const TensorDescriptor& planned, Device plannedDevice,
                                  std::string_view role) const {
    const auto refuse = [&](const std::string& given, const std::string& expected) {
        throw Error(Status::TensorMismatch,
                    fmt::format("The operand '{}' {}, but the plan was made for {}", role, given, expected));
    };
    if (device && *device != plannedDevice) refuse("lies on " + device->name(), plannedDevice.name());

    // C++ has no type for packed bits, so any words may hold them.
    if (planned.dtype() != DType::Bit || descriptor) {
        const std::string expected(dtypeName(planned.dtype()));
        if (dtype && *dtype != planned.dtype()) refuse(fmt::format("holds {}", dtypeName(*dtype)), expected);
        if (elementBytes && *elementBytes != byteSize(planned.dtype()))
            refuse(fmt::format("has elements of {} bytes", *elementBytes), expected);
    }
    if (descriptor && descriptor->extents() != planned.extents())
        refuse("has shape " + formatExtents(descriptor->extents()), formatExtents(planned.extents()));
    if (descriptor && !hasSameStrides(*descriptor, planned)) {
        refuse(fmt::format("has the strides {}", descriptor->strides()),
               fmt::format("{}", planned.strides()));
    }
    if (!count) return;
    if (std::ranges::any_of(planned.strides(), [](std::int64_t stride) { return stride < 0; }))
        refuse("starts at its lowest address", "a tensor with a negative stride");
    // Padding may follow the last element, unless the tensor has none anywhere.
    const std::uint64_t bytes = *count * *elementBytes;
    if (bytes < planned.spanBytes() || (bytes > planned.spanBytes() && planned.isDense()))
        refuse(fmt::format("has {} elements", *count), planned.text());
}

} // namespace h5prism::ops::detail

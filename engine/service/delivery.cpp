#include "engine/service/delivery.hpp"

#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/convert/write.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::service {
namespace {

constexpr std::uint64_t kMaxReturnedValues = 1'000'000;
constexpr std::uint64_t kAbridgedAbove = 1000;
constexpr std::uint64_t kEdgeItems = 3;

std::uint64_t returnedValues(Extents extents, bool abridge) {
    if (abridge && elementCount(extents) > kAbridgedAbove) {
        for (std::uint64_t& extent : extents) extent = std::min(extent, 2 * kEdgeItems);
    }
    return elementCount(extents);
}

} // namespace

protocol::ResultArray toResultArray(std::string name, const ConstTensor& tensor, bool abridge) {
    protocol::ResultArray result{std::move(name), tensor.dtype(), tensor.extents()};
    if (abridge && tensor.descriptor.size() > kAbridgedAbove) result.edgeItems = kEdgeItems;

    // Each axis is split in two, so that one strided copy takes both ends: the end, and the index in it.
    const auto elementBytes = static_cast<std::int64_t>(byteSize(tensor.dtype()));
    Extents extents;
    Strides from;
    for (std::size_t axis = 0; axis < result.extents.size(); ++axis) {
        const std::uint64_t extent = result.extents[axis];
        const std::int64_t stride = tensor.strides()[axis] * elementBytes;
        const bool cut = result.edgeItems != 0 && extent > 2 * kEdgeItems;
        extents.insert(extents.end(), {cut ? 2U : 1U, cut ? kEdgeItems : extent});
        from.insert(from.end(), {cut ? stride * static_cast<std::int64_t>(extent - kEdgeItems) : 0, stride});
    }
    Strides to = rowMajorStrides(extents);
    for (std::int64_t& stride : to) stride *= elementBytes;
    result.values.resize(elementCount(extents) * elementBytes);
    copyStrided(reinterpret_cast<std::byte*>(result.values.data()), to,
                static_cast<const std::byte*>(tensor.data), from, extents, elementBytes);
    return result;
}

Delivery::Delivery(protocol::Output output, std::vector<protocol::ResultArray> planned, const Job& job,
                   const std::vector<datasets::Labels>& labels)
    : output_(std::move(output)), results_(std::move(planned)), job_{job.settings, job.stop} {
    if (!ranks::isFirst()) return;
    const ranks::Alone alone;
    hdf5::WritePlan plan{.names = {}};
    std::vector<datasets::LabelledResult> labelled;
    std::uint64_t values = 0;
    for (const protocol::ResultArray& result : results_) {
        labelled.push_back(
            {result.name, result.extents, labels.empty() ? datasets::Labels{} : labels.at(labelled.size())});
        plan.names.push_back(result.name);
        plan.layouts.push_back({result.dtype, result.extents});
        plan.bytes = checkedProduct(
            plan.bytes + checkedProduct(elementCount(result.extents), byteSize(result.dtype)), 1);
        values += returnedValues(result.extents, output_.abridge);
    }
    if (output_.destination) {
        writer_ = std::make_unique<hdf5::Writer>(*output_.destination, plan, job_);
        notes_ = datasets::labelResults(*writer_, labelled, job_);
    } else if (values > kMaxReturnedValues) {
        throw Error(Status::LimitExceeded,
                    fmt::format("The result has {} values to print, and the limit is a million", values),
                    Remedy::WriteToFile);
    }
}

Delivery::~Delivery() = default;

std::vector<protocol::ResultArray> Delivery::deliver(std::span<const HostTensor> tensors,
                                                     std::span<const MissingMark> marks) {
    if (!ranks::isFirst()) return {};
    const ranks::Alone alone;
    for (std::size_t index = 0; index < tensors.size(); ++index) {
        protocol::ResultArray& result = results_.at(index);
        requireSameExtents(result.extents, tensors[index].extents(), "A result");
        result.dtype = tensors[index].dtype();
        const MissingMark mark = marks.empty() ? std::nullopt : marks[index];
        if (writer_) datasets::write(tensors[index].view(), *writer_, result.name, {.missing = mark}, job_);
        else result = toResultArray(result.name, tensors[index].view(), output_.abridge);
        result.missingMark = mark;
    }
    return writer_ ? commit() : std::move(results_);
}

hdf5::DatasetWriter& Delivery::open(std::size_t result) {
    const protocol::ResultArray& planned = results_.at(result);
    return writer_->createDataset(planned.name, {planned.dtype, planned.extents});
}

std::vector<protocol::ResultArray> Delivery::commit() {
    writer_->commit();
    for (protocol::ResultArray& result : results_) result.writtenTo = writer_->sourceOf(result.name);
    return std::move(results_);
}

} // namespace h5prism::service

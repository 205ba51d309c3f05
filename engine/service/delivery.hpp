#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/datasets/convert/labels.hpp"
#include "engine/protocol/computed.hpp"

#include <memory>
#include <span>

namespace h5prism::hdf5 {
class DatasetWriter;
class Writer;
} // namespace h5prism::hdf5

namespace h5prism::service {

/// Writes a job's results to the request's destination or, if it has none, puts them into the reply.
///
///     Delivery delivery(request.output, {{"", DType::Float64, extents}}, call.job());
///     ... compute ...
///     reply.results = delivery.deliver(tensors);
class Delivery {
public:
    /// Construct it before the work starts, because it refuses a bad destination, or a result too large for a
    /// reply, and keeps other jobs from the destination. Only the names, types and extents of `planned` are
    /// used. `labels` is empty, or has one for each result; their dimension scales are written to the
    /// destination here.
    Delivery(protocol::Output output, std::vector<protocol::ResultArray> planned, const Job& job,
             const std::vector<datasets::Labels>& labels = {});
    ~Delivery();

    /// Takes one row-major tensor for each planned result. Its type may differ from the plan's.
    /// `marks` is empty, or has one for each tensor.
    [[nodiscard]] std::vector<protocol::ResultArray> deliver(std::span<const HostTensor> tensors,
                                                             std::span<const MissingMark> marks = {});

    /// With a destination, a result larger than memory can go box by box instead: open each planned
    /// result, fill it, then commit.
    [[nodiscard]] hdf5::DatasetWriter& open(std::size_t result);
    [[nodiscard]] std::vector<protocol::ResultArray> commit();

    /// Appends the notes that writing gave rise to, such as a scale that had to be left out.
    void addNotes(std::vector<std::string>& notes) const {
        notes.insert(notes.end(), notes_.begin(), notes_.end());
    }

private:
    protocol::Output output_;
    std::vector<protocol::ResultArray> results_;
    Job job_;
    std::vector<std::string> notes_;
    std::unique_ptr<hdf5::Writer> writer_;
};

/// Copies a host tensor into a reply. With `abridge`, a large one keeps only the edges that NumPy would
/// print.
[[nodiscard]] protocol::ResultArray toResultArray(std::string name, const ConstTensor& tensor, bool abridge);

} // namespace h5prism::service

#pragma once

// Converts a dataset of any size, tile by tile on all cores and within the job's budget. The source
// is `hdf5::locate` of a name, or of a dataset that the caller opened with libhdf5.

#include "engine/core/job.hpp"
#include "engine/core/records/convert_options.hpp"
#include "engine/core/records/loss_report.hpp"
#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {
class Writer;
}

namespace h5prism::datasets {

struct Converted {
    DType dtype = DType::Float64;
    Extents extents;
    /// Its indices are the source's, after slicing and before permuting.
    LossReport loss;
    Extents sourceExtents;
    std::uint64_t sourceBytes = 0;
    std::uint64_t storedBytes = 0;
    Device device;
    std::vector<std::string> notes;
};

/// The result gets the source's axes. If it fails, also for a value that does not fit, the destination stays
/// as it was.
Converted convert(const hdf5::Located& source, const ConvertOptions& options, const Destination& destination,
                  const Job& job = {});
/// As one of several datasets that are committed together; labelResults gives them axes. `keepCommand` keeps
/// the source's record of the command that made it, if it has one, in place of the writer's.
Converted convert(const hdf5::Located& source, const ConvertOptions& options, hdf5::Writer& writer,
                  const std::string& name, const Job& job = {}, bool keepCommand = false);

/// What converting would lose. It writes nothing, and a value that does not fit is only counted.
[[nodiscard]] LossReport previewLoss(const hdf5::Located& source, const ConvertOptions& options,
                                     const Job& job = {});

} // namespace h5prism::datasets

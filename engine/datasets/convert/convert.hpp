#pragma once

// Converts a dataset or an array of any size, tile by tile on all cores and within the job's budget.

#include "engine/core/job.hpp"
#include "engine/core/records/convert_options.hpp"
#include "engine/core/records/loss_report.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// How values change type on their way from or to a dataset.
struct ConversionRules {
    /// Clamps what does not fit (NaN to 0). Otherwise that is a ValueOutOfRange.
    bool saturate = false;
    std::optional<ComplexPart> part{};

    /// Throws ConversionFailed if the types need a part and there is none.
    void requirePart(const std::string& name, DType source, DType target) const;
    /// Throws ValueOutOfRange, with the count and the first index, if these rules forbid the loss.
    void requireAllowed(const LossReport& loss, const std::string& name, const Extents& extents,
                        DType target) const;
};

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
    /// The largest error, over the largest magnitude among the source's finite values.
    double relativeError = 0;
};

/// The result gets the source's axes and attributes, and missing values stay missing. If it fails, also for a
/// value that does not fit, the destination stays as it was.
Converted convert(const Source& source, const ConvertOptions& options, const Destination& destination,
                  const Job& job = {});
/// Takes what hdf5::locate returns, as for a dataset that the caller opened with libhdf5.
Converted convert(const hdf5::DatasetHandle& source, const ConvertOptions& options,
                  const Destination& destination, const Job& job = {});
/// An array of a dataset's values converts as that dataset does. An expression keeps its axes and its
/// unit, and has no other attributes.
Converted convert(const stream::Array& source, const ConvertOptions& options, const Destination& destination,
                  const Job& job = {});
/// The same, where the source or the destination is given as "file.h5::/path".
template <class From = Source, class To = Destination>
    requires StringLike<From> || StringLike<To>
Converted convert(const From& source, const ConvertOptions& options, const To& destination,
                  const Job& job = {}) {
    return convert(parsedIfText<Source>(source), options, parsedIfText<Destination>(destination), job);
}

/// What converting would lose. It writes nothing, and a value that does not fit is only counted.
[[nodiscard]] LossReport previewLoss(const hdf5::DatasetHandle& source, const ConvertOptions& options,
                                     const Job& job = {});
[[nodiscard]] LossReport previewLoss(const stream::Array& source, const ConvertOptions& options,
                                     const Job& job = {});

} // namespace h5prism::datasets

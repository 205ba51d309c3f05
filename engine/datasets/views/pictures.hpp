#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/picture.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/views/cut_values.hpp"

#include <functional>
#include <vector>

namespace h5prism::datasets {

/// This is more cells than any screen has pixels.
inline constexpr std::uint64_t kMaxPictureCells = 1 << 26;

struct PictureOptions {
    /// Keeps the reduced values, so that a zoom or a look at one value reduces nothing again.
    bool remember = true;
    /// If set, gets the pictures so far a few times a second while a long job runs.
    std::function<void(const Pictures&)> onPartial{};
};

/// Takes pictures of cuts of any size. Cuts that reduce the same values along different axes need only one
/// pass. What cannot be read is listed as holes. Throws LimitExceeded past kMaxPictureCells.
[[nodiscard]] Pictures takePictures(const std::vector<PictureQuery>& queries,
                                    const PictureOptions& options = {}, const Job& job = {});

/// The values of cuts, which are reduced in shared passes and held wherever they fit.
[[nodiscard]] std::vector<CutValues> valuesOfCuts(const std::vector<Cut>& cuts, const Job& job = {});

/// The points of one cut against those of another. Throws TensorMismatch if their shapes differ.
[[nodiscard]] Scatter scatter(const ScatterAxis& x, const ScatterAxis& y, const Job& job = {});

/// Compares what takePictures shows for these cuts with the sums of a plain loop over what libhdf5 reads. The
/// cuts must select the same values, and each must reduce them by one operation.
[[nodiscard]] Verdict verify(const std::vector<Cut>& cuts, const Job& job = {});

/// The statistics of what a view shows. Positions count along the cut's axes, from the start of its
/// selection.
[[nodiscard]] Summarized statistics(const Cut& cut, const Job& job = {}, const Binning& binning = {});

} // namespace h5prism::datasets

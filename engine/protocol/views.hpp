#pragma once

#include "engine/core/records/picture.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// Images, curves and live sums. Reductions of the same values share one pass. Partial replies come while it
/// runs.
struct PicturesRequest {
    static constexpr std::string_view kName = "pictures";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Pictures;

    std::vector<PictureQuery> queries;
    /// Keeps the reduced values for later requests. It is off while a region is dragged.
    bool remember = true;

    bool operator==(const PicturesRequest&) const = default;
};

/// One cut against another of the same shape: a constellation, or a field against a field.
struct ScatterRequest {
    static constexpr std::string_view kName = "scatter";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = Scatter;

    ScatterAxis x;
    ScatterAxis y;

    bool operator==(const ScatterRequest&) const = default;
};

/// Checks the reductions of these cuts against a plain loop. The cuts differ only in their reduced axes.
struct VerifyRequest {
    static constexpr std::string_view kName = "verify";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Verdict;

    std::vector<Cut> cuts;

    bool operator==(const VerifyRequest&) const = default;
};

/// Exports the values that a view draws, all of them and with every digit.
struct ExportDrawingRequest {
    static constexpr std::string_view kName = "export drawing";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = ExportedDrawing;

    Drawing drawing;
    /// Ends in .csv, .npy or .h5. Several arrays make "stem_name.csv" or "stem_name.npy" each, or datasets in
    /// one HDF5 file, which keeps its other objects. If it is empty, the reply holds tab-separated text.
    std::string file{};
    /// Allows replacing files, or HDF5 objects, that are there.
    bool replace = false;
};

} // namespace h5prism::protocol

#pragma once

// Which datasets of a group take a new type, and what their attributes then become.

#include "engine/datasets/convert/conversion_plan.hpp"
#include "engine/hdf5/copy/copy_object.hpp"

#include <unordered_set>

namespace h5prism::datasets {

struct Retyping {
    ConversionPlan plan;
    /// With the source's chunks, and not yet settled.
    hdf5::DatasetLayout layout;
    std::map<std::string, hdf5::NewAttribute> attributes;
};

class Retyper {
public:
    /// Searches the group for axes and virtual datasets if the options change a type. The options must
    /// outlive it.
    Retyper(const hdf5::Object& top, const ConvertOptions& options, hdf5::FileFormat format, const Job& job);

    /// `source` is raw. Empty if it keeps its type.
    [[nodiscard]] std::optional<Retyping> plan(const hdf5::Located& source);
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    void noteAxesNamedBy(const hdf5::Object& object, const hdf5::Object& group);
    void noteSourcesOf(const hdf5::Object& dataset);
    [[nodiscard]] bool isOfAskedKind(const TypeNode& type) const;
    [[nodiscard]] bool isAxis(const hdf5::Object& dataset) const;

    const ConvertOptions& options_;
    hdf5::FileFormat format_;
    bool isFromMatlab_;
    /// The addresses of the datasets that others name as their coordinates.
    std::unordered_set<std::uint64_t> namedAxes_;
    /// The addresses of the datasets from which virtual ones take their values.
    std::unordered_set<std::uint64_t> virtualSources_;
    bool metAskedKind_ = false;
    std::vector<std::string> keptAxes_;
    std::vector<std::string> keptSources_;
    std::vector<std::string> keptForMeaning_;
    std::vector<std::string> markedAnew_;
};

} // namespace h5prism::datasets

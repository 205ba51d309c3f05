#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/datasets/convert/labels.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

namespace h5prism::datasets {

/// The coordinates along an axis: a dataset of numbers or texts, an expression, or the middles of bins.
class AxisValues {
public:
    /// Each constructor reads all the values, and so throws now what writing them would. The job must outlive
    /// the object.
    AxisValues(const Source& scale, const Job& job) : AxisValues(scale, {}, job) {}
    /// A scale that is computed has the axis's unit.
    AxisValues(const Source& scale, const AxisLabels& axis, const Job& job);
    AxisValues(const Bins& bins, const AxisLabels& axis, const Job& job);

    /// Differs for other values, and for the same ones from another source.
    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] bool isText() const { return scale_ && scale_->type->isText(); }
    /// Whether both have the same values in the same unit, whatever their types.
    [[nodiscard]] bool equals(const AxisValues& other) const;
    /// Writes the values with the scale's own attributes.
    void write(hdf5::Writer& writer, const std::string& name) const;

private:
    [[nodiscard]] HostTensor numbers(const Box& box) const;
    [[nodiscard]] std::vector<std::string> texts() const;

    const Job& job_;
    std::string key_;
    std::optional<hdf5::Located> scale_;
    /// The scale's numbers, or the starts and the ends of the bins.
    std::vector<stream::Array> arrays_;
    Extents extents_;
    std::string units_;
    std::string calendar_;
};

/// Writes CF's bounds: a start and an end for each bin.
void writeBounds(const Bins& bins, hdf5::Writer& writer, const std::string& name, const Job& job);

} // namespace h5prism::datasets

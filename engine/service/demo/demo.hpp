#pragma once

// The parts of the demo file. Each is computed, and the same every time.

#include "engine/hdf5/write/writer.hpp"

#include <string>
#include <vector>

namespace h5prism::service::demo {

/// /volume and its axes: a sculpture whose three shadows are an H, a 5 and a prism.
void writeVolume(hdf5::Writer& writer, const Job& job);
/// /slot: a received 5G slot in cuPHY's layout, with its reference and parameters.
void writeSlot(hdf5::Writer& writer);
/// /tensors: operands, each with a contraction to try.
void writeTensors(hdf5::Writer& writer);

template <class T>
void writeArray(hdf5::Writer& writer, const std::string& name, const Extents& extents,
                const std::vector<T>& values, const std::string& description,
                const hdf5::ComplexSpelling& spelling = {}) {
    writer.createDataset(name, {.dtype = kDTypeOf<T>, .extents = extents, .complex = spelling})
        .write(Coordinates(extents.size()),
               {TensorDescriptor::rowMajor(kDTypeOf<T>, extents), values.data()});
    writer.setAttribute(name, "description", description);
}

} // namespace h5prism::service::demo

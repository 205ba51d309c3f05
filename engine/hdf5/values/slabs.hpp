#pragma once

#include "engine/hdf5/values/values.hpp"

#include <functional>

namespace h5prism::hdf5 {

/// Reads a whole raw dataset through libhdf5, a little at a time, and passes over what was never written.
/// `box` is of the dataset's own axes, and its whole elements lie packed from `values.first` on.
void forEachWrittenSlab(const Located& dataset,
                        const std::function<void(const Box& box, const Values& values)>& visit);

} // namespace h5prism::hdf5

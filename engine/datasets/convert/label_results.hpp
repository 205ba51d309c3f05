#pragma once

// Writes a result's axes as dimension scales, which h5py, netCDF and xarray read:
//
//     hdf5::Writer writer(destination, plan, job);
//     labelResults(writer, {{"", extents, labelsOf(array).reduced(axes, op)}}, job);
//     ... compute ...
//     write(tensor, writer, "");
//     writer.commit();

#include "engine/datasets/convert/labels.hpp"
#include "engine/hdf5/packing/packing.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

namespace h5prism::datasets {

struct LabelledResult {
    /// The result's name as the writer takes it.
    std::string name;
    Extents extents;
    Labels labels;
    /// Its values are stored ones, and mean what this packing says. Null if they are the values themselves.
    const hdf5::Packing* packing = nullptr;
};

/// Call it once, before the results are created; each is then given its axes and its unit. Scales go into the
/// result's group. One that is there already is used if it is equal, and otherwise the new one gets another
/// name. Returns notes on that.
///
/// Throws NotAllowed for a place where the file would scale the result, as ODIM's gain does, or give it axes
/// that it does not have, as a NeXus group does.
std::vector<std::string> labelResults(hdf5::Writer& writer, const std::vector<LabelledResult>& results,
                                      const Job& job = {});

/// The packing of the dataset that `name` replaces, if there is one.
[[nodiscard]] std::optional<hdf5::Packing> packingOfReplaced(const hdf5::Writer& writer,
                                                             const std::string& name);
/// Whether something beside the dataset scales its values, and so would scale those of a replacement.
[[nodiscard]] bool isScaledFromOutside(const hdf5::Packing& packing);

} // namespace h5prism::datasets

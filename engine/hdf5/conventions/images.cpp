// HDF5's image specification, and NeXus's `interpretation`.

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"

namespace h5prism::hdf5 {

void readImageHints(const Located& located, Meaning& meaning, const Job& /*job*/) {
    if (!located.fields.empty()) return;
    const Object& dataset = located.dataset;
    const std::string interpretation = textOf(dataset, "interpretation");
    meaning.isImage = textOf(dataset, "CLASS") == "IMAGE" || interpretation.ends_with("image");
    const bool coloured =
        textOf(dataset, "IMAGE_SUBCLASS") == "IMAGE_TRUECOLOR" || interpretation.starts_with("rgb");
    if (!coloured || located.extents.size() < 3) return;
    const std::size_t axis =
        textOf(dataset, "INTERLACE_MODE") == "INTERLACE_PLANE" ? 0 : located.extents.size() - 1;
    const std::uint64_t channels = located.selection[axis].count;
    if (channels == 3 || channels == 4) meaning.colourAxis = axis;
}

} // namespace h5prism::hdf5

#include "engine/hdf5/objects/slices.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

namespace h5prism::hdf5 {

Selection parseSlices(const Source& source, std::string_view rest, const Extents& extents) {
    Selection selection = selectAll(extents);
    try {
        while (!rest.empty()) {
            const std::size_t end = rest.find(']');
            if (!rest.starts_with('[') || end == std::string_view::npos) {
                throw Error(
                    Status::InvalidArgument,
                    fmt::format("'{}' is not a slice; fields come first, then one such as [0, 2:5]", rest));
            }
            selection = compose(selection, parseSlice(rest.substr(1, end - 1), selectedExtents(selection)));
            rest.remove_prefix(end + 1);
        }
    } catch (const Error& error) {
        throw Error(error.status(), source.text() + ": " + error.what());
    }
    return selection;
}

} // namespace h5prism::hdf5

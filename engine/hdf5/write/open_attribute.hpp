#pragma once

// Only for the .cpp files of engine/hdf5, inside the gate.

#include "engine/hdf5/library/read_buffer.hpp"
#include "engine/hdf5/values/types.hpp"

namespace h5prism::hdf5 {

/// An attribute of an object that has only an id, as those of a file that is being written do.
struct OpenAttribute {
    Handle attribute;
    std::shared_ptr<const Handle> type;
    std::shared_ptr<const TypeNode> tree;
    Handle space;

    OpenAttribute(hid_t object, const std::string& name)
        : attribute(own(H5Aopen(object, name.c_str(), H5P_DEFAULT))),
          type(std::make_shared<Handle>(own(H5Aget_type(attribute.get())))),
          tree(std::make_shared<TypeNode>(describeType(type->get()))),
          space(own(H5Aget_space(attribute.get()))) {}

    [[nodiscard]] std::uint64_t size() const { return check(H5Sget_simple_extent_npoints(space.get())); }
    /// The elements as they are stored.
    [[nodiscard]] std::unique_ptr<ReadBuffer> read() const {
        auto buffer = std::make_unique<ReadBuffer>(tree, type, Extents{size()});
        if (size() != 0 && H5Aread(attribute.get(), type->get(), buffer->bytes.data()) < 0) {
            buffer->bytes = {};
            fail(Status::ReadFailed, "read an attribute of");
        }
        return buffer;
    }
};

} // namespace h5prism::hdf5

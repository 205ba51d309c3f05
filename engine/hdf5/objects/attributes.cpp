#include "engine/hdf5/objects/attributes.hpp"

#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/library/read_buffer.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

namespace h5prism::hdf5 {

std::vector<std::string> attributeNames(const Object& object) {
    return givingWay([&]() -> std::vector<std::string> {
        const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* names) noexcept -> herr_t {
            try {
                Gate::step();
                static_cast<std::vector<std::string>*>(names)->emplace_back(name);
                return 0;
            } catch (...) {
                return -1;
            }
        };
        const Gate gate = object.enter();
        std::vector<std::string> names;
        // libhdf5 opens the object again, which fails for a dataset that is open with a prefix for its
        // sources. So datasets are named by their paths. Other objects are not, as a deep path is slow to
        // follow.
        const bool byPath = object.kind == ObjectKind::Dataset && !object.file->belongsToCaller();
        check(H5Aiterate_by_name(byPath ? object.file->id() : object.id(), byPath ? object.path.c_str() : ".",
                                 H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names, H5P_DEFAULT),
              Status::Damaged, "list the attributes of");
        return names;
    });
}

std::uint64_t countAttributes(const Object& object) {
    const Gate gate = object.enter();
    H5O_info_t info{};
    check(getObjectInfo(object.id(), ".", info, H5O_INFO_NUM_ATTRS), Status::Damaged,
          "list the attributes of");
    return info.num_attrs;
}

bool hasAttribute(const Object& object, const std::string& name) {
    return givingWay([&]() -> bool {
        const Gate gate = object.enter();
        return check(H5Aexists(object.id(), name.c_str()), Status::Damaged, "list the attributes of") > 0;
    });
}

Attribute readAttribute(const Object& object, const std::string& name) {
    return givingWay([&]() -> Attribute {
        const Gate gate(object.file->path(), object.path, name);
        if (!hasAttribute(object, name)) {
            throw Error(Status::NoSuchName, fmt::format("{} has no attribute '{}'", object.name(), name));
        }
        const std::string action = fmt::format("read the attribute '{}' of", name);
        const Handle attribute =
            own(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT), Status::Damaged, action);
        const auto type =
            std::make_shared<Handle>(own(H5Aget_type(attribute.get()), Status::Damaged, action));
        const auto tree = std::make_shared<TypeNode>(describeType(type->get()));
        const Space space =
            describeSpace(own(H5Aget_space(attribute.get()), Status::DataspaceError, action).get());
        if (elementCount(space.extents) > kMaxValueBytes / tree->size) {
            throw tooLarge(fmt::format("The attribute '{}'", name));
        }
        const auto buffer = std::make_shared<ReadBuffer>(tree, type, space.extents);
        if (buffer->bytes.size() != 0 && H5Aread(attribute.get(), type->get(), buffer->bytes.data()) < 0) {
            buffer->bytes = {};
            fail(Status::ReadFailed, action);
        }
        return {{object, tree.get(), space.extents, packedStrides(space.extents, tree->size),
                 buffer->bytes.data(), buffer},
                space.isNull};
    });
}

std::vector<std::string> textsOf(const Object& object, const std::string& attribute) {
    std::vector<std::string> texts;
    if (!hasAttribute(object, attribute)) return texts;
    const Values values = readAttribute(object, attribute).values;
    if (!values.type->isText()) return texts;
    for (std::uint64_t index = 0; index < values.size(); ++index) {
        texts.emplace_back(stringAt(*values.type, values.at(index)));
    }
    return texts;
}

std::vector<long double> numbersOf(const Object& object, const std::string& attribute) {
    std::vector<long double> numbers;
    if (!hasAttribute(object, attribute)) return numbers;
    const Values values = readAttribute(object, attribute).values;
    if (!values.type->dtype || isComplex(*values.type->dtype)) return numbers;
    for (std::uint64_t index = 0; index < values.size(); ++index) {
        numbers.push_back(realAt(*values.type, values.at(index)));
    }
    return numbers;
}

std::string textOf(const Object& object, const std::string& attribute) {
    std::vector<std::string> texts = textsOf(object, attribute);
    return texts.empty() ? "" : std::move(texts.front());
}

} // namespace h5prism::hdf5

#pragma once

#include "engine/core/source.hpp"

#include <cstdint>
#include <memory>

namespace h5prism::hdf5 {

struct Located;

/// Holds a dataset open, or a field or a slice of one. Cheap to copy, and usable from any thread.
class DatasetHandle {
public:
    explicit DatasetHandle(std::shared_ptr<const Located> located) : located_(std::move(located)) {}

    /// What the engine knows of the dataset. It lives as long as a copy of this handle.
    operator const Located&() const { return *located_; }
    const Located* operator->() const { return located_.get(); }

private:
    std::shared_ptr<const Located> located_;
};

/// Throws WrongObjectKind unless the source lies in a dataset, and NoSuchField or NotCompound for a field.
[[nodiscard]] DatasetHandle locate(const Source& source);
/// A caller's own hid_t, which is held open. `rest` may name fields and a slice: "pos/x[10:20]".
/// Throws InvalidDataset unless it is a dataset.
[[nodiscard]] DatasetHandle locate(std::int64_t dataset, std::string_view rest = "");

} // namespace h5prism::hdf5

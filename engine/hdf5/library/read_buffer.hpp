#pragma once

// What reading datasets and attributes share. Only for the .cpp files of this layer, inside the gate.

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/gate.hpp"
#include "engine/hdf5/library/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace h5prism::hdf5 {

[[nodiscard]] inline Error tooLarge(std::string_view what, std::uint64_t limit = kMaxValueBytes) {
    return {Status::LimitExceeded, fmt::format("{} of {} takes more than the limit of {}", what,
                                               Gate::subject(), formatBytes(limit))};
}

/// What libhdf5 reads into, with the variable-length data that it allocates.
struct ReadBuffer {
    std::shared_ptr<const TypeNode> tree;
    std::shared_ptr<const Handle> type;
    Handle space;
    HostBytes bytes;

    ReadBuffer(std::shared_ptr<const TypeNode> typeTree, std::shared_ptr<const Handle> memoryType,
               const Extents& extents)
        : tree(std::move(typeTree)),
          type(std::move(memoryType)),
          space(own(H5Screate_simple(static_cast<int>(extents.size()), toSizes(extents).data(), nullptr),
                    Status::DataspaceError)),
          bytes(checkedProduct(elementCount(extents), H5Tget_size(type->get()))) {
        // libhdf5 leaves unwritten storage untouched if its fill time is "never".
        std::ranges::fill(bytes.span(), std::byte{});
    }
    ReadBuffer(const ReadBuffer&) = delete;
    ReadBuffer& operator=(const ReadBuffer&) = delete;
    ~ReadBuffer() {
        if (!tree->isIndirect() || bytes.size() == 0) return;
        const Gate gate;
        reclaim(type->get(), space.get(), bytes.data());
    }
};

} // namespace h5prism::hdf5

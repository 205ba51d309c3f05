#pragma once

#include "engine/decode/chunk.hpp"
#include "engine/decode/tasks.hpp"

#include <map>

namespace h5prism::decode {

/// The launches that decode a batch of chunks. The first steps of all chunks run together, then their second
/// ones, and so on, so a batch may mix any filters and sizes.
class LaunchPlan {
public:
    /// `workspace` is aligned to 16 bytes, and has the `workspaceBytes` of every chunk that is added.
    explicit LaunchPlan(std::byte* workspace) : workspace_(workspace) {}

    /// Adds a chunk for which `canDecode` is true. `number` is its index in Launch::rejected.
    void add(const Chunk& chunk, std::uint32_t number);

    [[nodiscard]] std::uint64_t tableBytes() const;
    /// Writes the tables of tasks to `tables`, and returns the launches that read them at `onDevice`.
    [[nodiscard]] std::vector<Launch> write(std::byte* tables, const std::byte* onDevice) const;

private:
    std::byte* workspace_;
    std::uint64_t used_ = 0;
    /// The steps of all chunks, grouped by their position in their chunk's sequence and by their kernel.
    std::map<std::pair<unsigned, Kernel>, std::vector<Step>> steps_;
    std::vector<Copy> backgrounds_;
    std::vector<Copy> copies_;
};

} // namespace h5prism::decode

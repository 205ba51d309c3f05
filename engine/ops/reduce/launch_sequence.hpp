#pragma once

#include "engine/core/records/device_properties.hpp"
#include "engine/ops/reduce/folding.hpp"

#include <functional>

namespace h5prism::ops {

/// The launches of a reduction on a GPU, in order, and the workspace between them.
class LaunchSequence {
public:
    /// Memory that is known only when the sequence runs.
    struct Place {
        enum class Kind : std::uint8_t { Input, Output, Workspace };
        Kind kind = Kind::Input;
        std::uint64_t at = 0; ///< Which output, or how far into the workspace.
    };
    struct Run {
        const Reduction::Addresses& operands;
        Workspace workspace;
        device::Stream& stream;

        [[nodiscard]] void* operator[](Place place) const;
    };

    explicit LaunchSequence(const DeviceProperties& gpu) : gpu_(&gpu) {}

    [[nodiscard]] const DeviceProperties& gpu() const { return *gpu_; }
    [[nodiscard]] Place reserve(std::uint64_t bytes);
    void add(double movedBytes, std::function<void(const Run&)> launch);
    /// Folds of any shape, by one launch for each reduced loop. With `onlyIf`, they are left out unless
    /// that flag is set.
    void addFold(FoldRule rule, Loops loops, Place values, Place states, bool asIntegers,
                 std::optional<Place> onlyIf = {});

    [[nodiscard]] Algorithm<Reduction::Addresses> algorithm(std::string name) &&;

private:
    const DeviceProperties* gpu_;
    std::uint64_t workspaceBytes_ = 0;
    double seconds_ = 0;
    std::vector<std::function<void(const Run&)>> launches_;
};

/// A target of a Folding, and where its states go.
struct PlacedTarget {
    Folding::Target target;
    LaunchSequence::Place states;
};

/// Adds launches for the targets that one pass of the volume kernel can serve together, if two or three
/// can, and removes them from the list.
bool addVolumeSums(LaunchSequence& launches, const TensorDescriptor& input,
                   std::vector<PlacedTarget>& targets);

} // namespace h5prism::ops

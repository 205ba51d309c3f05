#include "engine/ops/convert/layout.hpp"

#include "engine/core/loops.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace h5prism::ops::conversion {
namespace {

WideType chooseWide(const Recipe& recipe) {
    const bool absOrNothing = !recipe.takesPart || recipe.part == ComplexPart::Abs;
    if (isWideInteger(recipe.from) && absOrNothing) return WideType::Integer;
    const bool computes =
        recipe.takesPart && (recipe.part == ComplexPart::Abs || recipe.part == ComplexPart::Phase);
    return fitsFloat32(recipe.from) && !computes && byteSize(recipe.to) <= 4 ? WideType::Float
                                                                             : WideType::Double;
}

Recipe makeRecipe(DType from, DType to, const ConversionOptions& options) {
    const ComplexPart part = options.part.value_or(ComplexPart::Real);
    Recipe recipe{.from = partType(from),
                  .to = options.bitsAsBytes ? DType::Bit : partType(to),
                  .fromComplex = isComplex(from),
                  .toComplex = isComplex(to),
                  .takesPart = options.part && (isComplex(from) || part != ComplexPart::Real),
                  .part = part,
                  .overflowToInfinity = options.overflowToInfinity};
    recipe.wide = chooseWide(recipe);
    return recipe;
}

std::size_t elementBytes(DType dtype) { return dtype == DType::Bit ? 0 : byteSize(dtype); }

/// One tensor's side of a growing tile.
struct Side {
    Axes order;
    bool done = false;

    [[nodiscard]] std::uint64_t contiguousLength(const Extents& tile, const Extents& extents) const {
        std::uint64_t length = 1;
        for (const std::size_t axis : order) {
            length *= tile[axis];
            if (tile[axis] < extents[axis]) break;
        }
        return length;
    }

    void grow(Extents& tile, const Extents& extents, std::uint64_t capacity) {
        const auto open =
            std::ranges::find_if(order, [&](std::size_t axis) { return tile[axis] < extents[axis]; });
        done = open == order.end();
        if (done) return;
        std::uint64_t& side = tile[*open];
        const std::uint64_t room = capacity / (elementCount(tile) / side);
        // Taking a short axis whole avoids a nearly empty tile at its end.
        if (extents[*open] <= std::min(room, 3 * side)) side = extents[*open];
        else if (2 * side <= room) side *= 2;
        else done = true;
    }
};

} // namespace

bool Layout::transposes() const { return fastestFirst(source).front() != fastestFirst(target).front(); }

bool Layout::changesPrecisionOnly() const {
    return !recipe.rearranges() && ((recipe.from == DType::Float32 && recipe.to == DType::Float64) ||
                                    (recipe.from == DType::Float64 && recipe.to == DType::Float32));
}

Layout makeLayout(const Conversion& conversion) {
    const TensorDescriptor& source = conversion.source();
    const TensorDescriptor& target = conversion.target();
    Layout layout{.sourceBytes = elementBytes(source.dtype()),
                  .targetBytes = elementBytes(target.dtype()),
                  .recipe = makeRecipe(source.dtype(), target.dtype(), conversion.options())};
    layout.copies =
        source.dtype() == target.dtype() && layout.recipe.to != DType::Bit && !layout.recipe.takesPart;
    std::vector<Loop> loops(source.size() > 1 ? source.rank() : 0);
    for (std::size_t axis = 0; axis < loops.size(); ++axis)
        loops[axis] = {static_cast<std::int64_t>(source.extents()[axis]), source.strides()[axis],
                       target.strides()[axis]};
    for (const Loop& loop : joinLoops(loops)) {
        layout.extents.push_back(loop.extent);
        layout.source.push_back(loop.in);
        layout.target.push_back(loop.out);
    }
    if (layout.extents.empty()) {
        layout.extents = {source.size()};
        layout.source = layout.target = {1};
    }
    return layout;
}

Axes fastestFirst(const Strides& strides) {
    Axes order(strides.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::ranges::stable_sort(
        order, {}, [&](std::size_t axis) { return static_cast<std::uint64_t>(std::abs(strides[axis])) - 1; });
    return order;
}

Extents chooseTile(const Layout& layout, std::uint64_t capacity) {
    Extents tile(layout.extents.size(), 1);
    Side source{fastestFirst(layout.source)};
    Side target{fastestFirst(layout.target)};
    while (!source.done || !target.done) {
        const bool sourceIsShorter =
            source.contiguousLength(tile, layout.extents) < target.contiguousLength(tile, layout.extents);
        Side& side = target.done || (!source.done && sourceIsShorter) ? source : target;
        side.grow(tile, layout.extents, capacity);
    }
    return tile;
}

} // namespace h5prism::ops::conversion

#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"
#include "engine/core/tensor.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/objects/locate.hpp"

#include <memory>
#include <string>
#include <vector>

namespace h5prism::stream {

class Origin;
class StoredArray;
class Unpacking;
struct ValueForm;

/// Numbers as every view and job sees them: those of a dataset, a struct field, a tensor in memory or a
/// reduction, or a slice of any of these. They are in host byte order, and scaled and masked as their file
/// declares unless the source is raw. The axes of an array type follow the dataset's own. An array is
/// immutable, cheap to copy, and usable from any thread.
class Array {
public:
    /// Throws UnsupportedDatatype if the source does not hold numbers.
    [[nodiscard]] static Array open(const Source& source);
    /// Takes "file.h5::/path[slice]".
    template <StringLike Text>
    [[nodiscard]] static Array open(const Text& source) {
        return open(Source::parse(source));
    }
    /// Takes what hdf5::locate returns.
    [[nodiscard]] static Array open(const hdf5::Located& located, bool raw);

    /// A tensor on the host or a GPU, which must stay as it is while the array is in use. Work that is queued
    /// for it must have finished. `missing` is the element that stands for a missing value.
    [[nodiscard]] static Array of(const ConstTensor& tensor, const MissingMark& missing = {});
    /// The same, but the array takes over the memory. Results that are computed from it get the `notes`.
    [[nodiscard]] static Array of(HostTensor tensor, const MissingMark& missing = {},
                                  std::vector<std::string> notes = {});
    /// Row-major values, which the array keeps. Throws TensorMismatch unless they fill the extents exactly.
    template <ElementType T>
    [[nodiscard]] static Array of(std::vector<T> values, Extents extents, const MissingMark& missing = {}) {
        const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
        return ofVector({TensorDescriptor::rowMajor(kDTypeOf<T>, std::move(extents)), kept->data()},
                        kept->size(), kept, missing);
    }
    /// The same with one axis.
    template <ElementType T>
    [[nodiscard]] static Array of(std::vector<T> values) {
        const std::uint64_t count = values.size();
        return of(std::move(values), {count});
    }

    [[nodiscard]] DType dtype() const;
    /// The type of the values themselves. dtype() differs from it where missing values need a wider type or a
    /// NaN.
    [[nodiscard]] DType valueType() const;
    [[nodiscard]] const Extents& extents() const { return extents_; }
    [[nodiscard]] std::uint64_t bytes() const;
    /// For messages: "file.h5::/path[slice]".
    [[nodiscard]] std::string name() const;
    /// What a result should say about these values, such as that they were scaled, and how many are missing
    /// if that is known.
    [[nodiscard]] std::vector<std::string> notes(std::optional<std::uint64_t> missing = {}) const;

    [[nodiscard]] Array sliced(const Selection& selection) const;
    /// Takes what stands between the brackets of a NumPy slice, such as "::2, -1".
    template <StringLike Text>
    [[nodiscard]] Array sliced(const Text& slice) const {
        return sliced(parseSlice(slice, extents_));
    }
    /// A part of each value as float64. For real values, every part but Abs gives the value itself.
    [[nodiscard]] Array withPart(ComplexPart part) const;

    /// Some values may be missing. Sums and statistics leave them out.
    [[nodiscard]] bool marksMissing() const;
    /// The element that stands for a missing value. At first that is a NaN, so integers that may be missing
    /// are read as floats.
    [[nodiscard]] MissingMark missingMark() const;
    /// The same values, but integers stay integers, of a wider type if they have no value to spare as a mark.
    [[nodiscard]] Array withExactIntegers() const;

    /// Boxes that are cheap to read and fit a core's cache, unless one chunk is larger.
    [[nodiscard]] Tiling tiles() const;
    /// The smallest boxes that can be read without decoding anything twice. Join them to get larger tiles.
    [[nodiscard]] Tiling chunks() const;

    // The engine's own jobs reach the rest through these, and through array_internals.hpp.

    explicit Array(const std::shared_ptr<const Origin>& origin);
    Array(std::shared_ptr<const Origin> origin, Selection selection, const ValueForm& form);

    [[nodiscard]] const std::shared_ptr<const Origin>& sharedOrigin() const { return origin_; }
    [[nodiscard]] const Origin& origin() const { return *origin_; }
    /// Null unless the origin is a dataset.
    [[nodiscard]] const StoredArray* stored() const;
    [[nodiscard]] const Unpacking& unpacking() const { return *unpacking_; }
    /// What this array takes of its origin.
    [[nodiscard]] const Selection& selection() const { return selection_; }

private:
    [[nodiscard]] static Array ofVector(const ConstTensor& tensor, std::uint64_t count,
                                        std::shared_ptr<const void> owner, const MissingMark& missing);

    std::shared_ptr<const Origin> origin_;
    std::shared_ptr<const Unpacking> unpacking_;
    Selection selection_;
    Extents extents_;
};

} // namespace h5prism::stream

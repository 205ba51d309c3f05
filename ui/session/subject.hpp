#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"

#include <QString>

#include <memory>
#include <optional>

class QMimeData;

namespace h5prism {
struct ObjectInfo;
namespace protocol {
using Description = ObjectInfo;
}
} // namespace h5prism

namespace h5prism::ui {

/// An object, field, slice or expression, and what the engine said of it. Cheap to copy.
struct Subject {
    Source source;
    std::shared_ptr<const protocol::Description> description;
    /// The name that the user gave it, if it is a named expression.
    QString givenName{};

    /// After the source's own slice. Empty for a scalar and for what is no dataset.
    [[nodiscard]] const Extents& extents() const;
    /// The type that operations see; empty unless the elements are numbers.
    [[nodiscard]] std::optional<DType> dtype() const;
    [[nodiscard]] bool holdsComplex() const;
    /// A dataset or a field.
    [[nodiscard]] bool isArray() const;
    /// One with at least one element.
    [[nodiscard]] bool hasValues() const;
    /// The number of elements, which may be past 64 bits.
    [[nodiscard]] double size() const;
    /// The last part of the path, or a short form of an expression.
    [[nodiscard]] QString name() const;
    /// The axis's name in the file; may be empty.
    [[nodiscard]] QString axisLabel(std::size_t axis) const;
    /// A source for part of this subject, also where it has a slice already.
    [[nodiscard]] Source sliced(const Selection& selection) const;
    /// The same place, rank and kind of element, though perhaps grown, rewritten or now raw.
    [[nodiscard]] bool isSameArray(const Subject& other) const;

    /// The same source, and the very same description of it.
    bool operator==(const Subject&) const = default;
};

[[nodiscard]] Source childOf(Source parent, const std::string& name);
/// Turns coordinates within a selection into coordinates in the whole array.
[[nodiscard]] Coordinates placeIn(const Selection& selection, const Coordinates& at);

/// For dragging a source from a list into a form.
[[nodiscard]] QMimeData* dragDataOf(const Source& source);
[[nodiscard]] std::optional<Source> draggedSource(const QMimeData& data);

} // namespace h5prism::ui

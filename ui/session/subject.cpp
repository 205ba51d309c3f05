#include "ui/session/subject.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/widgets/text.hpp"

#include <QMimeData>

#include <algorithm>
#include <numeric>

namespace h5prism::ui {
namespace {

constexpr const char* kSourceFormat = "application/x-h5prism-source";

} // namespace

const Extents& Subject::extents() const { return description->extents; }

std::optional<DType> Subject::dtype() const { return description->dtype; }

bool Subject::holdsComplex() const { return dtype() && isComplex(*dtype()); }

bool Subject::isArray() const {
    return description->kind == ObjectKind::Dataset || description->kind == ObjectKind::Field;
}

bool Subject::hasValues() const { return isArray() && std::ranges::count(extents(), 0) == 0; }

double Subject::size() const {
    return std::accumulate(extents().begin(), extents().end(), 1.0, std::multiplies<double>());
}

QString Subject::name() const { return givenName.isEmpty() ? briefName(description->source) : givenName; }

QString Subject::axisLabel(std::size_t axis) const {
    return axis < description->meaning.axes.size() ? oneLine(description->meaning.axes[axis].label)
                                                   : QString();
}

Source Subject::sliced(const Selection& selection) const {
    Source part = source;
    part.path = description->source.path;
    return part.sliced(formatSlice(compose(description->selection, selection), description->fullExtents));
}

bool Subject::isSameArray(const Subject& other) const {
    return other.description && source.file == other.source.file && source.path == other.source.path &&
           extents().size() == other.extents().size() && description->type == other.description->type &&
           holdsComplex() == other.holdsComplex();
}

Source childOf(Source parent, const std::string& name) {
    if (!parent.path.ends_with('/')) parent.path += '/';
    parent.path += name;
    return parent;
}

Coordinates placeIn(const Selection& selection, const Coordinates& at) {
    Coordinates whole;
    auto next = at.begin();
    for (const Range& range : selection) whole.push_back(range.dropped ? range.start : range.at(*next++));
    return whole;
}

QMimeData* dragDataOf(const Source& source) {
    auto* data = new QMimeData;
    data->setData(kSourceFormat, QByteArray::fromStdString(source.file + '\0' + source.path));
    data->setText(toText(source.text()));
    return data;
}

std::optional<Source> draggedSource(const QMimeData& data) {
    const QList<QByteArray> parts = data.data(kSourceFormat).split('\0');
    if (parts.size() != 2) return {};
    return Source{parts[0].toStdString(), parts[1].toStdString()};
}

} // namespace h5prism::ui

#include "ui/views/probe.hpp"

#include "engine/protocol/views.hpp"
#include "ui/views/canvas/raster.hpp"
#include "ui/widgets/text.hpp"

#include <cmath>

namespace h5prism::ui {
namespace {

using OnReading = std::function<void(const Reading&)>;

bool contains(const Box& box, const Coordinates& at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
        if (at[axis] - box.origin[axis] >= box.extents[axis]) return false;
    }
    return true;
}

std::size_t nearestCell(const Picture& picture, ComplexPart part, long double shown) {
    const long double origin = std::isfinite(shown) ? shown : 0;
    const std::vector<double> highs = valuesOf(picture, part, origin);
    const std::vector<double> lows = picture.isExact() ? highs : lowsOf(picture, origin);
    const std::vector<std::uint8_t> marks = marksOf(picture, highs);
    std::size_t nearest = 0;
    double least = HUGE_VAL;
    for (std::size_t cell = 0; cell < highs.size(); ++cell) {
        if ((marks[cell] & markOf(static_cast<double>(shown))) == 0) continue;
        if (!std::isfinite(shown)) return cell;
        const double distance = std::min(std::abs(highs[cell]), std::abs(lows[cell]));
        if (distance < least) nearest = cell;
        least = std::min(least, distance);
    }
    return nearest;
}

void lookCloser(Feed& feed, Reading reading, const Picture* picture, const Box& box,
                std::optional<long double> shown, const OnReading& onReading) {
    const Axes axes = reading.cut.axes();
    for (std::size_t own = 0; own < axes.size(); ++own) reading.spot[axes[own]] = box.origin[own];
    if (picture != nullptr && picture->isExact()) {
        for (const Hole& hole : picture->holes) {
            if (contains(hole.box, box.origin)) reading.problem = oneLine(hole.reason);
        }
        std::size_t index = 0;
        for (std::size_t own = 0; own < axes.size(); ++own)
            index = index * picture->box.extents[own] + box.origin[own] - picture->box.origin[own];
        QStringList values;
        for (std::size_t i = 0; i < elementCount(box.extents); ++i)
            values << elementText(*picture, index + i);
        if (reading.problem.isEmpty()) reading.value = values.join(", ");
        reading.channels = elementCount(box.extents);
        reading.missing = picture->isMissing(index);
        if (isComplex(picture->dtype) && !reading.missing) {
            widen(picture->dtype, &picture->values[index * byteSize(picture->dtype)], reading.cut.part,
                  {&reading.part.emplace(), 1});
        }
        return onReading(reading);
    }
    const PictureQuery query{reading.cut, box, Extents(axes.size(), axes.size() == 1 ? 2048 : 64), true};
    feed.ask(protocol::PicturesRequest{{query}, false}, {}, [=, &feed](const Pictures& reply, bool finished) {
        const Picture& closer = reply.pictures.at(0);
        if (!finished) return;
        const Box next =
            shown ? closer.cellBox(unravel(nearestCell(closer, reading.cut.part, *shown), closer.cells()))
                  : box;
        lookCloser(feed, reading, &closer, next, shown, onReading);
    });
}

} // namespace

void probe(Feed& feed, const Lead& lead, const OnReading& onReading) {
    feed.drop();
    lookCloser(feed,
               {.name = lead.exhibit->name,
                .cut = lead.exhibit->cut,
                .spot = {},
                .value = {},
                .remark = lead.remark},
               lead.picture, lead.box, lead.shown ? std::optional(lead.origin + *lead.shown) : std::nullopt,
               onReading);
}

} // namespace h5prism::ui

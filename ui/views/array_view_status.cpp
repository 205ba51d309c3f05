// What an ArrayView says in its status line: the value under the pointer, notes, and what was copied.

#include "engine/protocol/browse.hpp"
#include "engine/protocol/views.hpp"
#include "ui/views/array_view.hpp"
#include "ui/views/readout.hpp"
#include "ui/views/status_line.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QClipboard>

#include <algorithm>
#include <numeric>

namespace h5prism::ui {
namespace {

constexpr std::uint64_t kMostValuesCopied = 1'000'000;

} // namespace

void ArrayView::echo(const Spot& spot) {
    if (std::exchange(echo_, spot) != spot) showReadout();
}

void ArrayView::showReadout() {
    const auto pointed =
        std::ranges::find_if(canvases_, [](Canvas* canvas) { return canvas->pointer().has_value(); });
    const bool onData = pointed != canvases_.end();
    const Canvas* canvas = onData ? *pointed : markedOn_;
    // The pointer of a linked pane can be shown only on a canvas for whose axes it gives an index each.
    const auto echoing = std::ranges::find_if(canvases_, [this](Canvas* each) {
        const Spot own = each->spotAt({});
        return each->isVisibleTo(this) && !own.empty() &&
               std::ranges::all_of(own, [this](const auto& at) { return echo_.contains(at.first); });
    });
    const bool echoes = !onData && echoing != canvases_.end();
    if (echoes) canvas = *echoing;
    std::optional<Lead> lead;
    if (canvas != nullptr)
        lead = onData ? canvas->leadAt(*canvas->pointer()) : canvas->leadTo(echoes ? echo_ : state().mark);
    // A picture that is still being filled in has no values to read yet.
    if (lead && std::ranges::any_of(feeds_, &Feed::isBusy)) lead->picture = nullptr;
    if (lead && active_)
        return probe(hoverFeed_, *lead,
                     [this, canvas](const Reading& reading) { showReading(reading, *canvas); });
    hoverFeed_.drop();
    for (Canvas* each : canvases_) each->setCrosshair(onData ? canvas->spotAt(*canvas->pointer()) : echo_);
    const QString description = onData ? canvas->describe(*canvas->pointer()) : QString();
    if (description.isEmpty()) status_->setLeft(hint_, Tone::Muted);
    else status_->setLeft(description);
}

void ArrayView::showReading(const Reading& reading, const Canvas& canvas) {
    for (Canvas* each : canvases_) each->setCrosshair(canvas.pointer() ? reading.spot : echo_);
    if (canvas.pointer()) onPointed(reading.spot);
    const QString text =
        readoutText(subject(), session().axisOrder(), reading, canvas, state().colours.scale);
    status_->setLeft(text, reading.problem.isEmpty() ? Tone::Normal : Tone::Warning);
    if (&canvas == markedOn_) setAccessibleValue(*markedOn_, text);
}

void ArrayView::remark(const std::vector<Order>& orders, const Pictures& reply, const QString& plain) {
    for (const Order& each : orders) {
        for (const Picture& picture : each.exhibit.pictures) {
            if (!picture.holes.empty()) return remarkOnHole(picture.holes[0]);
        }
    }
    remarkOnNotes(reply.notes, plain);
}

void ArrayView::remarkOnHole(const Hole& hole) {
    session().reportUnreadable(hole.status, hole.reason);
    status_->setRight(oneLine(hole.reason), Tone::Warning);
}

void ArrayView::remarkOnNotes(const std::vector<std::string>& notes, const QString& plain) {
    QStringList parts;
    if (!plain.isEmpty()) parts << plain;
    for (const std::string& note : notes) parts << oneLine(note);
    status_->setRight(parts.join(" · "));
}

void ArrayView::copy() {
    const Drawing drawing = drawingOf(shown());
    double count = 0;
    for (const NamedCut& each : drawing.cuts) {
        const Extents extents = each.cut.bounds().extents;
        count += std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies<double>());
    }
    copying_ = {};
    if (count > kMostValuesCopied) {
        View::copy();
        return status_->setLeft("Copied the picture. Export takes this many values.");
    }
    copying_ = engine().send(protocol::ExportDrawingRequest{drawing},
                             [this, count](const Outcome<ExportedDrawing>& outcome) {
                                 if (!outcome)
                                     return status_->setLeft(oneLine(outcome.failure.message), Tone::Warning);
                                 QApplication::clipboard()->setText(toText(outcome.reply->text));
                                 status_->setLeft("Copied " + countText(static_cast<std::uint64_t>(count)) +
                                                  (count == 1 ? " value" : " values"));
                             });
}

} // namespace h5prism::ui

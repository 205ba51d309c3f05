#include "engine/core/stopwatch.hpp"
#include "tests/bench/window/trial.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/status_line.hpp"
#include "ui/views/volume/scene_canvas.hpp"

#include <QApplication>
#include <QElapsedTimer>
#include <QMouseEvent>
#include <QTest>
#include <fmt/format.h>

#include <cmath>

namespace h5prism::bench {
namespace {

template <class Widget>
Widget& named(const ui::View& view, const QString& name) {
    return dynamic_cast<Widget&>(*view.findChild<QWidget*>(name));
}

ui::View& open(Trial& trial, const std::string& what, const Source& source, ui::ViewId id) {
    trial.window().viewArea().prefer(id);
    trial.time(what, [&] { trial.window().open({source}); });
    ui::View* view = trial.window().viewArea().current();
    if (view == nullptr || view->failure().status != Status::Ok)
        qFatal("The window did not show %s", source.text().c_str());
    return *view;
}

void mouse(QWidget& widget, QEvent::Type type, QPointF at) {
    QMouseEvent event(type, at, at, type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, Qt::LeftButton,
                      {});
    QApplication::sendEvent(&widget, &event);
}

/// Forty steps cross at least one border between chunks, or read that much that is new.
void stepThroughSlices(Trial& trial, const std::string& name, const Source& source) {
    ui::View& view = open(trial, name + ": first slice", source, ui::ViewId::Image);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        view.dimensions().setRole(axis, ui::Role::Index);
        trial.settle();
        QWidget& slider = named<QWidget>(view, QString("slider %1").arg(axis));
        for (int step = 0; step < 40; ++step)
            trial.time(fmt::format("{}: next slice along axis {}", name, axis),
                       [&] { QTest::keyClick(&slider, Qt::Key_Right); });
        if (view.state().dimensions[axis].index != 40) qFatal("The slider did not move");
    }
}

const Scenario kStack("stack", [](Trial& trial) {
    stepThroughSlices(trial, "stack", {trial.file("stack.h5"), "/stack"});
});
const Scenario kVolume("volume", [](Trial& trial) {
    stepThroughSlices(trial, "volume", {trial.file("volume.h5"), "/volume"});
});
const Scenario kFlatField("flat-field", [](Trial& trial) {
    stepThroughSlices(trial, "flat-fielded stack",
                      {trial.file("stack.h5"), "=let x = {/stack}; let dark = mean(x[:8], axis=0) / 4; "
                                               "-log((x - dark) / (2 * mean(x[8:16], axis=0) - dark))"});
});

const Scenario kSignal("signal", [](Trial& trial) {
    ui::View& view = open(trial, "first plot of 200 million samples", {trial.file("signal.h5"), "/signal"},
                          ui::ViewId::Plot);
    auto& plot = named<ui::Canvas>(view, "Curves");
    while (plot.visible(ui::Canvas::X).span() > 100) {
        const QPointF at = plot.pixelOf({{0, 123'456'789}});
        QWheelEvent event(at, at, {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
        trial.time("zoom in on them", [&] { QApplication::sendEvent(&plot, &event); });
    }
    if (plot.visible(ui::Canvas::Y).high < 500) qFatal("The plot lost the glitch");
    trial.recordMemory("plot and zoom: peak memory, caches included");
});

/// Over the volume that H5PRISM_BENCH_VOLUME names as file.h5::/path, or else over volume.h5.
const Scenario kRegion("region", [](Trial& trial) {
    const std::string given = qEnvironmentVariable("H5PRISM_BENCH_VOLUME").toStdString();
    const Source source = given.empty() ? Source{trial.file("volume.h5"), "/volume"} : Source::parse(given);
    ui::View& view = open(trial, "three sums of a volume", source, ui::ViewId::Sums);
    auto& top = named<ui::Canvas>(view, "Projection 0");
    const QRectF area = top.area();
    const auto at = [&](double share) {
        return area.topLeft() + QPointF(area.width(), area.height()) * share;
    };
    const auto device = [&] {
        return named<ui::StatusLine>(view, "Status").right().section(" · ", 2, 2).toStdString();
    };

    mouse(top, QEvent::MouseButtonPress, at(0.01));
    for (int step = 2; step < 50; ++step)
        trial.time("drag a region from nothing to all: a frame",
                   [&] { mouse(top, QEvent::MouseMove, at(step / 50.0)); });

    // A hand does not wait for frames, so the engine sums one while the window paints another.
    int frames = 0;
    QString totals;
    QElapsedTimer clock;
    for (clock.start(); clock.elapsed() < 1500; QTest::qWait(4)) {
        mouse(top, QEvent::MouseMove, at(0.7 + 0.25 * std::sin(static_cast<double>(clock.elapsed()) / 100)));
        const QString shown = named<ui::StatusLine>(view, "Totals").left();
        frames += std::exchange(totals, shown) != shown && shown.contains("agree") ? 1 : 0;
    }
    fmt::print("drag without a pause over half the volume, on {}: a frame\t{}\n", device(),
               static_cast<double>(clock.elapsed()) / 1000 / (frames - 1));
});

/// One whole turn of a volume in each rendering. A frame lasts from the move until it is painted.
void turn(Trial& trial, const std::string& what, const Source& source) {
    trial.window().resize(1280, 800);
    ui::View& view = open(trial, "first sharp picture of " + what, source, ui::ViewId::Volume);
    auto& scene = named<ui::SceneCanvas>(view, "3-D view");
    for (const auto& [rendering, name] :
         {std::pair(Rendering::Shaded, "Shaded"), std::pair(Rendering::Sum, "Sum"),
          std::pair(Rendering::Max, "Max")}) {
        view.change([chosen = rendering](ui::ViewState& state) { state.volume.rendering = chosen; });
        trial.settle();
        QPointF at = scene.area().center();
        mouse(scene, QEvent::MouseButtonPress, at);
        for (int step = 1; step <= 60; ++step) {
            const ui::Orbit before = scene.shown()->orbit;
            const Stopwatch stopwatch;
            mouse(scene, QEvent::MouseMove, at += QPointF(12, 0));
            while (scene.shown()->orbit == before) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
            scene.repaint();
            fmt::print("turn {}, {}: a {} frame\t{}\n", what, name,
                       scene.shown()->isDraft ? "coarse" : "sharp", stopwatch.seconds());
            if (step % 15 != 0) continue;
            trial.settle();
            if (scene.shown()->isDraft) qFatal("The picture did not sharpen");
            fmt::print("turn {}, {}: from the last move until sharp\t{}\n", what, name, stopwatch.seconds());
        }
        mouse(scene, QEvent::MouseButtonRelease, at);
    }
}

const Scenario kTurn("turn",
                     [](Trial& trial) { turn(trial, "the demo", {trial.file("demo.h5"), "/volume"}); });
const Scenario kTurnLarge("turn-large", [](Trial& trial) {
    turn(trial, "a cube of 1024", {trial.file("cube.h5"), "/cube"});
});

} // namespace
} // namespace h5prism::bench

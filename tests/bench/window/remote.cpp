#include "tests/bench/window/trial.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/views/view.hpp"

namespace h5prism::bench {
namespace {

/// bench.py starts the host that this name leads to.
const Scenario kSsh("ssh", [](Trial& trial) {
    constexpr std::uint64_t kSteps = 20;
    trial.window().viewArea().prefer(ui::ViewId::Image);
    trial.time("connect, and first slice",
               [&] { trial.window().open({{"ssh://far" + trial.file("frames.h5"), "/frames"}}); });
    ui::View* view = trial.window().viewArea().current();
    if (view == nullptr) qFatal("The window did not show the frames");
    for (std::uint64_t step = 0; step < kSteps; ++step)
        trial.time("next slice", [&] { view->dimensions().step(1); });
    if (view->failure().status != Status::Ok || view->state().dimensions[0].index != kSteps)
        qFatal("The window did not step through the frames");
});

} // namespace
} // namespace h5prism::bench

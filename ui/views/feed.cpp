#include "ui/views/feed.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr qint64 kPatienceMilliseconds = 300;

} // namespace

Feed::Feed(EngineClient& engine, Listener listener) : engine_(engine), listener_(std::move(listener)) {
    patience_.setSingleShot(true);
    QObject::connect(&patience_, &QTimer::timeout, &patience_, [this] { sendNext(); });
}

void Feed::drop() {
    asked_.clear();
    next_.reset();
    patience_.stop();
    ticket_ = {};
}

void Feed::submit(std::string identity, Wish wish) {
    if (identity == asked_) return;
    asked_ = std::move(identity);
    next_ = std::move(wish);
    if (!isBusy()) sendNext();
    else if (running_.remembered && running_.cuts == next_->work.cuts) patience_.stop();
    else patience_.start(static_cast<int>(std::max<qint64>(kPatienceMilliseconds - age_.elapsed(), 0)));
}

void Feed::sendNext() {
    patience_.stop();
    std::optional<Wish> wish = std::exchange(next_, {});
    if (!wish) return;
    running_ = std::move(wish->work);
    age_.start();
    ticket_ = wish->send();
}

} // namespace h5prism::ui

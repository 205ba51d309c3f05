#include "ui/panels/activity_charts.hpp"

#include "ui/client/url_secrets.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/live_chart.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Two readings that are closer give a rate that is mostly noise.
constexpr double kLeastSecondsForRate = 0.1;

QString throughputText(double rate) { return rate > 0 ? rateText(rate, 1) : "0 B/s"; }
QString loadText(double share) { return QString("%1 %").arg(qRound(100 * share)); }
QString memoryText(double bytes) { return bytesText(static_cast<std::uint64_t>(bytes)); }

} // namespace

QString deviceTitle(Device device) { return toText(device.name()).toUpper().replace(':', ' '); }

ActivityCharts::ActivityCharts(const Session& session)
    : session_(session),
      layout_(column(this, 0, 6)),
      throughput_(new LiveChart("Throughput", throughputText)),
      load_(new LiveChart("Load", loadText)) {
    throughput_->setToolTip("The bytes of input that views and jobs get through");
    load_->setToolTip("The engine's share of its cores, and the time in which any program keeps a GPU busy");
    // A rate takes two readings. Until then the charts have their axes and no curves.
    throughput_->add(0, {});
    load_->add(0, {}, 1);
    layout_->addWidget(throughput_);
    layout_->addWidget(load_);
}

void ActivityCharts::add(const protocol::Activity& now) {
    for (const protocol::DeviceUse& use : now.devices) addMemory(now.seconds, use);
    if (last_ && now.seconds - last_->seconds < kLeastSecondsForRate) return;
    if (last_) addRates(*last_, now);
    last_ = now;
}

void ActivityCharts::clear() {
    last_.reset();
    throughput_->clear();
    load_->clear();
    for (const auto& card : cards_) card.second.chart->clear();
}

void ActivityCharts::addRates(const protocol::Activity& before, const protocol::Activity& now) {
    const double seconds = now.seconds - before.seconds;
    throughput_->add(now.seconds, {{"Input", (now.inputBytes - before.inputBytes) / seconds}});
    std::vector<std::pair<QString, double>> loads{
        {"CPU", std::min((now.secondsPerCore - before.secondsPerCore) / seconds, 1.0)}};
    for (const protocol::DeviceUse& use : now.devices) {
        if (use.load) loads.emplace_back(deviceTitle(use.device), *use.load);
    }
    load_->add(now.seconds, loads, 1);
}

void ActivityCharts::addMemory(double seconds, const protocol::DeviceUse& use) {
    MemoryCard& card = cards_[use.device.ordinal];
    if (card.chart == nullptr) {
        const QString name = use.device.isGpu() ? deviceTitle(use.device) : "Host";
        card = {new LiveChart(name + " memory", memoryText), new Facts};
        card.chart->setToolTip("What all programs use, and what the engine keeps for the next view or job");
        card.holdings->setObjectName("Resident on " + name);
        layout_->addWidget(card.chart);
        layout_->addWidget(card.holdings);
    }
    card.chart->add(
        seconds,
        {{"Used", static_cast<double>(use.usedMemory)}, {"Resident", static_cast<double>(use.residentBytes)}},
        static_cast<double>(use.totalMemory));

    QStringList listed;
    std::uint64_t rest = use.residentBytes;
    for (const Holding& holding : use.largest) {
        if (holding.file.empty()) continue;
        listed << bytesText(holding.bytes)
               << oneLine(distinctName(publicName(holding.file), session_.files()));
        rest -= holding.bytes;
    }
    if (rest > 0) listed << bytesText(rest) << "Other files and idle buffers";
    if (std::exchange(card.listed, listed) == listed) return;
    card.holdings->clear();
    for (qsizetype i = 0; i < listed.size(); i += 2) card.holdings->add(listed[i], listed[i + 1]);
}

} // namespace h5prism::ui

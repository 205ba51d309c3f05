#include "engine/protocol/devices.hpp"
#include "ui/panels/activity_charts.hpp"
#include "ui/panels/panels.hpp"
#include "ui/session/hosts.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QTimer>

namespace h5prism::ui {
namespace {

constexpr int kSampleMilliseconds = 500;

void listProperties(Facts& facts, const protocol::DeviceEntry& entry) {
    const DeviceProperties& device = entry.properties;
    const auto addSize = [&](const char* name, std::uint64_t bytes) {
        if (bytes > 0) facts.add(name, bytesText(bytes));
    };
    const bool gpu = device.device.isGpu();
    if (!entry.problem.empty()) facts.add("Cannot be used", toText(entry.problem), Tone::Error);
    if (gpu)
        facts.add("Compute capability",
                  QString("%1.%2").arg(device.capabilityMajor).arg(device.capabilityMinor));
    facts.add(gpu ? "Multiprocessors" : "Threads", countText(device.multiprocessors));
    addSize("Memory", device.totalMemory);
    addSize("Free", entry.freeMemory.value_or(0));
    addSize("Constant memory", device.constantMemory);
    addSize("Shared, a block", device.sharedMemoryPerBlock);
    if (gpu) facts.add("Registers, a block", countText(device.registersPerBlock));
    addSize("L2 cache", device.l2Cache);
    if (!device.driverVersion.empty()) facts.add("Driver", toText(device.driverVersion));
    if (!device.runtimeVersion.empty()) facts.add("Runtime", toText(device.runtimeVersion));
}

void listBandwidth(Facts& facts, const Bandwidth& measured) {
    for (const auto& [name, rate] : {std::pair{"Copy in memory", measured.withinDevice},
                                     {"Pinned to GPU", measured.pinnedToDevice},
                                     {"GPU to pinned", measured.deviceToPinned},
                                     {"Host to GPU", measured.hostToDevice},
                                     {"GPU to host", measured.deviceToHost}}) {
        if (rate > 0) facts.add(name, rateText(rate, 1), Tone::Good);
    }
}

class DevicesPanel : public QWidget {
public:
    explicit DevicesPanel(Session& session)
        : session_(session),
          choice_(new QComboBox),
          charts_(new ActivityCharts(session)),
          cards_(new QWidget) {
        setObjectName("Devices");
        setName(*choice_, "Compute on");
        choice_->setMinimumWidth(1);
        connect(choice_, &QComboBox::activated, this, [this] {
            Settings settings = session_.engine().settings();
            settings.device = parseDeviceChoice(choice_->currentData().toString().toStdString());
            session_.engine().setSettings(settings);
        });
        const auto askAgain = [this] {
            if (isVisible()) ask();
        };
        connect(&session.engine(), &EngineClient::restarted, this, askAgain);
        connect(&session.engine(), &EngineClient::hostChosen, this, askAgain);
        connect(&session.hosts(), &Hosts::retried, this, askAgain);
        connect(&sampler_, &QTimer::timeout, this, [this] {
            if (!sample_.pending()) takeSample({});
        });
        QPushButton* release =
            pushButton("Free resident data", [this] { takeSample({.freesResident = true}); });
        release->setToolTip("Frees what is kept on every device. It is read again when it is needed");
        QPushButton* reset = pushButton("Reset the engine", [this] { session_.engine().restart(); });
        reset->setToolTip("Frees its memory on every device, and stops running jobs");
        QBoxLayout* top = row();
        top->addWidget(caption("Compute on"));
        top->addWidget(choice_, 1);
        QBoxLayout* layout = column(this, 12, 10);
        layout->addWidget(host_);
        layout->addLayout(top);
        layout->addWidget(charts_);
        layout->addWidget(release, 0, Qt::AlignLeft);
        layout->addWidget(cards_);
        layout->addWidget(divider());
        layout->addWidget(reset, 0, Qt::AlignLeft);
        layout->addStretch();
    }

protected:
    // Listing starts the GPU's driver, so it waits until someone looks.
    void showEvent(QShowEvent* /*event*/) override { ask(); }
    void hideEvent(QHideEvent* /*event*/) override { sampler_.stop(); }

private:
    void takeSample(const protocol::ActivityRequest& request) {
        sample_ = session_.engine().send(request, [this](const Outcome<protocol::Activity>& outcome) {
            if (outcome) charts_->add(*outcome.reply);
        });
    }

    void ask() {
        const QString host = "On " + oneLine(session_.engine().host());
        // Another machine's devices must not stand under this name while the answer is on its way.
        if (host != host_->text()) list({});
        host_->setText(host);
        host_->setVisible(!session_.engine().host().empty());
        charts_->clear();
        takeSample({});
        sampler_.start(kSampleMilliseconds);
        ticket_ = session_.engine().send(
            protocol::DevicesRequest{}, [this](const Outcome<protocol::DeviceList>& outcome) {
                list(outcome.reply.value_or(protocol::DeviceList{.whyNoGpu = outcome.failure.message}));
            });
    }

    void list(const protocol::DeviceList& found) {
        auto* cards = new QWidget;
        QBoxLayout* stack = column(cards, 0, 8);
        choice_->clear();
        choice_->addItem("Automatic", "auto");
        for (const protocol::DeviceEntry& entry : found.devices) {
            const Device device = entry.properties.device;
            const QString name = toText(device.name());
            const QString title = deviceTitle(device);
            if (entry.problem.empty()) choice_->addItem(title, name);
            auto* facts = new Facts;
            auto* speeds = new Facts;
            facts->setObjectName(name);
            speeds->setObjectName("bandwidth " + name);
            listProperties(*facts, entry);
            stack->addWidget(divider());
            stack->addWidget(heading(title + " · " + toText(entry.properties.name)));
            stack->addWidget(facts);
            stack->addWidget(speeds);
            stack->addWidget(pushButton("Measure bandwidth", [=, this] { measure(device, speeds); }), 0,
                             Qt::AlignLeft);
        }
        if (!found.whyNoGpu.empty()) {
            stack->addWidget(divider());
            stack->addWidget(heading("No GPU"));
            stack->addWidget(new Label(toText(found.whyNoGpu), Tone::Muted));
        }
        const DeviceChoice chosen = session_.engine().settings().device;
        choice_->setCurrentIndex(chosen ? choice_->findData(toText(chosen->name())) : 0);
        delete layout()->replaceWidget(cards_, cards);
        delete std::exchange(cards_, cards);
    }

    void measure(Device device, Facts* speeds) {
        session_.jobs().start("Bandwidth of " + toText(device.name()), {}, protocol::BandwidthRequest{device},
                              speeds, [speeds](const Outcome<Bandwidth>& outcome) {
                                  speeds->clear();
                                  if (outcome) listBandwidth(*speeds, *outcome.reply);
                                  else speeds->add("Failed", toText(outcome.failure.message), Tone::Error);
                              });
    }

    Session& session_;
    Label* host_ = new Label;
    QComboBox* choice_;
    ActivityCharts* charts_;
    QWidget* cards_;
    Ticket ticket_;
    Ticket sample_;
    QTimer sampler_;
};

} // namespace

QWidget* makeDevicesPanel(Session& session) { return new DevicesPanel(session); }

} // namespace h5prism::ui

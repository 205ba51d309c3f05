#pragma once

#include "engine/protocol/devices.hpp"

#include <QWidget>

#include <map>

class QBoxLayout;

namespace h5prism::ui {

class Facts;
class LiveChart;
class Session;

/// What the engine is doing: its throughput, the load and memory of each device, and what is resident there.
class ActivityCharts : public QWidget {
public:
    /// `session` names the files.
    explicit ActivityCharts(const Session& session);

    void add(const protocol::Activity& now);
    /// Starts afresh, as after a pause or with a new engine.
    void clear();

private:
    struct MemoryCard {
        LiveChart* chart = nullptr;
        Facts* holdings = nullptr;
        QStringList listed{};
    };

    void addRates(const protocol::Activity& before, const protocol::Activity& now);
    void addMemory(double seconds, const protocol::DeviceUse& use);

    const Session& session_;
    QBoxLayout* layout_;
    LiveChart* throughput_;
    LiveChart* load_;
    std::map<int, MemoryCard> cards_; ///< By the device's number.
    std::optional<protocol::Activity> last_;
};

/// "CPU" or "GPU 0".
[[nodiscard]] QString deviceTitle(Device device);

} // namespace h5prism::ui

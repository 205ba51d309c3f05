#pragma once

class QWidget;

namespace h5prism::ui {

class Hosts;

enum class HostBarsPlace { Window, Dialog };

/// A strip for each host that is connecting, asks something, is lost or has failed. It is empty while all is
/// well. In a dialog it shows only the host that `Hosts::inDialog` names.
[[nodiscard]] QWidget* makeHostBars(Hosts& hosts, HostBarsPlace place);

} // namespace h5prism::ui

#pragma once

// The panels beside and below the views. Each follows the session by itself.

#include "ui/forms/operations.hpp"

class QWidget;

namespace h5prism::ui {

class Session;

enum class Panel { Inspector, Statistics, Operations, Devices, Jobs, Log };

[[nodiscard]] QWidget* makeInspector(Session& session);
[[nodiscard]] QWidget* makeStatisticsPanel(Session& session);
[[nodiscard]] QWidget* makeDevicesPanel(Session& session);
/// Holds the views, and under them the differences that a comparison has found.
[[nodiscard]] QWidget* makeDifferencesPanel(Session& session, QWidget* views);
[[nodiscard]] QWidget* makeJobsPanel(Session& session);
[[nodiscard]] QWidget* makeLogPanel(Session& session);

} // namespace h5prism::ui

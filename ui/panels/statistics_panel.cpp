#include "ui/panels/panels.hpp"

#include <QWidget>

namespace h5prism::ui {

QWidget* makeStatisticsPanel(Session& /*session*/) { return new QWidget; }

} // namespace h5prism::ui

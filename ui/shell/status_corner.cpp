#include "ui/shell/status_corner.hpp"

#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/session/session.hpp"
#include "ui/shell/panes.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QTimer>
#include <QToolButton>

namespace h5prism::ui {

QWidget* makeStatusCorner(Session& session, const Panes& panes, std::function<void(Panel)> showPanel) {
    auto* line = new QWidget;
    Label* working = caption("Working…");
    QToolButton* problem =
        toolButton(Icon::Warning, "Newest problem", [showPanel] { showPanel(Panel::Log); });
    QToolButton* device =
        toolButton(Icon::Device, "Choose a device", [show = std::move(showPanel)] { show(Panel::Devices); });
    QBoxLayout* layout = row(line);
    layout->setContentsMargins(0, 3, 8, 3);
    layout->addStretch();
    layout->addWidget(working);
    for (QToolButton* button : {problem, device}) {
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        layout->addWidget(button);
    }
    working->hide();
    problem->hide();

    EngineClient& engine = session.engine();
    auto* patience = new QTimer(line); // Most requests end too soon to be worth a flicker.
    patience->setSingleShot(true);
    QObject::connect(patience, &QTimer::timeout, working, &QWidget::show);
    QObject::connect(&engine, &EngineClient::busyChanged, line, [=](bool busy) {
        if (busy) return patience->start(300);
        patience->stop();
        working->hide();
    });

    const auto nameDevice = [device, &engine] {
        const DeviceChoice choice = engine.settings().device;
        const QString where = engine.host().empty() ? "" : " on " + oneLine(engine.host(), 24);
        device->setText(" Device: " + (choice ? toText(choice->name()) : "auto") + where);
    };
    nameDevice();
    QObject::connect(&engine, &EngineClient::settingsChanged, line, nameDevice);
    QObject::connect(&engine, &EngineClient::hostChosen, line, nameDevice);

    QObject::connect(problem, &QToolButton::clicked, problem, &QWidget::hide);
    QObject::connect(&panes, &Panes::reading, problem, &QWidget::hide);
    QObject::connect(&session, &Session::filesChanged, problem, &QWidget::hide);
    QObject::connect(&session.jobs(), &JobList::rowsInserted, problem, &QWidget::hide);
    QObject::connect(&session.log(), &LogModel::modelReset, problem, &QWidget::hide);
    QObject::connect(&session.log(), &LogModel::rowsInserted, line, [=, &session] {
        const LogModel::Line& newest = session.log().lines().back();
        if (newest.level < LogLevel::Warning) return;
        constexpr int kTabs = 260;
        const int room =
            std::clamp(line->parentWidget()->width() - kTabs - device->sizeHint().width(), 80, 900);
        problem->setText(
            ' ' +
            problem->fontMetrics().elidedText(newest.message, Qt::ElideMiddle, room).replace('&', "&&"));
        problem->setToolTip(plainTip(newest.message));
        problem->show();
    });
    return line;
}

} // namespace h5prism::ui

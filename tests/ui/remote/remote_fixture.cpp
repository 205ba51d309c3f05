#include "tests/ui/remote/remote_fixture.hpp"

#include "tests/ui/sample_file.hpp"
#include "ui/forms/form.hpp"
#include "ui/views/table_grid.hpp"

#include <QCheckBox>
#include <QJsonDocument>
#include <QPushButton>
#include <QSettings>

#include <fstream>

namespace h5prism::test {

RemoteTest::RemoteTest() { writeSampleFile(file); }

RemoteTest::~RemoteTest() {
    servers_.closeWriteChannel();
    servers_.waitForFinished();
    for (const auto& [name, value] : variablesBefore_) {
        if (value.isNull()) qunsetenv(name);
        else qputenv(name, value);
    }
}

void RemoteTest::SetUp() {
    if (qEnvironmentVariableIsEmpty("H5PRISM_SERVERS")) GTEST_SKIP() << "H5PRISM_SERVERS is not set";
}

QByteArray RemoteTest::nextLine() {
    waitUntil([this] { return servers_.canReadLine() || servers_.state() == QProcess::NotRunning; },
              "the servers");
    if (!servers_.canReadLine()) throw std::runtime_error("The servers' script has ended");
    return servers_.readLine().trimmed();
}

QJsonObject RemoteTest::startServers(const QString& script, const QStringList& arguments) {
    servers_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    servers_.start(H5PRISM_PYTHON, QStringList{"-B", H5PRISM_SUPPORT "/" + script} + arguments);
    QJsonObject facts = QJsonDocument::fromJson(nextLine()).object();
    const QJsonObject variables = facts.value("environment").toObject();
    for (const QString& name : variables.keys())
        setVariable(name.toUtf8(), variables.value(name).toString().toUtf8());
    return facts;
}

QString RemoteTest::tell(const QByteArray& line) {
    servers_.write(line + '\n');
    return nextLine();
}

void RemoteTest::setVariable(const QByteArray& name, const QByteArray& value) {
    variablesBefore_.try_emplace(name, qgetenv(name));
    qputenv(name, value);
}

void RemoteTest::newWindow() {
    window->close();
    window.reset();
    window = std::make_unique<ui::MainWindow>(
        std::make_unique<QSettings>(QString::fromStdString(settingsFile), QSettings::IniFormat));
    window->resize(1280, 800);
    window->show();
    window->activateWindow();
    waitUntil([this] { return window->isActiveWindow(); }, "the window to take the keys");
}

void RemoteTest::pressWhenShown(const QString& button) {
    const auto wasPressed = [&] {
        for (QPushButton* each : window->findChildren<QPushButton*>()) {
            if (!each->isVisible() || !each->text().startsWith(button)) continue;
            each->click();
            return true;
        }
        return false;
    };
    waitUntil(wasPressed, qPrintable("the button " + button));
}

void RemoteTest::waitForLabel(const std::string& text) {
    waitUntil([&] { return labels().find(text) != std::string::npos; }, text.c_str());
}

std::string RemoteTest::cell(std::uint64_t row, std::uint64_t column) const {
    return find<ui::TableGrid>()->at({row, column})->text;
}

void RemoteTest::sumFirstAxis() {
    ui::Form& form = window->showForm(ui::Operation::Sum);
    settle();
    for (int axis = 0; axis < 3; ++axis) find<QCheckBox>(QString("Axis %1").arg(axis))->setChecked(axis == 0);
    settle();
    window->viewArea().prefer(ui::ViewId::Table);
    click(find("Run", &form));
}

} // namespace h5prism::test

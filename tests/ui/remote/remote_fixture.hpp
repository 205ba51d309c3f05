#pragma once

#include "tests/ui/window_fixture.hpp"

#include <QJsonObject>
#include <QProcess>

#include <map>

namespace h5prism::test {

/// The window, with one of the scripts in tests/support that start real servers on loopback. Its tests are
/// skipped unless H5PRISM_SERVERS is set.
class RemoteTest : public WindowTest {
protected:
    RemoteTest();
    ~RemoteTest() override;
    void SetUp() override;

    /// Runs the script, and takes on the variables that it asks for. Returns what it says of its servers.
    QJsonObject startServers(const QString& script, const QStringList& arguments);
    /// Sends the script a line, and returns its answer.
    QString tell(const QByteArray& line);
    /// Until the test ends. An engine sees it from the next `newWindow` on.
    void setVariable(const QByteArray& name, const QByteArray& value);
    /// Closes the window, and starts another with the same settings and a new engine.
    void newWindow();

    /// Waits until a button of that text is in sight, without waiting for the engine, and presses it.
    void pressWhenShown(const QString& button);
    void waitForLabel(const std::string& text);
    /// Of the table that is shown.
    [[nodiscard]] std::string cell(std::uint64_t row, std::uint64_t column = 0) const;
    /// Sums what is shown over its first axis, and waits for the result.
    void sumFirstAxis();

    /// What writeSampleFile writes, in a folder of its own that the servers can serve.
    TempFolder served;
    std::string file = served / "run.h5";
    std::string settingsFile = folder / "settings.ini";

private:
    QByteArray nextLine();

    QProcess servers_;
    std::map<QByteArray, QByteArray> variablesBefore_;
};

} // namespace h5prism::test

#pragma once

#include "tests/ui/array_views_fixture.hpp"
#include "ui/shell/state_keeper.hpp"

#include <QProcess>
#include <QSettings>

#include <fstream>

namespace h5prism::test {

/// Two files of one stack each, and ways to reach panes, settings and the real program.
class WorkbenchTest : public ArrayViewTest {
protected:
    static inline const Extents kStack{5, 60, 70};

    /// An element of `a` is its indices, two digits each. That of `b` is 100,000 more.
    WorkbenchTest() {
        writeStack(a, 0);
        writeStack(b, 100'000);
    }

    static void writeStack(const std::string& path, std::int32_t offset) {
        writeDataset(createFile(path + ".new"), "/x", kStack,
                     tabulate<std::int32_t>(kStack, [=](const Coordinates& at) {
                         return static_cast<std::int32_t>(10'000 * at[0] + 100 * at[1] + at[2]) + offset;
                     }));
        std::filesystem::rename(path + ".new", path);
    }

    [[nodiscard]] ui::Pane& pane(std::size_t number) const { return *window->panes().all().at(number); }
    [[nodiscard]] const ui::ViewState& stateIn(std::size_t number) const {
        if (const ui::View* shown = pane(number).current()) return shown->state();
        throw std::runtime_error("No view is shown, but:\n" + labels(&pane(number)));
    }
    [[nodiscard]] ui::Canvas& canvasIn(std::size_t number, const QString& name = "Picture") const {
        return *find<ui::Canvas>(name, &pane(number));
    }
    [[nodiscard]] std::string statusIn(std::size_t number) const {
        return find<ui::StatusLine>("Status", &pane(number))->left().toStdString();
    }

    /// Leaves `a` in the first pane and `b` in the second, which is active.
    void openBoth(const QString& viewName = "Image") {
        open(a, "/x", viewName);
        trigger("Split");
        open(b, "/x", viewName);
    }

    [[nodiscard]] std::unique_ptr<ui::MainWindow> windowWithSettings() const {
        auto made = std::make_unique<ui::MainWindow>(std::make_unique<QSettings>(
            QString::fromStdString(folder / "settings.ini"), QSettings::IniFormat));
        made->resize(1280, 800);
        made->show();
        made->activateWindow();
        return made;
    }

    /// Closes the window, and starts the next as the program does when it is given no source.
    void restart() {
        window->close();
        window.reset();
        window = windowWithSettings();
        window->reopen();
        settle();
    }

    /// The exit status of the real program, which has no display.
    int launch(const std::vector<std::string>& arguments) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
        QStringList words;
        for (const std::string& each : arguments) words << QString::fromStdString(each);
        QProcess process;
        process.setProcessEnvironment(environment);
        process.start(QApplication::applicationDirPath() + "/h5prism", words);
        process.waitForFinished(120'000);
        errors = process.readAllStandardError().toStdString();
        return process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
    }

    std::string a = folder / "a.h5";
    std::string b = folder / "b.h5";
    std::string errors;
};

} // namespace h5prism::test

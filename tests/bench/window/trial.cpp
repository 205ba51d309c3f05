// bench_window lists the scenarios; bench_window SCENARIO FOLDER runs one, and prints
// "name<tab>unit<tab>value" for each measurement.

#include "tests/bench/window/trial.hpp"

#include <QApplication>
#include <QDir>
#include <QElapsedTimer>
#include <QSettings>
#include <fmt/format.h>

#include <fstream>

namespace h5prism::bench {
namespace {

std::map<std::string, void (*)(Trial&)>& scenarios() {
    static std::map<std::string, void (*)(Trial&)> all;
    return all;
}

double longestEvent = 0;

double secondsOf(const std::function<void()>& work) {
    QElapsedTimer clock;
    clock.start();
    work();
    return static_cast<double>(clock.nsecsElapsed()) / 1e9;
}

class TimedApplication : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override {
        if (receiver->thread() != thread()) return QApplication::notify(receiver, event);
        bool handled = false;
        const double seconds = secondsOf([&] { handled = QApplication::notify(receiver, event); });
        longestEvent = std::max(longestEvent, seconds);
        return handled;
    }
};

double statusNumber(const QString& process, const std::string& key) {
    std::ifstream status("/proc/" + process.toStdString() + "/status");
    double number = 0;
    for (std::string word; status >> word && !(word == key && status >> number);) {
    }
    return number;
}

double peakKibibytes(const QString& process) {
    double total = statusNumber(process, "VmHWM:");
    for (const QString& other : QDir("/proc").entryList({"[0-9]*"})) {
        if (statusNumber(other, "PPid:") == process.toDouble()) total += peakKibibytes(other);
    }
    return total;
}

} // namespace

Scenario::Scenario(const char* name, void (*run)(Trial&)) { scenarios()[name] = run; }

Trial::Trial(std::string folder) : folder_(std::move(folder)) {
    window_.show();
    settle();
    longestEvent = 0;
}

void Trial::settle() { window_.settle(); }

void Trial::time(const std::string& name, const std::function<void()>& act) {
    fmt::print("{}\tms\t{}\n", name, 1000 * secondsOf([&] {
                                         act();
                                         settle();
                                     }));
}

void Trial::recordMemory(const std::string& name) {
    fmt::print("{}\tMB\t{}\n", name,
               peakKibibytes(QString::number(QApplication::applicationPid())) * 1024 / 1e6);
}

} // namespace h5prism::bench

int main(int argc, char** argv) {
    using namespace h5prism::bench;
    if (argc != 3 || !scenarios().contains(argv[1])) {
        for (const auto& scenario : scenarios()) fmt::print("{}\n", scenario.first);
        return argc == 1 ? 0 : 2;
    }
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
    const TimedApplication application(argc, argv);
    Trial trial(argv[2]);
    scenarios()[argv[1]](trial);
    fmt::print("{}: longest the window's thread is busy\tms\t{}\n", argv[1], 1000 * longestEvent);
}

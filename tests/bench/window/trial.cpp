// bench_window SCENARIO ARGUMENT... prints "name<tab>value" for each measurement, in seconds or bytes.

#include "tests/bench/window/trial.hpp"

#include "engine/core/stopwatch.hpp"
#include "tests/bench/window/process_status.hpp"

#include <QApplication>
#include <QDir>
#include <QSettings>
#include <fmt/format.h>

namespace h5prism::bench {
namespace {

std::map<std::string, void (*)(Trial&)>& scenarios() {
    static std::map<std::string, void (*)(Trial&)> all;
    return all;
}

double longestEvent = 0;

double secondsOf(const std::function<void()>& work) {
    const Stopwatch stopwatch;
    work();
    return stopwatch.seconds();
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

double peakOfFamily(const std::string& process) {
    double total = peakBytes(process);
    for (const QString& other : QDir("/proc").entryList({"[0-9]*"})) {
        if (statusNumber(other.toStdString(), "PPid:") == std::stod(process))
            total += peakOfFamily(other.toStdString());
    }
    return total;
}

} // namespace

Scenario::Scenario(const char* name, void (*run)(Trial&)) { scenarios()[name] = run; }

Trial::Trial(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {
    window_.show();
    settle();
    longestEvent = 0;
}

void Trial::settle() { window_.settle(); }

void Trial::time(const std::string& name, const std::function<void()>& act) {
    fmt::print("{}\t{}\n", name, secondsOf([&] {
                   act();
                   settle();
               }));
}

void Trial::recordMemory(const std::string& name) {
    fmt::print("{}\t{}\n", name, peakOfFamily(std::to_string(QApplication::applicationPid())));
}

} // namespace h5prism::bench

int main(int argc, char** argv) {
    using namespace h5prism::bench;
    if (argc < 3 || !scenarios().contains(argv[1])) return 2;
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
    const TimedApplication application(argc, argv);
    Trial trial({argv + 2, argv + argc});
    scenarios()[argv[1]](trial);
    fmt::print("{}: longest the window's thread is busy\t{}\n", argv[1], longestEvent);
}

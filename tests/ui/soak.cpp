#include "tests/ui/soak.hpp"

#include "engine/core/expression_text.hpp"
#include "tests/ui/sample_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/tree/tree_model.hpp"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QMessageBox>
#include <QTest>
#include <QTreeView>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFiles{"a.h5", "b.h5", "c.h5"};
constexpr std::array kPaths{"/",        "/cube",         "/cube[::-1, 1:]", "/g",      "/g/g2",
                            "/events",  "/events/pos/x", "/pointer",        "/packed", "/loop/g",
                            "/nowhere", "/null",         "/plane",          "/many"};
constexpr std::array kActions{"Back",
                              "Forward",
                              "Up",
                              "Reload",
                              "Table",
                              "Struct",
                              "Plot",
                              "Image",
                              "Sums",
                              "Zoom in",
                              "Zoom out",
                              "Zoom to fit",
                              "Raw values",
                              "MATLAB/cuPHY axis order",
                              "Next slice",
                              "Copy",
                              "Inspector",
                              "Statistics",
                              "Sum",
                              "Convert",
                              "Contract",
                              "Compare",
                              "Run",
                              "Cancel all jobs",
                              "Log",
                              "Close file",
                              "Split",
                              "Close pane",
                              "Next pane",
                              "Compare side by side",
                              "Link the slice",
                              "Link the zoom",
                              "Link the cursor",
                              "Link the colour range",
                              "Volume",
                              "Spectrum",
                              "Spectrogram",
                              "Join these",
                              "Allow editing",
                              "Undo",
                              "Redo"};
constexpr std::array kKeys{Qt::Key_Down, Qt::Key_Up, Qt::Key_Left, Qt::Key_Right, Qt::Key_End, Qt::Key_Home};
/// These are expressions over two arrays, a and b. Some of them fail on purpose.
constexpr std::array kExpressions{"a - b",       "log(a + 1)",  "std(a, axis=0)",
                                  "stack(a, b)", "abs(fft(a))", "a +"};
constexpr std::array kFilters{"", "id > 7", "pos.x < 0", "id >"};

struct Usage {
    std::int64_t kibibytes = 0;
    std::int64_t descriptors = 0;
};

std::int64_t statusNumber(const fs::path& process, const std::string& key) {
    std::ifstream status(process / "status");
    std::int64_t number = 0;
    for (std::string word; status >> word && !(word == key && status >> number);) {
    }
    return number;
}

/// Adds the usage of a process and of all its descendants.
void addUsage(const fs::path& process, Usage& usage) {
    usage.kibibytes += statusNumber(process, "RssAnon:");
    usage.descriptors += std::distance(fs::directory_iterator(process / "fd"), {});
    const std::int64_t id = statusNumber(process, "Pid:");
    for (const fs::path& other : fs::directory_iterator("/proc")) {
        if (statusNumber(other, "PPid:") == id) addUsage(other, usage);
    }
}

class RandomUser {
public:
    RandomUser(ui::MainWindow& window, fs::path folder, std::string address)
        : window_(window), folder_(std::move(folder)), address_(std::move(address)) {
        for (const char* name : kFiles) rewrite(name);
    }

    /// Takes this many actions, and then closes every file and result, so that the usage is always measured
    /// in the same state.
    Usage afterActions(int count) {
        for (int done = 0; done < count; ++done) {
            actAtRandom();
            agreeToDiscard();
            if (random_() % 3 != 0) settleWindow(window_); // Otherwise the next action overtakes this one.
        }
        settleWindow(window_);
        for (const ui::TreeModel& tree = window_.tree(); tree.rowCount({}) > 0; settleWindow(window_)) {
            const QModelIndex top = tree.index(0, 0);
            const Source source =
                tree.sourceOf(top) ? *tree.sourceOf(top) : *tree.sourceOf(tree.index(0, 0, top));
            window_.session().open(source);
            settleWindow(window_);
            triggerAction(window_,
                          source.isExpression() ? "Remove this expression from the tree" : "Close file");
            agreeToDiscard();
        }
        Usage usage;
        addUsage("/proc/self", usage);
        return usage;
    }

private:
    template <class List>
    auto any(const List& list) {
        return *std::next(std::begin(list),
                          static_cast<std::ptrdiff_t>(random_() % static_cast<std::size_t>(std::size(list))));
    }
    template <class Widget>
    Widget* anyInSight(QWidget* within) {
        QList<Widget*> found = within->findChildren<Widget*>();
        found.removeIf([](const Widget* each) {
            return !each->isVisible() || !each->isEnabled() || each->rect().isEmpty();
        });
        return found.isEmpty() ? nullptr : any(found);
    }
    QPoint anyPoint(const QWidget& widget) {
        return {static_cast<int>(random_() % static_cast<unsigned>(widget.width())),
                static_cast<int>(random_() % static_cast<unsigned>(widget.height()))};
    }

    void useTheMouse() {
        QWidget* area = &window_.viewArea();
        QWidget* target = area->childAt(anyPoint(*area));
        if (!target || target->inherits("QComboBox") || target->inherits("QAbstractButton")) return;
        const QPoint from = anyPoint(*target);
        const QPoint to = anyPoint(*target);
        QWheelEvent wheel(from, target->mapToGlobal(from), {}, {0, any(std::array{-240, 240})}, {}, {},
                          Qt::NoScrollPhase, false);
        QMouseEvent move(QEvent::MouseMove, to, target->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
        QApplication::sendEvent(target, &wheel);
        QTest::mousePress(target, Qt::LeftButton, {}, from);
        if (!target->parentWidget()->inherits("QTreeView"))
            QApplication::sendEvent(target, &move); // That would start a drag.
        QTest::mouseRelease(target, Qt::LeftButton, {}, to);
    }

    Source anySource() { return {address_ + '/' + any(kFiles), any(kPaths)}; }

    void enter(const char* field, const std::string& text) {
        for (auto* each : window_.findChildren<QLineEdit*>(field)) {
            if (!each->isVisible()) continue;
            each->setText(QString::fromStdString(text));
            return QTest::keyClick(each, Qt::Key_Return);
        }
    }

    void enterAnExpression() {
        const std::string a = asOperand(anySource());
        const std::string b = asOperand(anySource());
        enter("Path", "=let a = " + a + "; let b = " + b + "; " + any(kExpressions));
    }

    void actAtRandom() {
        switch (random_() % 15) {
        case 0:
        case 1: return window_.session().open(anySource());
        case 2: return QTest::keyClick(window_.findChild<QTreeView*>("Tree"), any(kKeys));
        case 3: return window_.findChild<QLineEdit*>("Search")->setText(any(std::array{"", "", "g", "*e"}));
        case 4:
            if (auto* widget = anyInSight<QWidget>(&window_.viewArea());
                widget && !widget->inherits("QComboBox"))
                QTest::keyClick(widget, any(kKeys));
            return;
        case 5:
            if (auto* box = anyInSight<QComboBox>(&window_.viewArea())) QTest::keyClick(box, any(kKeys));
            return;
        case 6:
        case 7: return useTheMouse();
        case 8:
            if (random_() % 10 == 0) rewrite(any(kFiles));
            return;
        case 9: return enterAnExpression();
        case 10: return enter("Filter rows", any(kFilters));
        default: triggerAction(window_, any(kActions));
        }
    }

    void rewrite(const char* name) {
        const std::string next = folder_ / "next.h5";
        writeSampleFile(next);
        {
            const Id file = H5Fopen(next.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
            writeCounting(file, "/plane", {1 + random_() % 300, 1 + random_() % 300});
            writeCounting(file, "/many", Extents(1 + random_() % 6, 3));
        }
        fs::rename(next, folder_ / name);
    }

    void agreeToDiscard() {
        waitUntil([] { return true; });
        for (const QMessageBox* box : window_.findChildren<QMessageBox*>()) {
            for (QAbstractButton* button : box->buttons()) {
                if (box->buttonRole(button) == QMessageBox::DestructiveRole) button->click();
            }
        }
    }

    ui::MainWindow& window_;
    fs::path folder_;
    std::string address_;
    std::mt19937_64 random_{7};
};

} // namespace

void soak(ui::MainWindow& window, const std::string& folder, const std::string& address) {
    const int actions = std::max(qEnvironmentVariableIntValue("H5PRISM_SOAK"), 300);
    RandomUser user(window, folder, address);
    const Usage half = user.afterActions(actions / 2);
    const Usage whole = user.afterActions(actions / 2);
    std::cout << "Half way and at the end: " << half.kibibytes << " and " << whole.kibibytes << " KiB, "
              << half.descriptors << " and " << whole.descriptors << " descriptors\n";
    EXPECT_LT(whole.descriptors, half.descriptors + 20);
#ifndef __SANITIZE_ADDRESS__ // It holds on to what is freed.
    EXPECT_LT(whole.kibibytes, half.kibibytes + 32 * 1024);
#endif
}

} // namespace h5prism::test

#include "engine/protocol/browse.hpp"
#include "tests/ui/sample_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/tree_model.hpp"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QMenuBar>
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

/// Of a process and all that it started.
void addUsage(const fs::path& process, Usage& usage) {
    usage.kibibytes += statusNumber(process, "RssAnon:");
    usage.descriptors += std::distance(fs::directory_iterator(process / "fd"), {});
    const std::int64_t id = statusNumber(process, "Pid:");
    for (const fs::path& other : fs::directory_iterator("/proc")) {
        if (statusNumber(other, "PPid:") == id) addUsage(other, usage);
    }
}

class Endurance : public WindowTest {
protected:
    template <class List>
    auto any(const List& list) {
        return *std::next(std::begin(list),
                          static_cast<std::ptrdiff_t>(random() % static_cast<std::size_t>(std::size(list))));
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
        return {static_cast<int>(random() % static_cast<unsigned>(widget.width())),
                static_cast<int>(random() % static_cast<unsigned>(widget.height()))};
    }

    void useTheMouse() {
        QWidget* area = &window->viewArea();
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

    void actAtRandom() {
        static const std::array kPaths{"/",        "/cube",         "/cube[::-1, 1:]", "/g",      "/g/g2",
                                       "/events",  "/events/pos/x", "/pointer",        "/packed", "/loop/g",
                                       "/nowhere", "/null",         "/plane",          "/many"};
        static const std::array kActions{"Back",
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
                                         "Link the colour range"};
        static const std::array kKeys{Qt::Key_Down,  Qt::Key_Up,  Qt::Key_Left,
                                      Qt::Key_Right, Qt::Key_End, Qt::Key_Home};
        switch (random() % 12) {
        case 0:
        case 1: return session().open({any(files), any(kPaths)});
        case 2: return QTest::keyClick(window->findChild<QTreeView*>("Tree"), any(kKeys));
        case 3: return window->findChild<QLineEdit*>("Search")->setText(any(std::array{"", "", "g", "*e"}));
        case 4:
            if (auto* widget = anyInSight<QWidget>(&window->viewArea());
                widget && !widget->inherits("QComboBox"))
                QTest::keyClick(widget, any(kKeys));
            return;
        case 5:
            if (auto* box = anyInSight<QComboBox>(&window->viewArea())) QTest::keyClick(box, any(kKeys));
            return;
        case 6:
        case 7: return useTheMouse();
        case 8:
            if (random() % 10 == 0) rewrite(any(files));
            return;
        default: window->menuBar()->findChild<QAction*>(any(kActions))->trigger();
        }
    }

    void rewrite(const std::string& path) {
        const std::string next = folder / "next.h5";
        writeSampleFile(next);
        {
            const Id file = H5Fopen(next.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
            writeCounting(file, "/plane", {1 + random() % 300, 1 + random() % 300});
            writeCounting(file, "/many", Extents(1 + random() % 6, 3));
        }
        fs::rename(next, path);
    }

    void agreeToDiscard() {
        waitUntil([] { return true; });
        for (const QMessageBox* box : window->findChildren<QMessageBox*>()) {
            for (QAbstractButton* button : box->buttons()) {
                if (box->buttonRole(button) == QMessageBox::DestructiveRole) button->click();
            }
        }
    }

    /// Measured in the same state each time: with every file and result closed.
    Usage afterActions(int count) {
        for (int done = 0; done < count; ++done) {
            actAtRandom();
            agreeToDiscard();
            if (random() % 3 != 0) settle(); // Otherwise the next action overtakes this one.
        }
        settle();
        for (const ui::TreeModel& tree = window->tree(); tree.rowCount({}) > 0; settle()) {
            const QModelIndex top = tree.index(0, 0);
            session().open(tree.sourceOf(top) ? *tree.sourceOf(top) : *tree.sourceOf(tree.index(0, 0, top)));
            trigger("Close file");
            agreeToDiscard();
        }
        Usage usage;
        addUsage("/proc/self", usage);
        return usage;
    }

    std::mt19937_64 random{7};
    std::array<std::string, 3> files{folder / "a.h5", folder / "b.h5", folder / "c.h5"};
};

// H5PRISM_SOAK sets the number of actions.
TEST_F(Endurance, RandomActionsLeaveMemoryAndDescriptorsFlat) {
    const int actions = std::max(qEnvironmentVariableIntValue("H5PRISM_SOAK"), 300);
    for (const std::string& file : files) rewrite(file);
    const Usage half = afterActions(actions / 2);
    const Usage whole = afterActions(actions / 2);
    std::cout << "Half way and at the end: " << half.kibibytes << " and " << whole.kibibytes << " KiB, "
              << half.descriptors << " and " << whole.descriptors << " descriptors\n";
    EXPECT_THAT(logText(), testing::Not(testing::HasSubstr("restarted")));
    EXPECT_LT(whole.descriptors, half.descriptors + 20);
#ifndef __SANITIZE_ADDRESS__ // It holds on to what is freed.
    EXPECT_LT(whole.kibibytes, half.kibibytes + 32 * 1024);
#endif
}

TEST_F(Endurance, EveryObjectOfTheCorpusShows) {
    const std::string corpus = qEnvironmentVariable("H5PRISM_CORPUS").toStdString();
    if (corpus.empty()) GTEST_SKIP() << "Set H5PRISM_CORPUS to a folder of real files";
    // Of each file, this many objects, evenly spread.
    const std::size_t sampled = std::max(qEnvironmentVariableIntValue("H5PRISM_CORPUS_OBJECTS"), 2);
    int shown = 0;
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(corpus)) {
        if (!each.is_regular_file() || each.path().parent_path() == corpus) continue;
        Listing all;
        const ui::Ticket walk = session().engine().send(
            protocol::WalkRequest{{each.path()}, true},
            [&](const ui::Outcome<Listing>& outcome) { all = outcome.reply.value_or(all); });
        settle();
        for (std::size_t i = 0; i < all.entries.size(); i += divideUp(all.entries.size(), sampled)) {
            const Entry& entry = all.entries[all.entries.size() - 1 - i];
            if (!entry.problem.empty()) continue;
            open(each.path(), entry.name);
            const protocol::Failure& failure = window->viewArea().failure();
            EXPECT_THAT(failure.status, testing::AnyOf(Status::Ok, Status::MissingFilter)) << failure.message;
            if (!session().subject()) continue;
            for (const AttributeInfo& attribute : session().subject()->description->attributes)
                EXPECT_EQ(attribute.problem, "");
            ++shown;
        }
        trigger("Close file");
    }
    std::cout << shown << " objects were shown\n";
    EXPECT_GT(shown, 0);
}

} // namespace
} // namespace h5prism::test

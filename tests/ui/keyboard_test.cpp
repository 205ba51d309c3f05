#include "tests/ui/workbench_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/table_grid.hpp"

#include <QAbstractButton>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QMenuBar>
#include <QTest>
#include <QTreeView>

#include <cmath>

namespace h5prism::test {
namespace {

class Keyboard : public WorkbenchTest {
protected:
    /// To whichever widget has the focus, as real keys go.
    void hit(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QWidget* focused = QApplication::focusWidget();
        QTest::keyClick(focused != nullptr ? focused : window.get(), key, modifiers);
        settle();
    }
    void command(const QString& words) {
        hit(Qt::Key_K, Qt::ControlModifier);
        QTest::keyClicks(QApplication::focusWidget(), words);
        hit(Qt::Key_Return);
    }
    static QAccessibleInterface& spoken(QWidget* widget) {
        return *QAccessible::queryAccessibleInterface(widget);
    }

    /// Tab comes to every control in sight, and each has a name.
    void expectAllReachedAndNamed() {
        std::set<QWidget*> reached;
        find("Tree")->setFocus();
        for (int i = 0; i < 200 && !reached.contains(find("Tree")); ++i) {
            QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
            reached.insert(QApplication::focusWidget());
        }
        settle();
        for (QWidget* widget : window->findChildren<QWidget*>()) {
            const bool takesKeys =
                (widget->focusPolicy() & Qt::TabFocus) != 0 && widget->focusProxy() == nullptr;
            if (!takesKeys || !widget->isVisible() || !widget->isEnabled()) continue;
            SCOPED_TRACE(widget->metaObject()->className() + (' ' + widget->objectName().toStdString()));
            EXPECT_NE(spoken(widget).text(QAccessible::Name), "");
            // Arrow keys move within a group of buttons.
            const auto* button = qobject_cast<QAbstractButton*>(widget);
            EXPECT_TRUE(reached.contains(widget) || (button != nullptr && button->group() != nullptr));
        }
    }
};

TEST_F(Keyboard, ThePaletteRunsActionsChoicesAndButtons) {
    open(a, "/x", "Table");
    command("image");
    EXPECT_EQ(view().name(), "Image");
    command("slice next");
    command("map grey");
    EXPECT_EQ(colourOf(canvasIn(0), {{1, 59}, {2, 69}}), qRgb(255, 255, 255));
    command("profiles");
    EXPECT_EQ(canvas("Row profile").title(), "Row [1, 30, :]");
    command("theme dark");
    EXPECT_TRUE(ui::colours().dark);
    command("index on axis 0");
    EXPECT_EQ(QApplication::focusWidget(), find("index 0"));

    command("no such thing");
    EXPECT_EQ(find<QTreeView>("Commands")->model()->rowCount(), 0);
    hit(Qt::Key_Escape);
    EXPECT_THROW(std::ignore = find("Commands"), std::runtime_error);
    EXPECT_EQ(QApplication::focusWidget(), find("index 0"));
    hit(Qt::Key_K, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "zoom");
    hit(Qt::Key_Down);
    EXPECT_EQ(find<QTreeView>("Commands")->currentIndex().data().toString(), "Zoom out");
}

TEST_F(Keyboard, ThePaletteListsEveryActionThatApplies) {
    openBoth();
    hit(Qt::Key_K, Qt::ControlModifier);
    const QAbstractItemModel& model = *find<QTreeView>("Commands")->model();
    for (QMenu* menu : window->menuBar()->findChildren<QMenu*>(Qt::FindDirectChildrenOnly)) {
        emit menu->aboutToShow();
        for (const QAction* action : menu->actions()) {
            if (action->isSeparator() || action->menu() != nullptr) continue;
            const auto found = model.match(model.index(0, 0), Qt::DisplayRole, action->text(), 1,
                                           Qt::MatchStartsWith | Qt::MatchCaseSensitive);
            EXPECT_EQ(!found.isEmpty(), action->isEnabled()) << action->text().toStdString();
        }
    }
}

TEST_F(Keyboard, KeysAloneSplitMoveMarkPanAndSetARange) {
    open(a, "/x", "Image");
    hit(Qt::Key_F6);
    EXPECT_TRUE(canvasIn(0).hasFocus());
    EXPECT_EQ(colourAt(canvasIn(0), {1, 100}), ui::colours().accent.rgb());
    EXPECT_EQ(view().picture().pixel(1, 100), ui::colours().surface.rgb());
    hit(Qt::Key_T, Qt::ControlModifier);
    hit(Qt::Key_Right);
    EXPECT_TRUE(stateIn(0).mark.empty());
    EXPECT_EQ(stateIn(1).mark.size(), 2U);
    hit(Qt::Key_F7);
    EXPECT_TRUE(canvasIn(0).hasFocus());

    for (int i = 0; i < 2; ++i) hit(Qt::Key_Equal, Qt::ControlModifier);
    const ui::Interval before = canvasIn(0).visible(ui::Canvas::X);
    hit(Qt::Key_Right, Qt::ControlModifier);
    EXPECT_NEAR(canvasIn(0).visible(ui::Canvas::X).low, before.at(0.25), 1e-6);
    hit(Qt::Key_Return);
    enter(find("Highest value"), "10");
    EXPECT_EQ(stateIn(0).colours.ranges[0].manual.high, 10);
}

TEST_F(Keyboard, TabReachesEveryControlAndEachHasAName) {
    open(a, "/x");
    for (const char* name : {"Table", "Plot", "Image", "Sums", "Volume", "Statistics", "Devices", "Log",
                             "Sum", "Convert", "Contract", "Compare", "Split"}) {
        SCOPED_TRACE(name);
        trigger(name);
        expectAllReachedAndNamed();
    }
}

TEST_F(Keyboard, TheTableSlidersAndViewsSayTheirValues) {
    open(a, "/x", "Table");
    QAccessibleInterface& slider = spoken(find("slider 0"));
    EXPECT_EQ(slider.role(), QAccessible::Slider);
    EXPECT_EQ(slider.text(QAccessible::Name), "Position on axis 0");
    slider.valueInterface()->setCurrentValue(3);
    settle();
    EXPECT_EQ(slider.text(QAccessible::Value), "3 of 5");
    EXPECT_EQ(slider.valueInterface()->maximumValue().toInt(), 4);

    auto* grid = find<ui::TableGrid>();
    press(grid, Qt::Key_Down);
    EXPECT_EQ(spoken(grid).role(), QAccessible::Table);
    EXPECT_EQ(spoken(grid).text(QAccessible::Name), "Table of x, 5 × 60 × 70");
    EXPECT_EQ(spoken(grid).text(QAccessible::Value), "[3, 1, 0] = 30100");

    trigger("Image");
    enter(find("Go to index"), "2, 3, 4");
    press(&canvasIn(0), Qt::Key_Right);
    EXPECT_EQ(spoken(&canvasIn(0)).text(QAccessible::Name), "Picture of x [2, :, :]");
    EXPECT_EQ(spoken(&canvasIn(0)).text(QAccessible::Value), "[2, 3, 5] = 20305");
}

/// As the Web Content Accessibility Guidelines define it.
double contrast(const QColor& a, const QColor& b) {
    const auto luminance = [](const QColor& colour) {
        const auto linear = [](double level) {
            return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
        };
        return 0.2126 * linear(colour.redF()) + 0.7152 * linear(colour.greenF()) +
               0.0722 * linear(colour.blueF()) + 0.05;
    };
    return std::max(luminance(a), luminance(b)) / std::min(luminance(a), luminance(b));
}

TEST_F(Keyboard, AHighContrastDesktopIsRespectedInBothThemes) {
    open(a, "/x", "Image");
    const QColor ordinary = ui::colours().window;
    qputenv("GTK_THEME", "HighContrast");
    for (const ui::Theme theme : {ui::Theme::Light, ui::Theme::Dark}) {
        ui::applyTheme(theme);
        settle();
        const ui::Colours& c = ui::colours();
        const QColor behind = window->grab(QRect(2, 40, 1, 1)).toImage().pixelColor(0, 0);
        EXPECT_NE(behind, ordinary);
        for (const QColor& ink : {c.text, c.muted, c.accent, c.good, c.warning, c.error})
            EXPECT_GE(contrast(ink, behind), 7);
        EXPECT_GE(contrast(c.text, c.selection), 7);
        EXPECT_GE(contrast(c.border, behind), 7);
    }
    qunsetenv("GTK_THEME");
}

} // namespace
} // namespace h5prism::test

#pragma once

#include "tests/support/temp_folder.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/view_area.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

inline void PrintTo(const QString& text, std::ostream* out) { *out << '"' << text.toStdString() << '"'; }

namespace h5prism::test {

/// Runs the event loop until `done`. Throws, naming `what`, if that takes two minutes.
void waitUntil(const std::function<bool()>& done, const char* what = "a condition");
/// Runs the event loop until the engine is idle and every view is drawn. Throws if that takes two minutes.
void settleWindow(ui::MainWindow& window);
/// Triggers a menu entry by its text, without the dots, and does not wait. Throws if there is no such entry.
void triggerAction(ui::MainWindow& window, const QString& action);

/// The real main window, off the screen, with a real engine process and no settings.
/// Each helper acts as a user would, and returns when the window has settled.
/// With H5PRISM_UI_PICTURES naming a folder, every test leaves its last picture there.
class WindowTest : public testing::Test {
protected:
    WindowTest();
    ~WindowTest() override;

    /// Until the engine is idle and the view is drawn.
    void settle();
    /// `view` is "Table", "Image" and so on; empty takes the window's choice.
    void open(const std::string& file, const std::string& path = "/", const QString& view = {});
    /// A menu entry by its text, without the dots: "Export", "Raw values".
    void trigger(const QString& action);
    void press(QWidget* widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void click(QWidget* widget, QPoint at = {});
    /// Replaces a field's text, and presses Enter.
    void enter(QWidget* field, const QString& text);
    /// Replaces a field's text, and leaves it with Tab. Enter would run its form.
    void type(QWidget* field, const QString& text);
    /// Picks a combo box's item by its text.
    void pick(QWidget* comboBox, const QString& item);
    /// Drops what dragging that source from the tree carries.
    void drop(QWidget* target, const Source& source);
    /// Answers the file dialog that is open.
    void chooseFile(const std::string& path);

    /// The visible widget of that object name and type. Throws if there is none.
    template <class Widget = QWidget>
    Widget* find(const QString& name = {}, QWidget* within = nullptr) const {
        for (QWidget* each : (within ? within : window.get())->findChildren<QWidget*>()) {
            auto* widget = dynamic_cast<Widget*>(each);
            if (widget && each->isVisible() && (name.isEmpty() || each->objectName() == name)) return widget;
        }
        throw std::runtime_error("No such widget is in sight: '" + name.toStdString() + "'");
    }
    /// The text of all visible labels in a widget, or in the window; a line each.
    [[nodiscard]] std::string labels(QWidget* within = nullptr) const;
    [[nodiscard]] std::string logText() const;
    /// All the bytes of a file.
    [[nodiscard]] static std::string contents(const std::string& path);
    /// Throws if a notice stands in its place.
    [[nodiscard]] ui::View& view() const;
    [[nodiscard]] ui::Session& session() const { return window->session(); }

    TempFolder folder;
    std::unique_ptr<ui::MainWindow> window;
};

} // namespace h5prism::test

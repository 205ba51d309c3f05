#include "tests/ui/window_fixture.hpp"

#include "ui/session/log_model.hpp"
#include "ui/theme/theme.hpp"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMimeData>
#include <QSettings>
#include <QTest>

#include <chrono>
#include <fstream>
#include <iostream>

namespace h5prism::test {
namespace {

/// Jobs run at a low priority, so on a busy machine even a small one can take long.
constexpr std::chrono::minutes kPatience{2};

class Application : public testing::Environment {
public:
    void SetUp() override {
        home_.emplace();
        qputenv("QT_QPA_PLATFORM", "offscreen");
        for (const char* name : {"XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) qputenv(name, home_->path().c_str());
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
            // The offscreen platform says this of every window.
            if (type != QtDebugMsg && !message.startsWith("This plugin does not support"))
                std::cerr << message.toStdString() << '\n';
        });
        application_.emplace(argc_, &argv_);
        // Only now, or the fonts would be indexed anew for each test.
        QFontMetrics(QApplication::font()).height();
        qputenv("XDG_CACHE_HOME", home_->path().c_str());
    }
    void TearDown() override {
        application_.reset();
        home_.reset();
    }

private:
    int argc_ = 1;
    std::string name_ = std::filesystem::read_symlink("/proc/self/exe"); // The engine is beside it.
    char* argv_ = name_.data();
    std::optional<TempFolder> home_;
    std::optional<QApplication> application_;
};

const testing::Environment* const kApplication = testing::AddGlobalTestEnvironment(new Application);

void handleEvents() {
    QApplication::processEvents();
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void replaceText(QWidget* field, const QString& text) {
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Backspace);
    QTest::keyClicks(field, text);
}

} // namespace

void waitUntil(const std::function<bool()>& done, const char* what) {
    const QDeadlineTimer deadline(kPatience);
    QTimer heartbeat;
    heartbeat.start(10);
    for (handleEvents(); !done(); handleEvents()) {
        if (deadline.hasExpired()) throw std::runtime_error(std::string("Gave up waiting for ") + what);
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

void settleWindow(ui::MainWindow& window) {
    if (window.settle(QDeadlineTimer(kPatience))) return;
    ui::Session& session = window.session();
    throw std::runtime_error(
        std::string(session.engine().busy() ? "The engine is still busy" : "The view is not drawn") +
        (session.subject() ? " with " + session.subject()->source.text() : ""));
}

void triggerAction(ui::MainWindow& window, const QString& action) {
    auto* found = window.menuBar()->findChild<QAction*>(action);
    if (!found) throw std::runtime_error("No such action: " + action.toStdString());
    found->trigger();
}

WindowTest::WindowTest() {
    ui::applyTheme(ui::Theme::Light);
    window = std::make_unique<ui::MainWindow>();
    window->show();
    window->activateWindow();
    waitUntil([this] { return window->isActiveWindow(); }, "the window to take the keys");
}

WindowTest::~WindowTest() {
    const QString pictures = qEnvironmentVariable("H5PRISM_UI_PICTURES");
    if (window && !pictures.isEmpty())
        window->grab().save(pictures + '/' + testing::UnitTest::GetInstance()->current_test_info()->name() +
                            ".png");
}

void WindowTest::settle() { settleWindow(*window); }

void WindowTest::open(const std::string& file, const std::string& path, const QString& view) {
    window->viewArea().prefer(ui::viewNamed(view));
    window->open({{file, path}});
    settle();
}

void WindowTest::trigger(const QString& action) {
    triggerAction(*window, action);
    settle();
}

void WindowTest::press(QWidget* widget, Qt::Key key, Qt::KeyboardModifiers modifiers) {
    widget->setFocus();
    QTest::keyClick(widget, key, modifiers);
    settle();
}

void WindowTest::click(QWidget* widget, QPoint at) {
    QTest::mouseClick(widget, Qt::LeftButton, {}, at);
    settle();
}

void WindowTest::enter(QWidget* field, const QString& text) {
    replaceText(field, text);
    press(field, Qt::Key_Return);
}

void WindowTest::type(QWidget* field, const QString& text) {
    replaceText(field, text);
    press(field, Qt::Key_Tab);
}

void WindowTest::pick(QWidget* comboBox, const QString& item) {
    auto& box = dynamic_cast<QComboBox&>(*comboBox);
    if (box.findText(item) < 0) throw std::runtime_error("No such item: " + item.toStdString());
    box.setCurrentIndex(box.findText(item));
    emit box.activated(box.currentIndex());
    settle();
}

void WindowTest::drop(QWidget* target, const Source& source) {
    const std::unique_ptr<QMimeData> data(ui::dragDataOf(source));
    QDragEnterEvent entering({1, 1}, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    QDropEvent dropping({1, 1}, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    QApplication::sendEvent(target, &entering);
    QApplication::sendEvent(target, &dropping);
    settle();
}

void WindowTest::chooseFile(const std::string& path) {
    auto* dialog = find<QFileDialog>();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(path));
    static_cast<QDialog*>(dialog)->accept();
    window->activateWindow();
    settle();
}

// Without the invisible breaks in long words.
std::string WindowTest::labels(QWidget* within) const {
    std::string text;
    for (const QLabel* label : (within ? within : window.get())->findChildren<QLabel*>()) {
        if (label->isVisible()) text += label->text().remove(QChar(0x200b)).toStdString() + '\n';
    }
    return text;
}

std::string WindowTest::logText() const {
    std::string text;
    for (const ui::LogModel::Line& line : session().log().lines())
        text += std::string(logLevelName(line.level)) + ": " + line.message.toStdString() + '\n';
    return text;
}

std::string WindowTest::contents(const std::string& path) {
    std::ifstream stream(path);
    return {std::istreambuf_iterator<char>(stream), {}};
}

ui::View& WindowTest::view() const {
    if (ui::View* current = window->viewArea().current()) return *current;
    throw std::runtime_error("No view is shown, but:\n" + labels(&window->viewArea()));
}

} // namespace h5prism::test

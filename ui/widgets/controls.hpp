#pragma once

// Small pieces that give every panel the same look.

#include "ui/theme/icons.hpp"

#include <QLabel>

#include <functional>

class QBoxLayout;
class QComboBox;
class QFormLayout;
class QMenu;
class QPushButton;
class QToolButton;

namespace h5prism::ui {

enum class Tone { Normal, Muted, Good, Warning, Error };

[[nodiscard]] QColor toneColour(Tone tone);

/// Plain text that never reads markup, wraps, can be selected, and never widens its panel.
class Label : public QLabel {
public:
    explicit Label(const QString& text = {}, Tone tone = Tone::Normal, QWidget* parent = nullptr);
    /// Words too long for a line are broken, and a text of several screens is cut. Copy gives it as it is.
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): QLabel's is not virtual.
    void setText(const QString& text);
    void setTone(Tone tone);

protected:
    void changeEvent(QEvent* event) override;

private:
    QAction* copy_ = nullptr; ///< Made when a text is first shown otherwise than it is.
    Tone tone_;
};

/// Both the object name and the name that screen readers say.
void setName(QWidget& widget, const QString& name);
/// Muted, on one line, and as wide as its text: the name of a field.
[[nodiscard]] Label* caption(const QString& text);
/// The title of a section of a panel.
[[nodiscard]] Label* heading(const QString& text);
/// A hairline.
[[nodiscard]] QWidget* divider();
/// An icon with a tooltip, which is also its accessible and object name.
[[nodiscard]] QToolButton* toolButton(Icon glyph, const QString& name, std::function<void()> onClick = {});
/// The same with a word or two beside the icon, wherever there is room for them.
[[nodiscard]] QToolButton* wordButton(Icon glyph, const QString& word, const QString& name,
                                      std::function<void()> onClick);
[[nodiscard]] QPushButton* pushButton(const QString& text, std::function<void()> onClick);
/// A list whose tooltip is also its accessible and object name. `onChoice` is called only when the user
/// chooses.
[[nodiscard]] QComboBox* choiceBox(const QString& name, const QStringList& choices,
                                   std::function<void()> onChoice);
/// A menu that is deleted once it closes.
[[nodiscard]] QMenu* passingMenu(QWidget* parent);
/// `content` in a frameless area that scrolls up and down.
[[nodiscard]] QWidget* scrolling(QWidget* content);

/// Layouts with the same margin on every side.
QBoxLayout* column(QWidget* owner = nullptr, int margin = 0, int spacing = 0);
QBoxLayout* row(QWidget* owner = nullptr, int margin = 0, int spacing = 6);

/// An icon by itself.
class IconLabel : public QWidget {
public:
    explicit IconLabel(int size) { setFixedSize(size, size); }
    void setIcon(const QIcon& shown);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QIcon icon_;
};

/// Rows of a caption and a value.
class Facts : public QWidget {
public:
    explicit Facts(QWidget* parent = nullptr);
    void add(const QString& name, const QString& value, Tone tone = Tone::Normal);
    /// The value is a link.
    void add(const QString& name, const QString& value, std::function<void()> onClick);
    void clear();
    /// The value of the first row of that name; empty if there is none.
    [[nodiscard]] QString value(const QString& name) const;

private:
    QFormLayout* rows_;
};

/// What stands in place of content that is empty or failed: an icon, a title, a hint and perhaps a way out.
class Notice : public QWidget {
public:
    explicit Notice(QWidget* parent = nullptr);
    void set(Icon glyph, const QString& title, const QString& hint = {});
    /// Adds a button until the next `set`.
    void offer(const QString& text, std::function<void()> onClick);
    [[nodiscard]] QString text() const;

protected:
    /// In a low pane the icon gives way to the text.
    void resizeEvent(QResizeEvent* event) override;

private:
    IconLabel* picture_;
    Label* title_;
    Label* hint_;
    QPushButton* button_;
    std::function<void()> onClick_;
};

} // namespace h5prism::ui

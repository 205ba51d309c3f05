#include "ui/widgets/controls.hpp"

#include "ui/theme/theme.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QEvent>
#include <QFormLayout>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>
#include <QStyleOptionToolButton>
#include <QStylePainter>
#include <QToolButton>

namespace h5prism::ui {
namespace {

QBoxLayout* box(QBoxLayout::Direction direction, QWidget* owner, int margin, int spacing) {
    auto* layout = new QBoxLayout(direction, owner);
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(spacing);
    return layout;
}

/// A label wraps only between words, so long ones get invisible breaks, which must not be copied.
QString breakable(const QString& text) {
    constexpr qsizetype kLongest = 4000;
    // A line can already end at a space, a slash or a word's hyphen. An expression is best broken at a sign.
    // An accent stays with its letter.
    static const QRegularExpression kLongWord(
        QString(R"((?=%1{21})(%1{7,19}[(,*+]|%1{17,20})(?![\p{M}\x{200d}]))")
            .arg(R"((?:[^\s/-]|(?<![\p{L}\p{N}])-))"));
    return text.left(kLongest).replace(kLongWord, "\\1\u200b") + (text.size() > kLongest ? "…" : "");
}

/// If QFormLayout is asked for its height at exactly its preferred width, it keeps those row heights for its
/// real width, and a wrapped value loses lines. Reporting a slightly different preferred width avoids that.
class FactRows : public QFormLayout {
public:
    using QFormLayout::QFormLayout;
    [[nodiscard]] QSize sizeHint() const override { return QFormLayout::sizeHint() + QSize(1, 0); }
};

class WordButton : public QToolButton {
public:
    explicit WordButton(const QString& word) {
        setText(word);
        setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    }
    [[nodiscard]] QSize minimumSizeHint() const override {
        return {sizeHint().height(), sizeHint().height()};
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QStyleOptionToolButton look;
        initStyleOption(&look);
        if (width() < sizeHint().width()) look.toolButtonStyle = Qt::ToolButtonIconOnly;
        QStylePainter(this).drawComplexControl(QStyle::CC_ToolButton, look);
    }
};

QToolButton* setUp(QToolButton* button, Icon glyph, const QString& name, std::function<void()> onClick) {
    button->setIcon(icon(glyph));
    button->setAutoRaise(true);
    button->setToolTip(name);
    setName(*button, name);
    if (onClick) QObject::connect(button, &QToolButton::clicked, button, std::move(onClick));
    return button;
}

} // namespace

QColor toneColour(Tone tone) {
    switch (tone) {
    case Tone::Normal: break;
    case Tone::Muted: return colours().muted;
    case Tone::Good: return colours().good;
    case Tone::Warning: return colours().warning;
    case Tone::Error: return colours().error;
    }
    return colours().text;
}

Label::Label(const QString& text, Tone tone, QWidget* parent) : QLabel(parent), tone_(tone) {
    setTextFormat(Qt::PlainText);
    setForegroundRole(QPalette::WindowText);
    setWordWrap(true);
    setMinimumWidth(1);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setText(text);
    setTone(tone);
}

void Label::setText(const QString& text) {
    QLabel::setText(wordWrap() ? breakable(text) : text);
    const bool altered = QLabel::text() != text;
    if (!altered && copy_ == nullptr) return;
    if (copy_ == nullptr)
        copy_ =
            addAction("Copy", this, [this] { QApplication::clipboard()->setText(copy_->data().toString()); });
    copy_->setData(text);
    setTextInteractionFlags(altered ? Qt::NoTextInteraction : Qt::TextSelectableByMouse);
    setContextMenuPolicy(Qt::ActionsContextMenu);
}

void Label::setTone(Tone tone) {
    tone_ = tone;
    if (palette().color(QPalette::Active, QPalette::WindowText) == toneColour(tone)) return;
    QPalette toned;
    toned.setColor(QPalette::WindowText, toneColour(tone));
    setPalette(toned);
}

void Label::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) setTone(tone_);
    QLabel::changeEvent(event);
}

void setName(QWidget& widget, const QString& name) {
    widget.setObjectName(name);
    widget.setAccessibleName(name);
}

Label* caption(const QString& text) {
    auto* label = new Label({}, Tone::Muted);
    label->setWordWrap(false);
    label->setText(text);
    label->setMinimumWidth(0);
    label->setTextInteractionFlags(Qt::NoTextInteraction);
    return label;
}

Label* heading(const QString& text) {
    auto* label = new Label(text);
    label->setFont(scaledFont(1, QFont::DemiBold));
    return label;
}

QWidget* divider() {
    auto* line = new QWidget;
    line->setFixedHeight(1);
    line->setBackgroundRole(QPalette::Mid);
    line->setAutoFillBackground(true);
    return line;
}

QToolButton* toolButton(Icon glyph, const QString& name, std::function<void()> onClick) {
    return setUp(new QToolButton, glyph, name, std::move(onClick));
}

QToolButton* wordButton(Icon glyph, const QString& word, const QString& name, std::function<void()> onClick) {
    return setUp(new WordButton(word), glyph, name, std::move(onClick));
}

QPushButton* pushButton(const QString& text, std::function<void()> onClick) {
    auto* button = new QPushButton(text);
    button->setObjectName(text);
    QObject::connect(button, &QPushButton::clicked, button, std::move(onClick));
    return button;
}

QComboBox* choiceBox(const QString& name, const QStringList& choices, std::function<void()> onChoice) {
    auto* box = new QComboBox;
    box->addItems(choices);
    setName(*box, name);
    box->setToolTip(name);
    QObject::connect(box, &QComboBox::activated, box, std::move(onChoice));
    return box;
}

QMenu* passingMenu(QWidget* parent) {
    auto* menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    return menu;
}

QWidget* scrolling(QWidget* content) {
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidget(content);
    return area;
}

QBoxLayout* column(QWidget* owner, int margin, int spacing) {
    return box(QBoxLayout::TopToBottom, owner, margin, spacing);
}

QBoxLayout* row(QWidget* owner, int margin, int spacing) {
    return box(QBoxLayout::LeftToRight, owner, margin, spacing);
}

void IconLabel::setIcon(const QIcon& shown) {
    icon_ = shown;
    update();
}

void IconLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    icon_.paint(&painter, rect());
}

Facts::Facts(QWidget* parent) : QWidget(parent), rows_(new FactRows(this)) {
    rows_->setContentsMargins(0, 0, 0, 0);
    rows_->setHorizontalSpacing(12);
    rows_->setVerticalSpacing(5);
    rows_->setLabelAlignment(Qt::AlignLeft | Qt::AlignTop);
}

void Facts::add(const QString& name, const QString& value, Tone tone) {
    auto* label = new Label(value, tone);
    label->setAlignment(Qt::AlignTop);
    label->setAccessibleName(value);
    rows_->addRow(caption(name), label);
}

void Facts::add(const QString& name, const QString& value, std::function<void()> onClick) {
    auto* link =
        new QLabel("<a href='#' style='text-decoration:none'>" + breakable(value).toHtmlEscaped() + "</a>");
    link->setAccessibleName(value);
    link->setObjectName(name);
    link->setWordWrap(true);
    link->setMinimumWidth(1);
    link->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    // Queued, as following the link may clear these rows.
    connect(link, &QLabel::linkActivated, this, std::move(onClick), Qt::QueuedConnection);
    rows_->addRow(caption(name), link);
}

void Facts::clear() {
    while (rows_->rowCount() > 0) rows_->removeRow(0);
}

QString Facts::value(const QString& name) const {
    for (int i = 0; i < rows_->rowCount(); ++i) {
        if (static_cast<QLabel*>(rows_->itemAt(i, QFormLayout::LabelRole)->widget())->text() == name)
            return rows_->itemAt(i, QFormLayout::FieldRole)->widget()->accessibleName();
    }
    return {};
}

Notice::Notice(QWidget* parent)
    : QWidget(parent),
      picture_(new IconLabel(36)),
      title_(new Label),
      hint_(new Label({}, Tone::Muted)),
      button_(pushButton("Remedy", [this] {
          const auto remedy = onClick_; // It may offer another.
          remedy();
      })) {
    title_->setFont(scaledFont(1.1, QFont::DemiBold));
    title_->setAlignment(Qt::AlignCenter);
    hint_->setAlignment(Qt::AlignCenter);
    button_->setDefault(true);
    button_->hide();
    QBoxLayout* layout = column(this, 0, 6);
    layout->setContentsMargins(28, 4, 28, 4);
    layout->addStretch();
    layout->addWidget(picture_, 0, Qt::AlignHCenter);
    layout->addWidget(title_);
    layout->addWidget(hint_);
    layout->addSpacing(6);
    layout->addWidget(button_, 0, Qt::AlignHCenter);
    layout->addStretch();
}

void Notice::set(Icon glyph, const QString& title, const QString& hint) {
    picture_->setIcon(icon(glyph));
    title_->setText(title);
    hint_->setText(hint);
    button_->hide();
}

void Notice::offer(const QString& text, std::function<void()> onClick) {
    onClick_ = std::move(onClick);
    button_->setText(text);
    button_->show();
}

void Notice::resizeEvent(QResizeEvent* /*event*/) {
    constexpr int kLeastHeightWithIcon = 170;
    picture_->setVisible(parentWidget() == nullptr || parentWidget()->height() >= kLeastHeightWithIcon);
}

QString Notice::text() const { return title_->text() + '\n' + hint_->text(); }

} // namespace h5prism::ui

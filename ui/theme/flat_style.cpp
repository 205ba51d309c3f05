#include "ui/theme/flat_style.hpp"

#include "ui/theme/icons.hpp"
#include "ui/theme/theme.hpp"

#include <QLineEdit>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

namespace h5prism::ui {
namespace {

constexpr int kControlHeight = 26;

bool has(const QStyleOption* option, QStyle::State state) { return (option->state & state) == state; }
bool hovered(const QStyleOption* option) {
    return has(option, QStyle::State_MouseOver | QStyle::State_Enabled);
}
bool keyboardFocus(const QStyleOption* option) {
    return has(option, QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
}

void drawBox(QPainter* painter, const QRectF& rect, const QColor& fill, const QColor& edge = Qt::transparent,
             double radius = 5) {
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(edge);
    painter->setBrush(fill);
    painter->drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter->restore();
}

void drawGlyph(QPainter* painter, Icon glyph, const QRectF& around, double size, const QColor& colour) {
    paintIcon(*painter, glyph, QRectF(around.center() - QPointF(size, size) / 2, QSizeF(size, size)), colour);
}

void drawField(QPainter* painter, const QStyleOption* option) {
    const Colours& c = colours();
    drawBox(painter, option->rect, has(option, QStyle::State_Enabled) ? c.surface : c.window,
            has(option, QStyle::State_HasFocus) ? c.accent : c.border);
}

bool isPrimary(const QStyleOption* option) {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    return button && button->features.testFlag(QStyleOptionButton::DefaultButton) &&
           has(option, QStyle::State_Enabled);
}

void drawButton(QPainter* painter, const QStyleOption* option) {
    const Colours& c = colours();
    if (isPrimary(option)) {
        drawBox(painter, option->rect, hovered(option) ? c.accent.lighter(110) : c.accent,
                keyboardFocus(option) ? c.text : c.accent);
        return;
    }
    const bool down = has(option, QStyle::State_Sunken) || has(option, QStyle::State_On);
    const QColor edge = hovered(option) ? c.muted : c.border;
    drawBox(painter, option->rect, down ? c.selection : c.raised, keyboardFocus(option) ? c.accent : edge);
}

void drawToolButton(QPainter* painter, const QStyleOption* option) {
    const Colours& c = colours();
    QColor fill = hovered(option) ? c.border : Qt::transparent;
    if (hovered(option)) fill.setAlpha(140);
    if (has(option, QStyle::State_Sunken) || has(option, QStyle::State_On)) fill = c.selection;
    drawBox(painter, option->rect, fill, keyboardFocus(option) ? c.accent : Qt::transparent);
}

void drawCheck(QPainter* painter, const QStyleOption* option, bool round) {
    const Colours& c = colours();
    const bool on = has(option, QStyle::State_On);
    const QColor mark = has(option, QStyle::State_Enabled) ? c.accent : c.border;
    const QColor edge = on || hovered(option) ? mark : c.muted;
    drawBox(painter, option->rect, on ? mark : c.surface, keyboardFocus(option) ? c.text : edge,
            round ? option->rect.width() / 2.0 : 3);
    if (on) drawGlyph(painter, round ? Icon::Dot : Icon::Check, option->rect, 13, c.onAccent);
}

void drawTab(QPainter* painter, const QStyleOptionTab& tab) {
    const Colours& c = colours();
    const bool selected = has(&tab, QStyle::State_Selected);
    const QRect& rect = tab.rect;
    if (keyboardFocus(&tab)) drawBox(painter, rect.adjusted(1, 3, -1, -4), c.selection);
    if (selected) painter->fillRect(rect.left() + 4, rect.bottom() - 1, rect.width() - 8, 2, c.accent);
    const int iconWidth = tab.icon.isNull() ? 0 : 21;
    const int left = rect.center().x() - (iconWidth + tab.fontMetrics.horizontalAdvance(tab.text)) / 2;
    if (iconWidth != 0) tab.icon.paint(painter, QRect(left, rect.center().y() - 8, 16, 16));
    painter->save();
    painter->setPen(selected || hovered(&tab) ? c.text : c.muted);
    painter->drawText(QRect(left + iconWidth, rect.top(), rect.width(), rect.height() - 1), Qt::AlignVCenter,
                      tab.text);
    painter->restore();
}

class FlatStyle : public QProxyStyle {
public:
    FlatStyle() : QProxyStyle("Fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        const Colours& c = colours();
        const QRect& rect = option->rect;
        switch (element) {
        case PE_PanelButtonCommand: return drawButton(painter, option);
        case PE_PanelButtonTool: return drawToolButton(painter, option);
        case PE_IndicatorCheckBox:
        case PE_IndicatorItemViewItemCheck: return drawCheck(painter, option, false);
        case PE_IndicatorRadioButton: return drawCheck(painter, option, true);
        case PE_PanelLineEdit: {
            const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
            if (frame && frame->lineWidth > 0) drawField(painter, option);
            return;
        }
        case PE_IndicatorBranch:
            if (has(option, State_Children))
                drawGlyph(painter, has(option, State_Open) ? Icon::Down : Icon::Right, rect, 12, c.muted);
            return;
        case PE_Frame: return drawBox(painter, rect, Qt::transparent, c.border, 0);
        case PE_FrameTabWidget: return painter->fillRect(rect.left(), rect.top(), rect.width(), 1, c.border);
        case PE_FrameTabBarBase:
        case PE_FrameFocusRect:
        case PE_FrameStatusBarItem: return;
        default: QProxyStyle::drawPrimitive(element, option, painter, widget);
        }
    }

    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        const Colours& c = colours();
        const QRect& rect = option->rect;
        switch (element) {
        case CE_TabBarTab: return drawTab(painter, *qstyleoption_cast<const QStyleOptionTab*>(option));
        case CE_Splitter: return painter->fillRect(rect, c.border);
        case CE_HeaderSection:
        case CE_HeaderEmptyArea:
            painter->fillRect(rect, has(option, State_On) ? c.selection : c.window);
            painter->fillRect(rect.left(), rect.bottom(), rect.width(), 1, c.grid);
            return painter->fillRect(rect.right(), rect.top(), 1, rect.height(), c.grid);
        case CE_HeaderLabel: {
            QStyleOptionHeader label = *qstyleoption_cast<const QStyleOptionHeader*>(option);
            label.palette.setColor(QPalette::ButtonText, c.muted);
            return drawItemText(painter, rect, static_cast<int>(label.textAlignment), label.palette, true,
                                label.text, QPalette::ButtonText);
        }
        case CE_PushButtonLabel: {
            QStyleOptionButton label = *qstyleoption_cast<const QStyleOptionButton*>(option);
            if (isPrimary(option)) label.palette.setColor(QPalette::ButtonText, c.onAccent);
            return QProxyStyle::drawControl(element, &label, painter, widget);
        }
        case CE_ProgressBar: {
            const auto& bar = *qstyleoption_cast<const QStyleOptionProgressBar*>(option);
            QRectF track(rect.left(), rect.center().y() - 2, rect.width(), 7);
            drawBox(painter, track, c.border, Qt::transparent, 3);
            track.setWidth(track.width() * (bar.progress - bar.minimum) /
                           std::max(1, bar.maximum - bar.minimum));
            if (track.width() > 2) drawBox(painter, track, c.accent, Qt::transparent, 3);
            return;
        }
        default: QProxyStyle::drawControl(element, option, painter, widget);
        }
    }

    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override {
        const Colours& c = colours();
        const auto part = [&](SubControl which) { return subControlRect(control, option, which, widget); };
        switch (control) {
        case CC_ComboBox:
            if (qstyleoption_cast<const QStyleOptionComboBox*>(option)->editable) drawField(painter, option);
            else drawButton(painter, option);
            return drawGlyph(painter, Icon::Down, part(SC_ComboBoxArrow), 12, c.muted);
        case CC_SpinBox:
            drawField(painter, option);
            if (part(SC_SpinBoxUp).isEmpty()) return;
            drawGlyph(painter, Icon::Up, part(SC_SpinBoxUp).translated(0, 1), 10, c.muted);
            return drawGlyph(painter, Icon::Down, part(SC_SpinBoxDown).translated(0, -1), 10, c.muted);
        case CC_ScrollBar: {
            QColor thumb = c.muted;
            thumb.setAlpha(hovered(option) ? 190 : 100);
            painter->fillRect(option->rect, c.window);
            return drawBox(painter, part(SC_ScrollBarSlider).adjusted(2, 2, -2, -2), thumb, Qt::transparent,
                           3);
        }
        default: QProxyStyle::drawComplexControl(control, option, painter, widget);
        }
    }

    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                           const QWidget* widget) const override {
        const QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
        const int height = std::max(kControlHeight, option->fontMetrics.height() + 8);
        switch (type) {
        case CT_PushButton: return {contents.width() + 24, std::max(size.height(), kControlHeight + 2)};
        case CT_ComboBox: return {size.width() + 6, height};
        case CT_SpinBox: return {size.width(), height};
        case CT_LineEdit:
        case CT_HeaderSection: return size.expandedTo({0, kControlHeight});
        case CT_ToolButton: return size.expandedTo({kControlHeight, kControlHeight});
        case CT_MenuItem: return size + QSize(8, 4);
        case CT_ItemViewItem: return size.expandedTo({0, 23});
        case CT_TabBarTab: return size.expandedTo({0, 32});
        default: return size;
        }
    }

    QRect subElementRect(SubElement element, const QStyleOption* option,
                         const QWidget* widget) const override {
        const QRect rect = QProxyStyle::subElementRect(element, option, widget);
        const auto* edit = qobject_cast<const QLineEdit*>(widget);
        return element == SE_LineEditContents && edit && edit->hasFrame() ? rect.adjusted(3, 0, -3, 0) : rect;
    }

    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override {
        switch (metric) {
        case PM_ScrollBarExtent: return 11;
        case PM_HeaderMargin: return 5;
        case PM_SplitterWidth: return 1;
        case PM_TabBarTabHSpace: return 18;
        case PM_TabBarBaseOverlap: return 1;
        case PM_TreeViewIndentation:
        case PM_SmallIconSize:
        case PM_ToolBarIconSize: return 16;
        case PM_IndicatorWidth:
        case PM_IndicatorHeight: return 15;
        default: return QProxyStyle::pixelMetric(metric, option, widget);
        }
    }

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* data) const override {
        switch (hint) {
        case SH_Table_GridLineColor: return static_cast<int>(colours().grid.rgba());
        case SH_ComboBox_Popup:
        case SH_UnderlineShortcut:
        case SH_EtchDisabledText:
        case SH_DialogButtonBox_ButtonsHaveIcons: return 0;
        default: return QProxyStyle::styleHint(hint, option, widget, data);
        }
    }

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option,
                       const QWidget* widget) const override {
        return which == SP_LineEditClearButton ? icon(Icon::Close)
                                               : QProxyStyle::standardIcon(which, option, widget);
    }
};

} // namespace

QStyle* makeFlatStyle() { return new FlatStyle; }

} // namespace h5prism::ui

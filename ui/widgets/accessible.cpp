#include "ui/widgets/accessible.hpp"

#include "ui/widgets/index_controls.hpp"

#include <QAccessibleWidget>

namespace h5prism::ui {
namespace {

constexpr const char* kRoleProperty = "h5prismRole";

class AccessibleWithValue : public QAccessibleWidget {
public:
    AccessibleWithValue(QWidget* widget, QAccessible::Role role) : QAccessibleWidget(widget, role) {}

    [[nodiscard]] QString text(QAccessible::Text kind) const override {
        return QAccessibleWidget::text(kind == QAccessible::Value ? QAccessible::Description : kind);
    }
};

class AccessibleSlider : public AccessibleWithValue, public QAccessibleValueInterface {
public:
    explicit AccessibleSlider(IndexSlider& slider)
        : AccessibleWithValue(&slider, QAccessible::Slider), slider_(slider) {}

    void* interface_cast(QAccessible::InterfaceType type) override {
        return type == QAccessible::ValueInterface ? static_cast<QAccessibleValueInterface*>(this)
                                                   : AccessibleWithValue::interface_cast(type);
    }
    [[nodiscard]] QVariant currentValue() const override { return qulonglong{slider_.handle()}; }
    void setCurrentValue(const QVariant& value) override {
        slider_.moveHandle(stepIndex(0, value.toLongLong(), slider_.extent()));
    }
    [[nodiscard]] QVariant minimumValue() const override { return 0; }
    [[nodiscard]] QVariant maximumValue() const override {
        return qulonglong{stepIndex(slider_.extent(), -1, slider_.extent())};
    }
    [[nodiscard]] QVariant minimumStepSize() const override { return 1; }

private:
    IndexSlider& slider_;
};

QAccessibleInterface* makeAccessible(const QString& /*className*/, QObject* object) {
    const QVariant role = object->property(kRoleProperty);
    if (!role.isValid()) return nullptr;
    if (auto* slider = dynamic_cast<IndexSlider*>(object)) return new AccessibleSlider(*slider);
    return new AccessibleWithValue(static_cast<QWidget*>(object),
                                   static_cast<QAccessible::Role>(role.toInt()));
}

} // namespace

void declareRole(QWidget& widget, QAccessible::Role role) {
    QAccessible::installFactory(makeAccessible); // Qt takes it once.
    widget.setProperty(kRoleProperty, static_cast<int>(role));
}

void setAccessibleValue(QWidget& widget, const QString& value) {
    if (widget.accessibleDescription() == value) return;
    widget.setAccessibleDescription(value);
    if (!QAccessible::isActive()) return;
    QAccessibleValueChangeEvent event(&widget, value);
    QAccessible::updateAccessibility(&event);
}

} // namespace h5prism::ui

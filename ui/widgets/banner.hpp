#pragma once

#include "ui/widgets/controls.hpp"

#include <vector>

namespace h5prism::ui {

/// A message in a strip across the window. It stays until one of its buttons is pressed.
class Banner : public QWidget {
public:
    struct Choice {
        QString text;
        std::function<void()> act = [] {};
    };

    explicit Banner(const QString& name);
    void present(const QString& text, Tone tone, const std::vector<Choice>& choices);

private:
    Label* text_ = new Label;
    QBoxLayout* buttons_;
};

} // namespace h5prism::ui

#pragma once

#include <QPlainTextEdit>

#include <string_view>

namespace h5prism::ui {

/// A long text to read and copy from. JSON is indented.
class TextPane : public QPlainTextEdit {
public:
    TextPane();
    void present(std::string_view bytes);
};

} // namespace h5prism::ui

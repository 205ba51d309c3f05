#pragma once

#include <QByteArray>

#include <string>

namespace h5prism::ui {

/// Writes beside `file` and renames, so that a failure leaves what was there. Throws FileIo.
void writeSafely(const std::string& file, const QByteArray& bytes);

} // namespace h5prism::ui

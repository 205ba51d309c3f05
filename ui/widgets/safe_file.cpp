#include "ui/widgets/safe_file.hpp"

#include "engine/core/error.hpp"

#include <QSaveFile>

#include <filesystem>

namespace h5prism::ui {

void writeSafely(const std::string& file, const QByteArray& bytes) {
    const auto failure = [&](const std::string& cause) {
        return Error(Status::FileIo, "Cannot write '" + file + "': " + cause);
    };
    // Qt would write such a name as another.
    const QString name = QString::fromStdString(file);
    if (name.toStdString() != file) throw failure("the name is not UTF-8");
    std::error_code ignored;
    if (std::filesystem::is_other(file, ignored)) throw failure("it is not a regular file");
    QSaveFile stream(name);
    if (!stream.open(QIODevice::WriteOnly) || stream.write(bytes) != bytes.size() || !stream.commit())
        throw failure(stream.errorString().toStdString());
}

} // namespace h5prism::ui

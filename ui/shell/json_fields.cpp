#include "ui/shell/json_fields.hpp"

#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"

#include <cmath>
#include <limits>

namespace h5prism::ui {
namespace {

namespace fs = std::filesystem;

/// Resolves the symbolic links in a folder's name, so that ".." leads to the folder that the name shows.
fs::path realFolder(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(folder, error);
    return error ? folder : real;
}

/// A file that has only the root in common with the folder does not travel with it, and keeps its name.
fs::path relativeName(const fs::path& file, const fs::path& folder) {
    fs::path below = file.lexically_relative(folder);
    if (!below.empty() && std::count(below.begin(), below.end(), fs::path("..")) == 0) return below;
    const fs::path from = realFolder(folder);
    fs::path relative = (realFolder(file.parent_path()) / file.filename()).lexically_relative(from);
    const auto ups = std::count(relative.begin(), relative.end(), fs::path(".."));
    if (relative.empty() || (ups > 0 && ups + 1 == std::distance(from.begin(), from.end()))) return file;
    return relative;
}

fs::path resolvedName(const fs::path& name, const fs::path& folder) {
    if (*name.begin() != "..") return folder / name;
    fs::path resolved = realFolder(folder);
    auto part = name.begin();
    for (; part != name.end() && *part == ".."; ++part) resolved = resolved.parent_path();
    for (; part != name.end(); ++part) resolved /= *part;
    return resolved;
}

} // namespace

JsonFields::JsonFields(fs::path folder, QJsonObject object, QString place)
    : folder_(std::move(folder)), object_(std::move(object)), place_(std::move(place)), reading_(true) {}

Error JsonFields::wrong(const QString& key, const QString& expectation) const {
    return {Status::Damaged, (place_ + key + " must be " + expectation).toStdString()};
}

void JsonFields::flag(const char* key, bool& value) {
    if (!reading_ && value) object_.insert(key, true);
    if (has(key) && !object_.value(key).isBool()) throw wrong(key, "true or false");
    value = object_.value(key).toBool();
}

void JsonFields::index(const char* key, std::uint64_t& value) {
    std::optional<std::uint64_t> given = value == 0 ? std::nullopt : std::optional(value);
    index(key, given);
    value = given.value_or(0);
}

void JsonFields::index(const char* key, std::optional<std::uint64_t>& value) {
    constexpr std::uint64_t kLargest = std::numeric_limits<qint64>::max();
    if (!reading_ && value) object_.insert(key, static_cast<qint64>(std::min(*value, kLargest)));
    value.reset();
    if (!has(key)) return;
    const qint64 found = object_.value(key).toInteger(-1);
    if (found < 0) throw wrong(key, "a whole number from 0 up");
    value = static_cast<std::uint64_t>(found);
}

void JsonFields::number(const char* key, double& value, double least, double most) {
    if (!reading_) object_.insert(key, std::isnan(value) ? least : std::clamp(value, least, most));
    value = object_.value(key).toDouble(NAN);
    if (!(value >= least && value <= most))
        throw wrong(key, QString("a number from %1 to %2").arg(least).arg(most));
}

void JsonFields::text(const char* key, QString& value) {
    if (!reading_) object_.insert(key, value);
    if (!object_.value(key).isString()) throw wrong(key, "a text");
    value = object_.value(key).toString();
}

void JsonFields::name(const char* key, std::string& value) {
    if (!reading_) {
        const QString decoded = QString::fromStdString(value);
        if (decoded.toStdString() == value) object_.insert(key, decoded);
        else object_.insert(key, QJsonObject{{"hex", QString(QByteArray::fromStdString(value).toHex())}});
        return;
    }
    const QJsonValue given = object_.value(key);
    value = given.isObject()
                ? QByteArray::fromHex(given.toObject().value("hex").toString().toLatin1()).toStdString()
                : given.toString().toStdString();
    if (value.empty() || value.find('\0') != std::string::npos) throw wrong(key, "a name");
}

std::string JsonFields::storedName(const std::string& file) {
    if (isRemote(file)) needVersion(kRemoteVersion);
    return folder_.empty() || isRemote(file) ? file : relativeName(file, folder_).string();
}

std::string JsonFields::wholeName(const std::string& stored) const {
    if (isRemote(stored) && neededVersion() >= kRemoteVersion) return absoluteName(stored);
    return absoluteName("." / resolvedName(stored, folder_));
}

void JsonFields::fileName(const char* key, std::string& value) {
    std::string stored = reading_ ? value : storedName(value);
    name(key, stored);
    if (reading_) value = wholeName(stored);
}

void JsonFields::expression(const char* key, Source& value) {
    Source stored;
    if (!reading_)
        stored = withFilesRenamed(value, [this](const std::string& file) { return storedName(file); });
    name(key, stored.path);
    needVersion(2);
    if (!stored.isExpression()) throw wrong(key, "a text that starts with '='");
    if (reading_)
        value = withFilesRenamed(stored, [this](const std::string& file) { return wholeName(file); });
}

qsizetype JsonFields::choice(const char* key, const QStringList& words, qsizetype chosen) {
    if (!reading_) object_.insert(key, words[chosen]);
    const qsizetype found = has(key) ? words.indexOf(object_.value(key).toString()) : 0;
    if (found < 0) throw wrong(key, "one of " + words.join(", "));
    return found;
}

QJsonObject JsonFields::nested(const QString& key, const QJsonValue& given, const Describe& describe) const {
    if (reading_ && !given.isObject() && !given.isUndefined()) throw wrong(key, "an object");
    JsonFields inner =
        reading_ ? JsonFields(folder_, given.toObject(), place_ + key + '.') : JsonFields(folder_);
    inner.version_ = version_;
    describe(inner);
    return inner.object_;
}

void JsonFields::object(const char* key, const Describe& describe) {
    const QJsonObject inner = nested(key, object_.value(key), describe);
    if (!reading_ && !inner.isEmpty()) object_.insert(key, inner);
}

std::size_t JsonFields::lengthOf(const char* key, std::size_t most) const {
    const auto length = static_cast<std::size_t>(object_.value(key).toArray().size());
    if ((has(key) && !object_.value(key).isArray()) || length > most)
        throw wrong(key, QString("a list of at most %1").arg(most));
    return length;
}

void JsonFields::objects(const char* key, std::size_t count,
                         const std::function<void(JsonFields&, std::size_t)>& describe) {
    const QJsonArray given = object_.value(key).toArray();
    QJsonArray made;
    for (std::size_t i = 0; i < count; ++i) {
        made.append(nested(key + QString("[%1]").arg(i), given.at(static_cast<qsizetype>(i)),
                           [&](JsonFields& fields) { describe(fields, i); }));
    }
    if (!reading_ && count > 0) object_.insert(key, made);
}

} // namespace h5prism::ui

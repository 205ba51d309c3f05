#pragma once

#include "engine/core/error.hpp"
#include "engine/core/source.hpp"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace h5prism::ui {

/// The word that stands for each value of a type.
template <class T>
using Words = std::initializer_list<std::pair<T, const char*>>;

/// One JSON object that is being read or written. The same calls do either, so a format is described once.
/// Reading passes over keys that are not asked for, and throws Damaged, naming the key, for a wrong value.
class JsonFields {
public:
    using Describe = std::function<void(JsonFields&)>;

    /// The first version of the format in which a name may be remote.
    static constexpr int kRemoteVersion = 3;

    /// For writing. File names are relative to `folder`, or with none absolute.
    explicit JsonFields(std::filesystem::path folder) : folder_(std::move(folder)) {}
    /// For reading. `place` goes before a key in messages.
    JsonFields(std::filesystem::path folder, QJsonObject object, QString place = {});

    [[nodiscard]] bool isReading() const { return reading_; }
    [[nodiscard]] bool has(const char* key) const { return object_.contains(key); }
    [[nodiscard]] const QJsonObject& written() const { return object_; }

    /// Says that a reader of an earlier version of the format would refuse or misread what is being written.
    /// A reader gives the version that it has found.
    void needVersion(int version) { *version_ = std::max(*version_, version); }
    /// The highest version that this object, or any within it, needs.
    [[nodiscard]] int neededVersion() const { return *version_; }

    /// False and 0 are not written, and are what an absent key means.
    void flag(const char* key, bool& value);
    void index(const char* key, std::uint64_t& value);
    void index(const char* key, std::optional<std::uint64_t>& value);
    /// These keys must be there.
    void number(const char* key, double& value, double least, double most);
    void text(const char* key, QString& value);
    /// Bytes, which are written as {"hex": ...} unless they are UTF-8.
    void name(const char* key, std::string& value);
    /// `value` is an absolute name. In versions before kRemoteVersion, even a name that looks like a URL is
    /// read as that of a local file.
    void fileName(const char* key, std::string& value);
    /// Treats each file that the expression names as `fileName` does.
    void expression(const char* key, Source& value);

    /// An absent key means the first word.
    template <class T>
    void word(const char* key, T& value, std::type_identity_t<Words<T>> words) {
        QStringList texts;
        for (const auto& each : words) texts.append(each.second);
        const auto own = std::ranges::find(words, value, &std::pair<T, const char*>::first);
        value = words.begin()[choice(key, texts, own == words.end() ? 0 : own - words.begin())].first;
    }

    /// An empty object is not written, and is what an absent key means.
    void object(const char* key, const Describe& describe);

    template <class T, class DescribeOne>
    void optional(const char* key, std::optional<T>& value, DescribeOne describe) {
        if (reading_) value = has(key) ? std::optional(T{}) : std::nullopt;
        if (value) object(key, [&](JsonFields& fields) { describe(fields, *value); });
    }

    /// A list of at most `most` objects. An empty one is not written.
    template <class T, class DescribeOne>
    void list(const char* key, std::vector<T>& items, std::size_t most, DescribeOne describe) {
        if (reading_) items = std::vector<T>(lengthOf(key, most));
        objects(key, items.size(), [&](JsonFields& fields, std::size_t i) { describe(fields, items[i]); });
    }

    [[nodiscard]] Error wrong(const QString& key, const QString& expectation) const;

private:
    [[nodiscard]] std::string storedName(const std::string& file);
    [[nodiscard]] std::string wholeName(const std::string& stored) const;
    [[nodiscard]] qsizetype choice(const char* key, const QStringList& words, qsizetype chosen);
    [[nodiscard]] std::size_t lengthOf(const char* key, std::size_t most) const;
    void objects(const char* key, std::size_t count,
                 const std::function<void(JsonFields&, std::size_t)>& describe);
    /// Reads `given`, or returns what was written.
    QJsonObject nested(const QString& key, const QJsonValue& given, const Describe& describe) const;

    std::filesystem::path folder_;
    QJsonObject object_;
    QString place_;
    bool reading_ = false;
    std::shared_ptr<int> version_ = std::make_shared<int>(1);
};

} // namespace h5prism::ui

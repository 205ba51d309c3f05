#include "ui/widgets/text.hpp"

#include "engine/core/number_text.hpp"

#include <QJsonDocument>
#include <QLocale>

#include <algorithm>

namespace h5prism::ui {

namespace {

/// Of the JSON list or empty object that `text` starts with, if it holds no strings, lists or objects; else
/// 0.
qsizetype flatListLength(QStringView text) {
    constexpr QStringView kStructure = u"[]{}\"";
    if (text[0] != u'[' && text[0] != u'{') return 0;
    const auto* next = std::find_first_of(text.begin() + 1, text.end(), kStructure.begin(), kStructure.end());
    return *next == u']' || *next == u'}' ? next - text.begin() + 1 : 0;
}

} // namespace

QString toText(std::string_view bytes) {
    return QString::fromUtf8(bytes.data(), static_cast<qsizetype>(bytes.size()));
}

QString oneLine(std::string_view bytes) {
    constexpr std::size_t kLongest = 1000;
    QString text = toText(bytes.substr(0, kLongest));
    for (QChar& c : text) {
        if (c.unicode() < 0x20) c = QChar(0x2400 + c.unicode());
    }
    return bytes.size() > kLongest ? text + u'…' : text;
}

QString plainTip(const QString& text) {
    if (text.isEmpty()) return {};
    return "<p style='white-space:pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

QString readable(const QString& text) {
    if (QJsonDocument::fromJson(text.toUtf8()).isNull()) return text;
    // Only white space is changed: writing the parsed document would sort keys and round numbers.
    QString result;
    qsizetype depth = 0;
    const auto newLine = [&] { result += u'\n' + QString(2 * depth, u' '); };
    bool quoted = false;
    for (qsizetype i = 0; i < text.size(); ++i) {
        const QChar c = text[i];
        if (c == u'"') quoted = !quoted;
        if (quoted) {
            result += c;
            if (c == u'\\') result += text[++i];
            continue;
        }
        if (c.isSpace()) continue;
        if (const qsizetype length = flatListLength(QStringView(text).mid(i))) {
            result += text.mid(i, length).simplified();
            i += length - 1;
            continue;
        }
        if (c == u'}' || c == u']') {
            --depth;
            newLine();
        }
        result += c;
        if (c == u'{' || c == u'[') ++depth;
        if (c == u'{' || c == u'[' || c == u',') newLine();
        if (c == u':') result += u' ';
    }
    return result;
}

QString shapeText(Extents extents, bool reversed) {
    if (reversed) std::ranges::reverse(extents);
    return toText(formatExtents(extents)).replace(u'x', u'×');
}

QString countText(std::uint64_t count) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(count));
}

QString bytesText(std::uint64_t bytes) { return toText(formatBytes(bytes)); }

QString secondsText(double seconds) {
    if (seconds >= 1) return QString::number(seconds, 'f', 1) + " s";
    return QString::number(seconds * 1000, 'f', seconds < 0.01 ? 1 : 0) + " ms";
}

QString rateText(double amount, double seconds, const char* unit) {
    if (seconds <= 0 || amount <= 0) return {};
    double rate = amount / seconds;
    QString prefix;
    for (const char* larger : {"k", "M", "G", "T", "P"}) {
        if (rate < 999.5) break;
        rate /= 1000;
        prefix = larger;
    }
    return QString::number(rate, 'g', 3) + ' ' + prefix + unit;
}

} // namespace h5prism::ui

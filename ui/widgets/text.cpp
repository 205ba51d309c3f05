#include "ui/widgets/text.hpp"

#include "engine/core/number_text.hpp"

#include <QLocale>

#include <algorithm>

namespace h5prism::ui {

QString toText(std::string_view bytes) {
    return QString::fromUtf8(bytes.data(), static_cast<qsizetype>(bytes.size()));
}

QString oneLine(std::string_view bytes, std::size_t longest) {
    QString text = toText(bytes.substr(0, longest));
    for (QChar& c : text) {
        if (c.unicode() < 0x20) c = QChar(0x2400 + c.unicode());
    }
    return bytes.size() > longest ? text + u'…' : text;
}

QString capitalised(const QString& text) { return text.left(1).toUpper() + text.mid(1); }

QString plainTip(const QString& text) {
    if (text.isEmpty()) return {};
    return "<p style='white-space:pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

QString shapeText(Extents extents, bool reversed) {
    if (reversed) std::ranges::reverse(extents);
    return toText(formatExtents(extents)).replace(u'x', u'×');
}

QString countText(std::uint64_t count) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(count));
}

QString percentText(std::uint64_t done, std::uint64_t total) {
    const long double percent = total == 0 ? 0 : 100.0L * std::min(done, total) / total;
    return QString("%1 %").arg(static_cast<int>(percent));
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

#include "ui/session/named_expressions.hpp"

#include <QRegularExpression>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr qsizetype kLongestExpressionName = 60;

QString usableName(const QString& wish) {
    static const QRegularExpression kOthers("[^A-Za-z0-9_]+");
    static const QStringList kReserved{"let", "and", "or",   "not",  "pi",
                                       "nan", "inf", "None", "True", "False"};
    const QString name = wish.split(kOthers, Qt::SkipEmptyParts).join('_').left(kLongestExpressionName);
    if (name.isEmpty()) return "expression";
    return name[0].isDigit() || kReserved.contains(name) ? '_' + name : name;
}

} // namespace

const NamedExpression* NamedExpressions::named(const QString& name) const {
    const auto found = std::ranges::find(all_, name, &NamedExpression::name);
    return found == all_.end() ? nullptr : &*found;
}

QString NamedExpressions::nameOf(const Source& source) const {
    const auto found =
        std::ranges::find_if(all_, [&](const auto& each) { return each.source.path == source.path; });
    return found == all_.end() ? QString() : found->name;
}

void NamedExpressions::keep(const QString& name, const Source& source) {
    const QString stem = usableName(name);
    NamedExpression kept{stem, {{}, source.path}};
    for (int number = 2; named(kept.name) && named(kept.name)->source != kept.source; ++number)
        kept.name = stem + '_' + QString::number(number);
    const auto same = std::ranges::find(all_, kept.source, &NamedExpression::source);
    if (same == all_.end()) all_.push_back(kept);
    else if (std::exchange(*same, kept) == kept) return;
    emit changed();
}

void NamedExpressions::remove(const Source& source) {
    const std::string text = source.path; // It may be that of an entry.
    if (std::erase_if(all_, [&](const auto& each) { return each.source.path == text; }) > 0) emit changed();
}

} // namespace h5prism::ui

#include "ui/forms/einsum_text.hpp"

#include <QStringList>

namespace h5prism::ui {
namespace {

/// "ijk" for 3.
QString modes(std::size_t count) {
    return QString("ijklmnopqrstuvwxyzabcdefghIJKLMN").left(static_cast<qsizetype>(count));
}

QString backwards(QString term) {
    std::ranges::reverse(term);
    return term;
}

/// The letters that occur once, in alphabetical order. The unnamed axes are the slowest.
QString impliedResult(const QString& operands, bool reversed) {
    QString result;
    for (const QChar letter : operands) {
        if (letter.isLetter() && operands.count(letter) == 1) result += letter;
    }
    std::ranges::sort(result);
    if (!operands.contains("...")) return result;
    return reversed ? result + "..." : "..." + result;
}

} // namespace

QString presetName(Preset preset) {
    return QStringList{"Matrix product", "Gram matrix", "Trace", "Transpose"}.at(static_cast<int>(preset));
}

QString presetMeaning(Preset preset, AxisOrder order) {
    const QString matrix = order.reversed ? "the first two dims" : "the last two axes";
    switch (preset) {
    case Preset::MatrixProduct:
        return "Multiplies the matrices in " + matrix + ", once for each index of any others.";
    case Preset::Gram:
        return "The data times its conjugate transpose, between the indices of its first axis. It is no "
               "covariance: no mean is subtracted, and the sums are not divided. Derive > Covariance does "
               "that.";
    case Preset::Trace: return "Sums the diagonal of " + matrix + ", once for each index of any others.";
    case Preset::Transpose: break;
    }
    return "Reverses all axes. Complex values are not conjugated.";
}

QString presetExpression(Preset preset, std::size_t firstRank, std::size_t secondRank, AxisOrder order) {
    // Matrices are stacked along the slowest axes.
    const auto stacked = [order](const QString& term, std::size_t rank) -> QString {
        if (rank <= 2) return term;
        return order.reversed ? term + "..." : "..." + term;
    };
    switch (preset) {
    case Preset::MatrixProduct: {
        const QString row = firstRank > 1 ? "i" : "";
        const QString column = secondRank > 1 ? "k" : "";
        return stacked(row + 'j', firstRank) + ',' + stacked('j' + column, secondRank) + "->" +
               stacked(row + column, std::max(firstRank, secondRank));
    }
    case Preset::Gram: {
        const QString others = modes(firstRank).mid(1);
        return 'A' + others + ",B" + others + "->AB";
    }
    case Preset::Trace: return stacked("ii", firstRank) + "->" + stacked({}, firstRank);
    case Preset::Transpose: break;
    }
    return modes(firstRank) + "->" + backwards(modes(firstRank));
}

QString mirroredExpression(const QString& expression, bool fromReversed) {
    const QString operands = expression.section("->", 0, 0);
    QStringList terms = operands.split(',');
    for (QString& term : terms) term = backwards(term);
    return terms.join(',') + "->" +
           backwards(expression.contains("->") ? expression.section("->", 1)
                                               : impliedResult(operands, fromReversed));
}

} // namespace h5prism::ui

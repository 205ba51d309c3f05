#include "ui/shell/derivations.hpp"

#include "engine/core/error.hpp"
#include "ui/widgets/text.hpp"

#include <QComboBox>
#include <QLineEdit>

namespace h5prism::ui {

QString Starting::nameWith(const char* ending) const {
    const bool isNameless = subject.source.isExpression() && subject.givenName.isEmpty();
    return isNameless ? ending : subject.name() + '_' + ending;
}

recipes::Operand operandOf(const Subject& subject) {
    return {{subject.source.file, subject.source.path}, subject.extents(), subject.dtype().value()};
}

std::function<std::size_t()> addAxisChoice(DeriveBar& bar, const Starting& from, std::size_t first) {
    if (from.rank() == 1) return [] { return std::size_t{0}; };
    const AxisOrder order = bar.session().axisOrder();
    const auto listed = [order, rank = from.rank()](std::size_t place) {
        return order.reversed ? rank - 1 - place : place;
    };
    QStringList names;
    for (std::size_t place = 0; place < from.rank(); ++place) {
        const QString label = from.subject.axisLabel(listed(place)).left(24);
        names << (label.isEmpty() ? order.axisName(listed(place), from.rank()) : label) + " (" +
                     countText(from.subject.extents()[listed(place)]) + ')';
    }
    const QComboBox* box = bar.addChoice("Along", names, static_cast<int>(listed(first)));
    return [=] { return listed(static_cast<std::size_t>(box->currentIndex())); };
}

std::uint64_t wholeNumberIn(const QLineEdit& field, std::uint64_t least, std::uint64_t most) {
    bool isNumber = false;
    const std::uint64_t number = field.text().trimmed().toULongLong(&isNumber);
    if (isNumber && number >= least && number <= most) return number;
    const QString limits =
        "from " + countText(least) + (most == UINT64_MAX ? " up" : " to " + countText(most));
    throw Error(Status::InvalidArgument, (field.objectName() + " is a whole number " + limits).toStdString());
}

} // namespace h5prism::ui

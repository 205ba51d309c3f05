#include "engine/core/error.hpp"
#include "engine/protocol/hosts.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/forms/source_field.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/shell/derivations.hpp"
#include "ui/widgets/text.hpp"

#include <QComboBox>
#include <QRegularExpression>

#include <algorithm>
#include <cstring>

namespace h5prism::ui {
namespace {

/// One set of arrays that "Join these" could join.
struct Parts {
    QString text;
    std::vector<Source> sources;
};

/// Lists the sets that the user may mean, the most likely one first.
std::vector<Parts> partsToJoin(const Session& session, const Starting& from) {
    std::vector<Parts> found;
    if (from.selected.size() > 1)
        found.push_back({"The " + countText(from.selected.size()) + " selected datasets", from.selected});
    const Source own = operandOf(from.subject).source;
    if (own.isExpression()) return found;

    std::vector<Source> inOpenFiles;
    const QString suffix = toText(own.file).section('.', -1);
    for (const std::string& file : session.files()) {
        if (toText(file).section('.', -1) == suffix && !protocol::isScratchFile(file) &&
            protocol::hostOf(file) == protocol::hostOf(own.file))
            inOpenFiles.push_back({file, own.path});
    }
    std::ranges::sort(inOpenFiles, [](const Source& first, const Source& second) {
        return strverscmp(first.file.c_str(), second.file.c_str()) < 0;
    });
    const Source& unsliced = from.subject.description->source;
    if (const std::string pattern = recipes::patternLike(unsliced.path, false);
        pattern.ends_with('*') || pattern.ends_with('?')) {
        const protocol::Description& shown = *from.subject.description;
        const Source alike =
            Source{own.file, pattern}.sliced(formatSlice(shown.selection, shown.fullExtents));
        found.push_back({"Datasets named " + briefName(alike), {alike}});
    }
    if (inOpenFiles.size() > 1)
        found.push_back({"This path in " + countText(inOpenFiles.size()) + " open files", inOpenFiles});
    if (const std::string pattern = recipes::patternLike(own.file, true); isPattern(pattern))
        found.push_back({"This path in files named " + briefName({pattern}), {{pattern, own.path}}});
    return found;
}

/// Empty for a blank field. It goes into the expression as it is typed, so that no digit is lost.
std::string limitIn(const QLineEdit& field) {
    static const QRegularExpression kNumber(R"(^(-?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf)|nan|)$)");
    const QString text = field.text().trimmed();
    if (text.contains(kNumber)) return text.toStdString();
    throw Error(Status::InvalidArgument, "'" + text.toStdString() + "' is not a number");
}

/// Empty for a blank field.
std::optional<recipes::Operand> operandIn(const SourceField& field) {
    const Subject* subject = field.subject();
    if (subject == nullptr) return {};
    if (subject->dtype()) return operandOf(*subject);
    throw Error(Status::InvalidArgument, subject->name().toStdString() + " holds no numbers");
}

void deriveCombined(DeriveBar& bar, const Starting& from, char sign) {
    const bool subtracts = sign == '-';
    bar.begin(subtracts ? "Subtract" : "Divide");
    SourceField* other = bar.addSource(subtracts ? "Minus" : "By");
    QComboBox* taken = bar.addChoice("Take", {"Its values", "The mean of its frames"});
    bar.run(
        [=, chosen = Source()]() mutable -> std::optional<Derived> {
            const recipes::Operand x = operandOf(from.subject);
            const std::optional<recipes::Operand> operand = operandIn(*other);
            if (!operand) return {};
            if (std::exchange(chosen, operand->source) != operand->source)
                taken->setCurrentIndex(recipes::fitsOnlyAsMean(x, *operand) ? 1 : 0);
            return Derived{recipes::combined(x, sign, *operand, taken->currentIndex() == 1),
                           from.nameWith(subtracts ? "minus_" : "over_") + other->subject()->name()};
        },
        other);
}

} // namespace

void deriveJoined(DeriveBar& bar, const Starting& from) {
    bar.begin("Join");
    const std::vector<Parts> parts = partsToJoin(bar.session(), from);
    if (parts.empty()) {
        return bar.run([]() -> std::optional<Derived> {
            throw Error(Status::InvalidArgument,
                        "Select the datasets in the tree with Ctrl or Shift, or open each of the files");
        });
    }
    QStringList texts;
    for (const Parts& each : parts) texts << each.text;
    const QComboBox* which = bar.addChoice("Parts", texts);

    // 2-D arrays are stacked on a new axis by default, unless their first axis is unlimited or holds dates.
    const ObjectInfo& info = *from.subject.description;
    const bool grows = info.storage && !info.storage->maxExtents.empty() && !info.storage->maxExtents[0];
    const bool continues =
        from.rank() == 2 ? grows || !info.meaning.axes.at(0).calendar.empty() : from.rank() > 0;
    QStringList ways{"On a new axis"};
    if (from.rank() > 0) ways << "End to end";
    const QComboBox* way = bar.addChoice("Place", ways, continues ? 1 : 0);
    const auto axis = from.rank() > 0 ? addAxisChoice(bar, from, 0) : std::function<std::size_t()>();
    bar.run([=, &bar] {
        const bool stacks = way->currentIndex() == 0;
        bar.showField("Along", !stacks);
        return Derived{recipes::joined(parts.at(static_cast<std::size_t>(which->currentIndex())).sources,
                                       stacks ? std::nullopt : std::optional(axis())),
                       from.nameWith("joined")};
    });
}

void deriveMasked(DeriveBar& bar, const Starting& from) {
    bar.begin("Mask");
    const SourceField* judge = bar.addSource("Where", "These values, or drag others");
    const QComboBox* test = bar.addChoice("Are", {"Equal to", "Above", "Below", "Between", "Outside"});
    QLineEdit* first = bar.addText("Value", {});
    const QLineEdit* second = bar.addText("And", {});
    bar.run(
        [=, &bar]() -> std::optional<Derived> {
            const auto chosen = static_cast<recipes::Test>(test->currentIndex());
            const bool isRange = chosen >= recipes::Test::Between;
            bar.showField("And", isRange);
            std::string low = limitIn(*first);
            std::string high = isRange ? limitIn(*second) : low;
            if (low.empty() || high.empty()) return {};
            if (std::strtold(low.c_str(), nullptr) > std::strtold(high.c_str(), nullptr)) low.swap(high);
            const recipes::Operand x = operandOf(from.subject);
            return Derived{recipes::masked(x, operandIn(*judge).value_or(x), chosen, low, high),
                           from.nameWith("masked")};
        },
        first);
    if (!from.marked || from.subject.holdsComplex()) return;
    bar.await(bar.session().engine().send(protocol::ElementRequest{from.subject.source, *from.marked},
                                          [first, &bar](const Outcome<ValueNode>& outcome) {
                                              if (!outcome || outcome.reply->value.kind != CellKind::Number)
                                                  return;
                                              first->setText(toText(outcome.reply->value.text));
                                              first->selectAll();
                                              bar.refresh();
                                          }));
}

void deriveDifference(DeriveBar& bar, const Starting& from) { deriveCombined(bar, from, '-'); }

void deriveRatio(DeriveBar& bar, const Starting& from) { deriveCombined(bar, from, '/'); }

void deriveFlatFielded(DeriveBar& bar, const Starting& from) {
    bar.begin("Flat-field");
    SourceField* flat = bar.addSource("Flat");
    const SourceField* dark = bar.addSource("Dark", "None, or drag it here");
    const QComboBox* result = bar.addChoice("As", {"Transmission", "Attenuation (−log)"});
    bar.run(
        [=]() -> std::optional<Derived> {
            const std::optional<recipes::Operand> frames = operandIn(*flat);
            if (!frames) return {};
            const bool takesLogarithm = result->currentIndex() == 1;
            return Derived{
                recipes::flatFielded(operandOf(from.subject), operandIn(*dark), *frames, takesLogarithm),
                from.nameWith(takesLogarithm ? "attenuation" : "transmission")};
        },
        flat);
}

void deriveError(DeriveBar& bar, const Starting& from) {
    bar.begin("Error");
    SourceField* reference = bar.addSource("Against");
    const auto axis = addAxisChoice(bar, from, from.across);
    const QComboBox* measure =
        bar.addChoice("As", {"RMS error", "EVM in %"}, from.subject.holdsComplex() ? 1 : 0);
    bar.run(
        [=]() -> std::optional<Derived> {
            const std::optional<recipes::Operand> ideal = operandIn(*reference);
            if (!ideal) return {};
            if (ideal->extents.size() > from.rank())
                throw Error(Status::InvalidArgument,
                            "The reference has more axes than the data; give a slice of it");
            const bool isEvm = measure->currentIndex() == 1;
            return Derived{recipes::errorAlong(operandOf(from.subject), *ideal, axis(), isEvm),
                           from.nameWith(isEvm ? "evm_percent" : "rms_error"), ViewId::Plot};
        },
        reference);
}

void deriveCovariance(DeriveBar& bar, const Starting& from) {
    bar.begin("Covariance");
    // There are mostly fewer variables than observations.
    const Extents& extents = from.subject.extents();
    const auto shortest = std::ranges::min_element(
        extents, {}, [](std::uint64_t extent) { return extent > 1 ? extent : UINT64_MAX; });
    const auto axis = addAxisChoice(bar, from, static_cast<std::size_t>(shortest - extents.begin()));
    bar.run([=] {
        return Derived{recipes::covariance(operandOf(from.subject), axis()), from.nameWith("covariance")};
    });
}

} // namespace h5prism::ui

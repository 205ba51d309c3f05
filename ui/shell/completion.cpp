#include "ui/shell/completion.hpp"

#include "engine/core/expression_text.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"
#include "ui/theme/icons.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/text.hpp"

#include <QRegularExpression>

namespace h5prism::ui {
namespace {

constexpr std::size_t kMostCompletions = 60;

/// The text with "0" in place of each source and quotation that is closed.
QString codeOf(const QString& text) {
    static const QRegularExpression kQuoted(R"('[^']*'|"[^"]*"|`[^`]*`)");
    const std::string bytes = text.toStdString();
    std::string code;
    std::size_t copied = 0;
    for (const Braces& braces : bracesIn(bytes)) {
        code.append(bytes, copied, braces.begin - copied) += '0';
        copied = braces.end;
    }
    return toText(code).replace(kQuoted, "0") + toText(std::string_view(bytes).substr(copied));
}

QString lastWordOf(const QString& text) {
    static const QRegularExpression kLastWord(R"((?<![\w])[A-Za-z_]\w*$)");
    return kLastWord.match(text.right(100)).captured();
}

/// Escapes a name for use within an expression's braces.
QString escaped(const QString& name) {
    return QString(name).replace('\\', R"(\\)").replace('{', R"(\{)").replace('}', R"(\})");
}

} // namespace

Completer::Completer(Session& session, TreeModel& tree, std::function<void()> onLearned)
    : session_(session), tree_(tree), onLearned_(std::move(onLearned)) {
    connect(&tree_, &TreeModel::dataChanged, this, [this] { onLearned_(); }, Qt::QueuedConnection);
}

void Completer::askForFunctions() {
    if (!functions_.empty() || asking_.pending()) return;
    asking_ =
        session_.engine().send(protocol::FunctionsRequest{}, [this](Outcome<protocol::FunctionList> outcome) {
            if (!outcome) return;
            functions_ = std::move(outcome.reply->functions);
            onLearned_();
        });
}

std::vector<Completion> Completer::complete(const QString& head, const Source& context) {
    if (!head.startsWith('='))
        return head.isEmpty() ? std::vector<Completion>() : completeSource({}, head, context, false);
    askForFunctions();
    const QString code = codeOf(head);
    const qsizetype brace = code.indexOf('{');
    if (brace < 0) return completeWord(head);
    const QString typed = code.mid(brace + 1);
    return completeSource(head.chopped(typed.size()), typed, context, true);
}

std::vector<Completion> Completer::completeSource(const QString& before, const QString& typed,
                                                  const Source& context, bool isInBraces) {
    const auto written = [isInBraces](const QString& name) { return isInBraces ? escaped(name) : name; };
    std::vector<Completion> found;
    const qsizetype split = typed.indexOf("::");
    const bool namesPath = split >= 0 || typed.startsWith('/');
    if (namesPath || typed.isEmpty()) {
        const std::string home = homeFileOf(context);
        const std::string file =
            split < 0 ? home : session_.resolveFile(typed.left(split).toStdString(), home);
        const QString path = split < 0 ? typed : typed.mid(split + 2);
        const QString start = path.section('/', -1);
        const QString group = path.chopped(start.size());
        const QString kept = before + typed.chopped(start.size()) + (group.isEmpty() ? "/" : "");
        const Source parent{file, (group.startsWith('/') ? group : '/' + group).toStdString()};
        for (const QModelIndex& member :
             tree_.membersStartingWith(parent, start.toStdString(), kMostCompletions)) {
            const QString name = toText(tree_.sourceOf(member)->path).section('/', -1);
            const QString end = tree_.hasChildren(member) ? "/" : (isInBraces ? "}" : "");
            const QString shape = member.siblingAtColumn(TreeModel::ShapeColumn).data().toString();
            found.push_back({member.data().toString(),
                             shape + "  " + member.siblingAtColumn(TreeModel::TypeColumn).data().toString(),
                             member.data(Qt::DecorationRole).value<QIcon>(), kept + written(name) + end});
        }
    }
    const std::vector<std::string> files = namesPath ? std::vector<std::string>() : session_.knownFiles();
    for (const std::string& file : files) {
        if (found.size() == kMostCompletions) break;
        const QString name = toText(distinctName(file, files));
        if (name.startsWith(typed) && tree_.holds(file))
            found.push_back({tree_.titleOf(file), {}, icon(Icon::File), before + written(name) + "::/"});
    }
    return found;
}

std::vector<Completion> Completer::completeWord(const QString& head) const {
    const QString word = lastWordOf(head);
    std::vector<Completion> found;
    if (word.isEmpty() || codeOf(head).count('\'') % 2 != 0) return found;
    const QString before = head.chopped(word.size());
    for (const NamedExpression& each : session_.expressions().all()) {
        if (each.name.startsWith(word))
            found.push_back({each.name, briefName(each.source), icon(Icon::Expression), before + each.name});
    }
    for (const protocol::FunctionHelp& each : functions_) {
        if (toText(each.name).startsWith(word))
            found.push_back(
                {toText(each.signature), toText(each.summary), {}, before + toText(each.name) + '('});
    }
    return found;
}

QString Completer::helpFor(const QString& head) const {
    const QString code = codeOf(head);
    int depth = 0;
    for (qsizetype at = code.size(); at-- > 0;) {
        depth += code[at] == ')' ? 1 : (code[at] == '(' ? -1 : 0);
        if (depth >= 0) continue;
        depth = 0;
        const auto function = std::ranges::find(functions_, lastWordOf(code.left(at)).toStdString(),
                                                &protocol::FunctionHelp::name);
        if (function != functions_.end()) return toText(function->signature + "   " + function->summary);
    }
    return {};
}

} // namespace h5prism::ui

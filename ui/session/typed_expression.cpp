#include "ui/session/typed_expression.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/client/url_secrets.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/text.hpp"

#include <QRegularExpression>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Returns a function that turns a file's name, as it is typed while `context` is shown, into its whole name.
/// It reads `context` only once, as that may have a thousand sources.
std::function<std::string(const std::string&)> fileFinder(const Session& session, const Source& context) {
    const std::vector<Source> shown = sourcesIn(context);
    const std::string neighbour =
        shown.empty() || protocol::isScratchFile(shown[0].file) ? "" : shown[0].file;
    return [&session, neighbour, home = homeFileOf(context)](const std::string& typed) {
        if (typed.starts_with('/') || isRemote(typed)) return absoluteName(typed);
        const std::string known = session.resolveFile(typed, home);
        const bool liesBeside = known.find('/') == std::string::npos;
        return absoluteName(liesBeside ? folderOf(neighbour) + known : known);
    };
}

/// "let dark = (...); " for each named expression that the text uses and does not define itself.
std::string definitionsFor(const Source& expression, const NamedExpressions& names) {
    static const QRegularExpression kQuoted(R"('[^']*'|"[^"]*"|`[^`]*`)");
    const QString code =
        toText(rewriteSources(expression, [](const Source&) { return std::string("0"); })).remove(kQuoted);
    std::string definitions;
    for (const NamedExpression& each : names.all()) {
        // A function, a method and a keyword argument of that name are something else.
        const QRegularExpression use(R"((?<![\w.]))" + each.name + R"(\b(?!\s*(\(|=(?!=))))");
        const QRegularExpression definition(R"(\blet\s+)" + each.name + R"(\b)");
        if (code.contains(use) && !code.contains(definition))
            definitions += "let " + each.name.toStdString() + " = " + asOperand(each.source) + "; ";
    }
    return definitions;
}

} // namespace

TypedExpression::TypedExpression(const Session& session, const QString& text, const Source& context)
    : typed_(text.toStdString()) {
    std::string home = homeFileOf(context);
    if (home.empty() && !session.files().empty()) home = session.files().back();
    source_ = withFilesRenamed({home, typed_}, fileFinder(session, context));
    renameUrls(source_, publicName); // Those in conditions.
    resolved_ = source_.path;
    if (const NamedExpression* named = session.expressions().named(text.mid(1).trimmed()))
        source_ = named->source;
    else source_.path.insert(1, definitionsFor(source_, session.expressions()));
}

qsizetype TypedExpression::typedPosition(std::size_t byte) const {
    const std::size_t fromEnd = source_.path.size() - std::min(byte, source_.path.size());
    if (fromEnd >= resolved_.size()) return 1; // It lies in a named expression.
    const std::size_t resolved = resolved_.size() - fromEnd;
    const std::vector<Braces> before = bracesIn(typed_);
    const std::vector<Braces> after = bracesIn(resolved_);
    std::size_t typed = resolved;
    for (std::size_t i = 0; i < std::min(before.size(), after.size()) && after[i].begin < resolved; ++i)
        typed = resolved < after[i].end ? before[i].begin : before[i].end + (resolved - after[i].end);
    return toText(std::string_view(typed_).substr(0, typed)).size();
}

QString typedText(const Session& session, const Source& expression) {
    const std::vector<Source> sources = sourcesIn(expression);
    const std::string home = homeFileOf(expression);
    const bool isOneFile = std::ranges::all_of(
        sources, [&](const Source& each) { return each.file == home && !isWholeFile(each); });
    const std::vector<std::string> known = session.knownFiles();
    const auto wholeName = fileFinder(session, expression);
    return toText(rewriteSources(expression, [&](const Source& each) {
        if (isOneFile) return asOperand(each, home);
        const std::string name = distinctName(each.file, known);
        const bool leadsBack = wholeName(name) == each.file;
        return shortOperand({leadsBack ? name : each.file, each.path});
    }));
}

std::string shortOperand(const Source& source) {
    std::string text = asOperand(source);
    if (source.path == "/" && !source.file.starts_with('/') && !isRemote(source.file))
        text.erase(text.rfind("::/"), 3);
    return text;
}

bool startsWithFile(const QString& typed) {
    static const QRegularExpression kSlicedPath(R"(^/((?!::|\.npy\[).)*\[[^\]]*::.*\])");
    return isRemote(typed.toStdString()) || (typed.contains("::") && !typed.contains(kSlicedPath));
}

} // namespace h5prism::ui

#include "ui/session/expression_sources.hpp"

#include "engine/core/expression_text.hpp"
#include "ui/session/file_names.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace h5prism::ui {
namespace {

constexpr qsizetype kLongestBriefName = 56;
constexpr std::size_t kMostFilesToldApart = 4;

/// Braces that hold no source are left as they are, and the engine reports the mistake.
bool namesSource(const Braces& braces) {
    return !braces.content.empty() && !braces.content.starts_with("::") && !braces.content.starts_with('=');
}

/// Whether an index after the text would apply to all of it.
bool isOneTerm(const QString& text) {
    int depth = 0;
    for (const QChar letter : text) {
        if (letter == '(' || letter == '[') ++depth;
        else if (letter == ')' || letter == ']') --depth;
        else if (depth == 0 && !letter.isLetterOrNumber() && letter != '_' && letter != '.') return false;
    }
    return true;
}

} // namespace

std::vector<Source> sourcesIn(const Source& source) {
    if (!source.isExpression()) return {source};
    std::vector<Source> sources;
    for (const Braces& braces : bracesIn(source.path)) {
        if (namesSource(braces)) sources.push_back(sourceInBraces(braces.content, source));
    }
    return sources;
}

bool namesFile(const Source& source, const std::string& file) {
    return std::ranges::count(sourcesIn(source), file, &Source::file) > 0;
}

std::string rewriteSources(const Source& expression,
                           const std::function<std::string(const Source&)>& textOf) {
    std::string text;
    std::size_t copied = 0;
    for (const Braces& braces : bracesIn(expression.path)) {
        if (!namesSource(braces)) continue;
        text.append(expression.path, copied, braces.begin - copied);
        text += textOf(sourceInBraces(braces.content, expression));
        copied = braces.end;
    }
    return text.append(expression.path, copied);
}

Source withFilesRenamed(const Source& source, const std::function<std::string(const std::string&)>& rename) {
    if (!source.isExpression()) return {rename(source.file), source.path};
    return {{}, rewriteSources(source, [&](const Source& each) {
                return asOperand({rename(each.file), each.path});
            })};
}

bool isWholeFile(const Source& source) { return source.path == "/" || source.path.starts_with("/["); }

std::vector<Source> browsableSourcesIn(const Source& source) {
    std::vector<Source> sources = sourcesIn(source);
    if (!source.isExpression()) return sources;
    std::erase_if(sources, [](const Source& each) {
        return isPattern(each.file) || (isWholeFile(each) && !isNpyFile(withoutQuery(each.file)));
    });
    return sources;
}

std::string homeFileOf(const Source& source) {
    const std::vector<Source> sources = browsableSourcesIn(source);
    return sources.empty() ? std::string() : sources[0].file;
}

QString briefName(const Source& source) {
    if (!source.isExpression()) {
        const bool isRoot = source.path.find_first_not_of('/') == std::string::npos;
        const std::string named = isRoot                ? source.file
                                  : isWholeFile(source) ? source.file + source.path.substr(1)
                                                        : source.path;
        return oneLine(named).section('/', -1, -1, QString::SectionSkipEmpty);
    }
    // Equal names in different files need their files, or a difference would read "x - x".
    std::map<QString, std::set<std::string>> filesByName;
    for (const Source& each : sourcesIn(source)) filesByName[briefName(each)].insert(each.file);
    const std::string text = rewriteSources(source, [&](const Source& each) {
        const QString name = briefName(each);
        const std::set<std::string>& files = filesByName[name];
        const bool needsFile = files.size() > 1 && files.size() <= kMostFilesToldApart;
        return (needsFile ? distinctName(each.file, {files.begin(), files.end()}) + ':' : "") +
               name.toStdString();
    });
    QString name = toText(text).mid(1).simplified();
    if (!isOneTerm(name)) name = '(' + name + ')';
    if (name.size() > kLongestBriefName)
        name = name.left(kLongestBriefName / 2) + u'…' + name.right(kLongestBriefName / 2);
    return oneLine(name.toStdString());
}

} // namespace h5prism::ui

#include "engine/service/ssh/renaming.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/requests.hpp"
#include "engine/service/ssh/enum_count.hpp"
#include "engine/service/ssh/reply_checks.hpp"

#include <map>

namespace h5prism::service {
namespace {

using namespace protocol;

/// Empty for text that is not a valid source. That is sent as it is, and the host reports the mistake.
std::optional<Source> plainSourceIn(const std::string& text) {
    if (text.empty() || text.starts_with("::") || text.starts_with('=')) return std::nullopt;
    return Source::parse(text);
}

/// Sources stand in braces in an expression, and in the filter of a table, which may itself be in braces.
void renameWithin(Source& source, const Renaming& renaming, unsigned depth) {
    constexpr unsigned kDeepest = 16;
    if (depth > kDeepest) throw Error(Status::LimitExceeded, "Sources in braces are nested too deeply");
    const std::size_t from =
        source.isExpression() ? 0 : std::min(source.path.find("[where "), source.path.size());
    const std::string_view text = std::string_view(source.path).substr(from);
    bool usesFile = !source.isExpression();
    std::string path = source.path.substr(0, from);
    std::size_t copied = 0;
    for (const Braces& braces : bracesIn(text)) {
        const bool isObject = isInCurrentFile(braces.content, source);
        usesFile |= isObject;
        std::optional<Source> inner = isObject ? std::nullopt : plainSourceIn(braces.content);
        if (!inner) continue;
        const Source before = *inner;
        renameWithin(*inner, renaming, depth + 1);
        if (*inner == before) continue;
        std::string content = inner->file + braces.content.substr(before.file.size());
        if (inner->path != before.path || isInCurrentFile(content, source)) content = inner->text();
        path.append(text.substr(copied, braces.begin - copied)).append(inBraces(content));
        copied = braces.end;
    }
    path += text.substr(copied);
    source.path = std::move(path);
    if (!source.file.empty()) (usesFile ? renaming.file : renaming.unusedFile)(source.file);
}

void renameSource(Source& source, const Renaming& renaming) {
    const Source before = source;
    renameWithin(source, renaming, 0);
    renaming.source(before, source);
}

/// Goes through every field of a message. A field's name tells whether its text is a file's name or a
/// sentence, so a new message needs no code here.
class Walk {
public:
    Walk(const Renaming& renaming, bool checks) : renaming_(renaming), checks_(checks) {}

    template <class T>
    void visit(T& value) {
        if constexpr (std::is_enum_v<T>) {
            if (checks_) requireSound(static_cast<std::size_t>(value) < enumCount<T>());
        } else if constexpr (!std::is_arithmetic_v<T>) {
            forEachField(value, [this](auto& field) { visit(field); });
            if constexpr (requires { checkRecord(value); }) {
                if (checks_) checkRecord(value);
            }
            renameFiles(value);
            renameInSentences(value);
        }
    }
    template <class T>
    void visit(std::optional<T>& value) {
        if (value) visit(*value);
    }
    template <class T, std::size_t Size>
    void visit(std::array<T, Size>& items) {
        for (T& item : items) visit(item);
    }
    template <class T>
    void visit(std::vector<T>& items) {
        if constexpr (!std::is_arithmetic_v<T>) {
            for (T& item : items) visit(item);
        }
    }
    void visit(std::string& /*text*/) {}

private:
    template <class T>
    void renameFiles(T& record) {
        if constexpr (requires { file(record.file); }) file(record.file);
        if constexpr (requires { file(record.files); }) file(record.files);
        if constexpr (requires { file(record.folder); }) file(record.folder);
        if constexpr (requires { file(record.layer); }) file(record.layer);
        if constexpr (requires { file(record.previous); }) file(record.previous);
    }
    void renameFiles(Source& source) { renameSource(source, renaming_); }
    void renameFiles(Destination& destination) { output(destination.file, IfExists::AddTo); }
    void renameFiles(ExportRequest& request) { output(request.file, replacing(request.options.replace)); }
    void renameFiles(ExportShapeRequest& request) { output(request.file, IfExists::Replace); }
    void renameFiles(ExportDrawingRequest& request) { output(request.file, replacing(request.replace)); }
    void renameFiles(EditRequest& request) {
        file(request.file);
        output(request.output, replacing(request.replace));
    }
    void renameFiles(SaveDraftRequest& request) {
        file(request.file);
        file(request.layer);
        output(request.output, IfExists::Replace);
    }
    void renameFiles(Edit& edit) {
        if (edit.kind != EditKind::Copy) return;
        const Source before = Source::parse(edit.value);
        Source after = before;
        renameSource(after, renaming_);
        if (after != before) edit.value = after.text();
    }
    void renameFiles(ExpressionProblem& problem) {
        renaming_.place(problem.begin);
        renaming_.place(problem.end);
    }
    void renameFiles(Finding& /*finding*/) {} // Its file is a path below two folders.

    template <class T>
    void renameInSentences(T& record) {
        if constexpr (requires { text(record.notes); }) text(record.notes);
        if constexpr (requires { text(record.message); }) text(record.message);
        if constexpr (requires { text(record.problem); }) text(record.problem);
        if constexpr (requires { text(record.reason); }) text(record.reason);
        if constexpr (requires { text(record.summary); }) text(record.summary);
        if constexpr (requires { text(record.detail); }) text(record.detail);
    }
    void renameInSentences(Fact& fact) { text(fact.value); }

    static IfExists replacing(bool replace) { return replace ? IfExists::Replace : IfExists::Refuse; }

    void output(std::string& name, IfExists ifExists) const {
        if (!name.empty()) renaming_.output(name, ifExists);
    }
    void file(std::string& name) const {
        if (!name.empty()) renaming_.file(name);
    }
    void file(std::vector<std::string>& names) const {
        for (std::string& name : names) file(name);
    }
    void text(std::string& sentence) const { renaming_.text(sentence); }
    void text(std::vector<std::string>& sentences) const {
        for (std::string& sentence : sentences) text(sentence);
    }

    const Renaming& renaming_;
    bool checks_;
};

template <class Request>
void renameRequest(Envelope& envelope, const Renaming& renaming) {
    auto request = decode<Request>(envelope.body);
    if constexpr (HasCommand<Request>) recordCommand(request, envelope.settings);
    Walk(renaming, false).visit(request);
    envelope.body = encode(request);
}

template <class Request>
std::string renameReply(std::string_view bytes, const Renaming& renaming, const std::string* request) {
    auto reply = decode<typename Request::Reply>(bytes);
    Walk(renaming, request != nullptr).visit(reply);
    if constexpr (requires(const Request& asked) { checkAnswer(asked, reply); }) {
        if (request != nullptr) checkAnswer(decode<Request>(*request), reply);
    }
    return encode(reply);
}

} // namespace

const RequestKind* findRequestKind(const std::string& name) {
    static const auto kinds = [] {
        std::map<std::string, RequestKind> all;
        Requests::forEach([&all]<class Request>(TypeTag<Request>) {
            all.emplace(Request::kName,
                        RequestKind{Request::kPurpose, renameRequest<Request>, renameReply<Request>});
        });
        return all;
    }();
    const auto found = kinds.find(name);
    return found == kinds.end() ? nullptr : &found->second;
}

} // namespace h5prism::service

#include "ui/shell/state_file.hpp"

#include "engine/core/file_descriptor.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/view_state_fields.hpp"

#include <QFile>
#include <QJsonDocument>

#include <fcntl.h>

namespace h5prism::ui {
namespace {

constexpr const char* kStateFormat = "h5prism state";
/// The highest version that can be read. A file is written in the lowest version that its content needs.
constexpr int kStateVersion = 3;
constexpr qint64 kMostStateBytes = 16 << 20;
constexpr std::size_t kMostSavedLabels = 1000;
constexpr std::size_t kMostSavedFiles = 10'000;
constexpr std::size_t kMostSavedExpressions = 1000;

/// Through a symbolic link, a state file's names are relative to where it really is.
std::filesystem::path folderOfState(const std::string& file) {
    if (file.empty()) return {};
    std::error_code error;
    const std::filesystem::path name = absoluteName(file);
    const std::filesystem::path real = is_symlink(name, error) ? canonical(name, error) : name;
    return (real.empty() ? name : real).parent_path();
}

void describePlace(JsonFields& fields, Place& place) {
    if (fields.isReading() ? !fields.has("difference") : !place.minus)
        return describeSource(fields, place.source);
    std::vector<Source> operands{place.source, place.minus.value_or(Source())};
    fields.list("difference", operands, 2, describeSource);
    if (operands.size() != 2) throw fields.wrong("difference", "a list of two sources");
    place = {operands[0], operands[1]};
}

void describeFigure(JsonFields& fields, FigureSettings& figure) {
    const auto number = [&](const char* key, double& value, FigureSettings::Limits limits) {
        fields.number(key, value, limits.least, limits.most);
    };
    number("width_mm", figure.width, FigureSettings::kSides);
    number("height_mm", figure.height, FigureSettings::kSides);
    number("dpi", figure.resolution, FigureSettings::kResolutions);
    number("text_pt", figure.textSize, FigureSettings::kTextSizes);
    fields.flag("active_pane_only", figure.activePaneOnly);
    fields.list("labels", figure.labels, kMostSavedLabels, [](JsonFields& each, Relabel& label) {
        each.word("kind", label.kind,
                  {{TextKind::Title, "title"},
                   {TextKind::Heading, "heading"},
                   {TextKind::XAxis, "x"},
                   {TextKind::YAxis, "y"},
                   {TextKind::ColourBar, "colour_bar"},
                   {TextKind::Key, "key"}});
        each.text("for", label.automatic);
        each.text("text", label.text);
    });
    if (!figure.labels.empty()) fields.text("labelled", figure.labelled);
}

void describeWorkspace(JsonFields& fields, Workspace& workspace) {
    fields.list("files", workspace.files, kMostSavedFiles, describeSource);
    if (std::ranges::any_of(workspace.files, &Source::isExpression))
        throw fields.wrong("files", "a list of files");
    fields.list("expressions", workspace.expressions, kMostSavedExpressions,
                [](JsonFields& each, NamedExpression& named) {
                    each.text("name", named.name);
                    each.expression("expression", named.source);
                });
    fields.flag("raw", workspace.raw);
    fields.list("panes", workspace.panes, kMostPanes, [](JsonFields& each, PaneState& pane) {
        each.object("source", [&](JsonFields& inner) { describePlace(inner, pane.place); });
        each.optional("view", pane.view, describeViewState);
    });
    fields.index("active_pane", workspace.activePane);
    fields.word(
        "arrangement", workspace.arrangement,
        {{Arrangement::Automatic, "automatic"}, {Arrangement::Row, "row"}, {Arrangement::Column, "column"}});
    fields.object("links", [&](JsonFields& inner) {
        inner.flag("slice", workspace.links.slice);
        inner.flag("zoom", workspace.links.zoom);
        inner.flag("cursor", workspace.links.cursor);
        inner.flag("colour_range", workspace.links.range);
    });
    if (fields.isReading() ? fields.has("figure") : workspace.figure != FigureSettings())
        fields.object("figure", [&](JsonFields& inner) { describeFigure(inner, workspace.figure); });
}

Workspace parseWorkspace(const QByteArray& bytes, const std::string& file) {
    QJsonParseError problem;
    const QJsonObject top = QJsonDocument::fromJson(bytes, &problem).object();
    if (problem.error != QJsonParseError::NoError) {
        const QString line = QString::number(bytes.left(problem.offset).count('\n') + 1);
        throw Error(Status::Damaged,
                    ("it is not JSON (" + problem.errorString() + " in line " + line + ')').toStdString());
    }
    if (top.value("format").toString() != kStateFormat)
        throw Error(Status::Damaged, "it is not a state that h5prism saved");
    JsonFields fields(folderOfState(file), top);
    const qint64 version = top.value("version").toInteger();
    if (version < 1) throw fields.wrong("version", "a whole number from 1 up");
    if (version > kStateVersion) {
        throw Error(Status::NotSupported, "a newer h5prism saved it in version " + std::to_string(version) +
                                              " of the format, and this one reads up to version " +
                                              std::to_string(kStateVersion));
    }
    fields.needVersion(static_cast<int>(version));
    Workspace workspace;
    describeWorkspace(fields, workspace);
    return workspace;
}

std::string cannotOpenState(const std::string& file) {
    return file.empty() ? "Cannot reopen the window as it was left" : "Cannot open '" + file + "'";
}

} // namespace

bool isStateFile(const std::string& file) {
    return QString::fromStdString(file).endsWith(".h5prism", Qt::CaseInsensitive);
}

QByteArray encodeWorkspace(Workspace workspace, const std::string& file) {
    JsonFields fields(folderOfState(file));
    describeWorkspace(fields, workspace);
    // Qt sorts the keys, and these two are to come first.
    return QString("{\n    \"format\": \"%1\",\n    \"version\": %2,")
               .arg(kStateFormat)
               .arg(fields.neededVersion())
               .toUtf8() +
           QJsonDocument(fields.written()).toJson().mid(1);
}

Workspace decodeWorkspace(const QByteArray& bytes, const std::string& file) try {
    return parseWorkspace(bytes, file);
} catch (const Error& error) {
    throw Error(error.status(), cannotOpenState(file) + ": " + error.what());
}

Workspace readWorkspace(const std::string& file) {
    if (isRemote(file))
        throw Error(Status::NotSupported,
                    cannotOpenState(absoluteName(file)) + ": a state must be on this machine");
    // A pipe must not make the window wait.
    const FileDescriptor descriptor(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!descriptor) throw systemError(Status::FileIo, cannotOpenState(file));
    QFile stream;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored) ||
        !stream.open(descriptor.get(), QIODevice::ReadOnly))
        throw Error(Status::FileIo, cannotOpenState(file) + ": it is not a regular file");
    if (stream.size() > kMostStateBytes)
        throw Error(Status::Damaged,
                    cannotOpenState(file) + ": it is too large to be a state that h5prism saved");
    return decodeWorkspace(stream.read(stream.size()), file);
}

} // namespace h5prism::ui

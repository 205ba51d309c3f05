#include "engine/protocol/edit.hpp"

#include <algorithm>
#include <array>

namespace h5prism::protocol {
namespace {

struct EditOption {
    EditKind kind;
    std::string_view name;
    const char* placeholder;
    const char* help;
};

constexpr std::array<EditOption, 5> kEditOptions{{
    {EditKind::Set, "--set", "PATH VALUE", "Set values, as in /x[2:4], or an attribute, as in /x@units"},
    {EditKind::Move, "--move", "OLD NEW", "Rename or move an object or an attribute"},
    {EditKind::Delete, "--delete", "PATH", "Delete an object or an attribute"},
    {EditKind::Group, "--group", "PATH", "Create a group"},
    {EditKind::Copy, "--copy", "SOURCE NEW",
     "Copy a dataset or a group, such as other.h5::/x, into the file"},
}};

Edit parseEdit(const Step& step, const SharedOptions& shared) {
    Edit edit{.kind = std::ranges::find(kEditOptions, step.option, &EditOption::name)->kind,
              .path = step.words.front(),
              .value = step.words.size() > 1 ? step.words.back() : ""};
    edit.raw = shared.raw && edit.kind == EditKind::Set;
    if (edit.kind == EditKind::Copy) std::swap(edit.path, edit.value);
    return edit;
}

Step formatEdit(const Edit& edit, SharedOptions& shared) {
    Step step{std::string(std::ranges::find(kEditOptions, edit.kind, &EditOption::kind)->name),
              {EditedPlace{edit.path, edit.attribute}.text()}};
    if (edit.kind == EditKind::Copy) step.words.insert(step.words.begin(), edit.value);
    if (edit.kind == EditKind::Set || edit.kind == EditKind::Move) step.words.push_back(edit.value);
    shared.raw |= edit.raw;
    return step;
}

} // namespace

void declareCommand(Syntax& command, EditRequest& request) {
    command.describe(
        "edit", "Set values and attributes, and move, delete, create or copy objects, in the order given",
        {"edit run.h5 --set '/x[2, 0:3]' '[1, 2, 3]' --set /x@units mm",
         "edit run.h5 --group /old --move /x /old/x --delete /tmp -o tidy.h5",
         "edit run.h5 --copy dark.h5::/frames /entry/dark"});
    command.add({"FILE", "", "The file to edit",
                 [&request](const TypedValue& typed) { request.file = typed.text; },
                 [&request](SharedOptions& /*shared*/) { return OptionValues{formatFileName(request.file)}; },
                 Option::Kind::Single, true});
    for (const EditOption& option : kEditOptions)
        command.step(std::string(option.name), option.placeholder, option.help);
    command.bindSteps(
        [&request](const Step& step, const SharedOptions& shared) {
            request.edits.push_back(parseEdit(step, shared));
        },
        [&request](SharedOptions& shared) {
            std::vector<Step> steps;
            steps.reserve(request.edits.size());
            for (const Edit& edit : request.edits) steps.push_back(formatEdit(edit, shared));
            return steps;
        });
    command
        .outputFile("-o,--output", "OUT.h5", "Write an edited copy, and leave FILE as it is", request.output,
                    request.replace)
        .isRequired = false;
}

} // namespace h5prism::protocol

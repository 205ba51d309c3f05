// The functions that bring in many sources at once, or a file that says nothing of itself.

#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/joining/join.hpp"
#include "engine/datasets/joining/patterns.hpp"
#include "engine/datasets/plain_files/plain_files.hpp"

namespace h5prism::expression {
namespace {

Value joined(bool stacks, const Call& call) {
    std::vector<stream::Array> parts;
    for (const Value& part : call["parts"].items()) parts.push_back(part.array());
    if (parts.empty()) throw Error(Status::InvalidExpression, call.name + " needs at least one part");
    const std::size_t rank = parts[0].extents().size();
    if (rank == 0 && !stacks)
        throw Error(Status::UnsupportedRank,
                    parts[0].name() + " is a scalar, which has no axis to join; use stack");
    return datasets::join(parts, call["axis"].axis(rank + (stacks ? 1 : 0)), stacks, call.text);
}

Value raw(const Call& call) {
    const Value& file = call["file"];
    const std::optional<Source> source = file.source();
    if (!source || source->path != "/") {
        file.fail({Status::InvalidExpression,
                   "Expected the name of a file in braces, such as {capture.bin} or {/data/capture.bin::/}"});
    }
    const stream::Array array = datasets::openRaw(source->file, call["type"].text(), call["shape"].integers(),
                                                  call["offset"].integer());
    file.countAsInput(*source, array);
    return array;
}

} // namespace

std::vector<Function> joiningFunctions() {
    return {{"concat(*parts, axis=0)",
             "Joins arrays along one of their axes. * and ? match files and objects.",
             std::bind_front(joined, false), datasets::matchesOf},
            {"stack(*parts, axis=0)", "Joins arrays along a new axis. * and ? match files and objects.",
             std::bind_front(joined, true), datasets::matchesOf},
            {"raw(file, type, shape=-1, offset=0)",
             "The values of a plain binary file, as in raw({iq.bin}, 'cint16').", raw}};
}

} // namespace h5prism::expression

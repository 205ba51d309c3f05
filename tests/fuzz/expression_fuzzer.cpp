// The text of an expression as a user might type it.

#include "engine/core/expression_text.hpp"
#include "engine/datasets/expression/syntax.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace h5prism::fuzz {
namespace {

using expression::Node;

/// Checks that each node lies within its parent, and gives the sources in order.
void check(const Node& node, expression::Place outer, std::size_t depth, std::vector<std::string>& sources) {
    require(outer.begin <= node.place.begin && node.place.begin <= node.place.end &&
            node.place.end <= outer.end);
    require(depth <= expression::kMaxDepth);
    if (node.kind == Node::Kind::Source) sources.push_back(node.text);
    for (const Node& child : node.children) check(child, node.place, depth + 1, sources);
}

} // namespace

void tryInput(FuzzedDataProvider& input) {
    const bool isCondition = input.ConsumeBool();
    const Source source{"a}b.h5", '=' + input.ConsumeRemainingBytesAsString()};
    const std::string& text = source.path;
    std::vector<std::string> sources;
    try {
        check(expression::parse(text, isCondition), {0, text.size()}, 1, sources);
    } catch (const expression::PlacedError& error) {
        return require(error.place.begin <= error.place.end && error.place.end <= text.size());
    }

    // The window finds the sources that the parser does, and a recorded command names the same ones.
    const std::vector<Braces> found = bracesIn(text);
    const std::vector<Braces> recorded = bracesIn(source.text());
    require(found.size() == sources.size() && recorded.size() == sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) {
        require(found[i].content == sources[i]);
        refuses(
            [&] { require(sourceInBraces(sources[i], source) == sourceInBraces(recorded[i].content, {})); });
    }
}

} // namespace h5prism::fuzz

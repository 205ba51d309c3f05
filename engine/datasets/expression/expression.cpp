#include "engine/datasets/expression/expression.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/datasets/expression/arguments.hpp"
#include "engine/datasets/expression/operators.hpp"
#include "engine/datasets/expression/subscript.hpp"
#include "engine/datasets/expression/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numbers>

namespace h5prism::expression {
namespace {

using Kind = Node::Kind;

/// Patterns within patterns multiply the work of evaluating.
constexpr std::uint64_t kMaxVisits = 1'000'000;

Term numberIn(std::string text) {
    std::erase(text, '_');
    const bool isImaginary = text.ends_with('j');
    const bool isHex = text.starts_with("0x");
    const char* const begin = text.data() + (isHex ? 2 : 0);
    const char* const end = text.data() + text.size() - (isImaginary ? 1 : 0);
    std::uint64_t whole = 0;
    if (const auto [stop, error] = std::from_chars(begin, end, whole, isHex ? 16 : 10);
        stop == end && begin != end && !isImaginary)
        return Term::ofInteger(error == std::errc() ? Int128{whole} : Int128{UINT64_MAX} + 1);
    double number = 0;
    if (const auto [stop, error] = std::from_chars(begin, end, number);
        isHex || stop != end || error != std::errc())
        throw Error(Status::InvalidExpression, "This is not a valid float64 number");
    if (!isImaginary) return Term::ofFloat(number);
    Term term = Term::ofFloat(0);
    term.type = DType::Complex128;
    term.im = term.re.like(number);
    return term;
}

std::optional<Value> constantNamed(const std::string& name) {
    if (name == "None") return Value();
    if (name == "True" || name == "False") return Term::ofTruth(name == "True");
    if (name == "pi") return Term::ofFloat(std::numbers::pi);
    if (name == "nan") return Term::ofFloat(std::numeric_limits<double>::quiet_NaN());
    if (name == "inf") return Term::ofFloat(std::numeric_limits<double>::infinity());
    return std::nullopt;
}

/// The path that a dotted name stands for, such as "pos/x" for `pos.x`. Empty unless the node is a name with
/// any attributes.
std::string pathOf(const Node& node) {
    if (node.kind != Kind::Attribute) return node.kind == Kind::Name ? node.text : "";
    const std::string before = pathOf(node.children[0]);
    return before.empty() ? "" : before + '/' + node.text;
}

/// Collects the sources in an argument. Those in a nested concat or stack are left for that call to expand.
void findSources(const Node& node, std::vector<const Node*>& sources) {
    if (node.kind == Kind::Source) sources.push_back(&node);
    if (node.kind == Kind::Call) {
        const auto found = std::ranges::find(allFunctions(), node.text, &Function::name);
        if (found != allFunctions().end() && found->expand) return;
    }
    for (const Node& child : node.children) findSources(child, sources);
}

class Evaluator {
public:
    explicit Evaluator(const Value::Context& context) : context_(context) {}

    Value evaluate(const Node& node) {
        const Size outer = std::exchange(size_, {});
        try {
            if (++visits_ > kMaxVisits)
                throw Error(
                    Status::LimitExceeded,
                    fmt::format("With its patterns expanded, the expression has more than {} operations",
                                kMaxVisits));
            const Value value = valueOf(node);
            // Numbers cost nothing when the values are read.
            if (size_.operations != 0 || node.kind == Kind::Source || node.kind == Kind::List)
                grow({size_.operations + 1, size_.depth + 1});
            const Size own = std::exchange(size_, outer);
            size_ = {size_.operations + own.operations, std::max(size_.depth, own.depth)};
            return value.placed(context_, node.place);
        } catch (const PlacedError&) {
            throw;
        } catch (const Error& error) {
            throw PlacedError(error, context_.source.path, node.place);
        }
    }

private:
    /// The size of a part of the expression, counted as if each name from `let` were written out.
    struct Size {
        std::uint64_t operations = 0;
        std::size_t depth = 0;
    };
    struct Bound {
        std::string name;
        Value value;
        Size size;
    };
    using Arguments = std::vector<std::pair<std::string, Value>>;

    void grow(Size size) {
        size_ = size;
        if (size.depth > kMaxDepth) throw tooDeep();
        if (size.operations <= kMaxOperations) return;
        throw Error(Status::LimitExceeded,
                    fmt::format("With its names written out, the expression has more than {} operations",
                                kMaxOperations));
    }

    Value valueOf(const Node& node) {
        switch (node.kind) {
        case Kind::Number: return numberIn(node.text);
        case Kind::Text: return Value(node.text);
        case Kind::Source: {
            const auto match = matches_.find(&node);
            if (match != matches_.end())
                return Value(Value::Named{.source = match->second, .staysClosed = true});
            return Value(Value::Named{sourceInBraces(node.text, context_.source)});
        }
        case Kind::Name: return named(node.text);
        case Kind::List: return Value(childrenOf(node));
        case Kind::Operator: {
            const std::vector<Value> operands = childrenOf(node);
            const Term first = operands[0].term();
            return operands.size() == 1 ? operate(node.text, first)
                                        : operate(node.text, first, operands[1].term());
        }
        case Kind::Comparison: return compared(node);
        case Kind::Call: return called(node);
        case Kind::Block: return block(node);
        case Kind::Attribute: return attribute(node);
        case Kind::Subscript: return subscripted(node);
        case Kind::Binding:
        case Kind::Slice:
        case Kind::Ellipsis: break;
        }
        throw Error(Status::Internal, "This part of an expression has no value of its own");
    }

    std::vector<Value> childrenOf(const Node& node) {
        std::vector<Value> values;
        values.reserve(node.children.size());
        for (const Node& child : node.children) values.push_back(evaluate(child));
        return values;
    }

    std::optional<Value> lookedUp(const std::string& name) {
        const auto& lookUp = context_.options.lookUp;
        const std::optional<stream::Array> array =
            lookUp && !name.empty() && name != "None" ? lookUp(name) : std::nullopt;
        if (!array) return std::nullopt;
        size_ = {1, 0};
        return Value(*array);
    }

    Value named(const std::string& name) {
        if (const auto bound = std::ranges::find(names_.rbegin(), names_.rend(), name, &Bound::name);
            bound != names_.rend()) {
            size_ = bound->size;
            return bound->value;
        }
        if (std::optional<Value> value = lookedUp(name)) return *value;
        if (std::optional<Value> value = constantNamed(name)) return *value;
        const auto function = std::ranges::find(allFunctions(), name, &Function::name);
        throw Error(
            Status::InvalidExpression,
            function != allFunctions().end() ? "This is a function; call it as " + function->signature
            : context_.options.lookUp
                ? fmt::format("Nothing is named '{}'{}", name, context_.options.knownNames)
                : fmt::format("Nothing is named '{}'; write a source in braces, and text in quotes", name));
    }

    Value block(const Node& node) {
        const std::size_t known = names_.size();
        for (const Node& binding : std::span(node.children).first(node.children.size() - 1)) {
            Value value = evaluate(binding.children[0]);
            names_.push_back({binding.text, std::move(value), std::exchange(size_, {})});
        }
        Value value = evaluate(node.children.back());
        names_.erase(names_.begin() + static_cast<std::ptrdiff_t>(known), names_.end());
        return value;
    }

    /// Empty unless one side is a text, and the other a name that can be compared with one.
    std::optional<Term> comparedWithText(const Node& left, std::string sign, const Node& right) {
        const bool isMirrored = left.kind == Kind::Text;
        const std::string name = pathOf(isMirrored ? right : left);
        const Node& text = isMirrored ? left : right;
        if (!context_.options.compareWithText || name.empty() || text.kind != Kind::Text) return std::nullopt;
        if (isMirrored && (sign[0] == '<' || sign[0] == '>')) sign[0] = sign[0] == '<' ? '>' : '<';
        grow({size_.operations + 1, size_.depth});
        return Value(context_.options.compareWithText(name, sign, text.text)).term();
    }

    Value compared(const Node& node) {
        const Node* before = node.children.data();
        std::optional<Term> left;
        std::optional<Term> all;
        for (const Node& link : std::span(node.children).subspan(1)) {
            const Node& leftNode = *std::exchange(before, link.children.data());
            std::optional<Term> known = comparedWithText(leftNode, link.text, *before);
            if (known) {
                left.reset();
            } else {
                const Term first = left ? *left : evaluate(leftNode).term();
                const std::uint64_t earlier = size_.operations;
                known = operate(link.text, first, left.emplace(evaluate(*before).term()));
                // An operand in the middle takes part in two comparisons.
                if (&link != &node.children.back())
                    grow({2 * size_.operations - earlier + 1, size_.depth + 1});
            }
            all = all ? operate("&", *all, *known) : *known;
        }
        return *all;
    }

    /// Adds an argument once for each match of the patterns in it.
    void addMatches(const Function& function, const Node& argument, Arguments& arguments) {
        std::vector<const Node*> sources;
        findSources(argument, sources);
        std::vector<std::vector<Source>> matches;
        std::size_t count = 1;
        for (const Node* const source : sources) {
            const Value pattern = evaluate(*source);
            try {
                matches.push_back(function.expand(*pattern.source()));
            } catch (const Error& error) {
                pattern.fail(error);
            }
            const std::size_t own = matches.back().size();
            if (own == 0 || (own != count && own != 1 && count != 1))
                pattern.fail({Status::TensorMismatch,
                              fmt::format("This pattern has {} matches, but needs {}", own, count)});
            count = std::max(count, own);
        }
        // Each value is read from one match only, so the others do not add to the size.
        const Size before = size_;
        for (std::size_t match = 0; match < count; ++match) {
            for (std::size_t i = 0; i < sources.size(); ++i)
                matches_[sources[i]] = matches[i][match % matches[i].size()];
            size_ = before;
            arguments.emplace_back("", evaluate(argument));
        }
        for (const Node* const source : sources) matches_.erase(source);
    }

    Value called(const Node& node) {
        const Function& function = functionNamed(node.text);
        Arguments arguments;
        for (const Node& child : node.children) {
            if (child.kind == Kind::Binding) arguments.emplace_back(child.text, evaluate(child.children[0]));
            else if (!function.expand) arguments.emplace_back("", evaluate(child));
            else if (child.kind != Kind::List) addMatches(function, child, arguments);
            else
                for (const Node& item : child.children) addMatches(function, item, arguments);
        }
        return call(function, arguments, node);
    }

    Value call(const Function& function, const Arguments& arguments, const Node& node) {
        const auto evaluateDefault = [&](std::string_view text) {
            const Source source{"", std::string(text)};
            const Options none;
            const Value::Context context{source, none};
            return Evaluator(context).evaluate(parse(text)).placed(context_, node.place);
        };
        // A function may make an array of plain numbers.
        size_.operations = std::max<std::uint64_t>(size_.operations, 1);
        return function.apply({std::string(function.name()), writtenAs(node),
                               bindArguments(function, arguments, evaluateDefault)});
    }

    Value attribute(const Node& node) {
        if (std::optional<Value> column = lookedUp(pathOf(node))) return *column;
        const Value object = evaluate(node.children[0]);
        if (node.text == "T" || node.text == "real" || node.text == "imag")
            return call(functionNamed(node.text == "T" ? "transpose" : node.text), {{"", object}}, node);
        if (node.text != "shape")
            throw Error(Status::InvalidExpression,
                        "An array has only the attributes T, real, imag and shape");
        std::vector<Value> extents;
        const Term term = object.term();
        extents.reserve(term.extents.size());
        for (const std::uint64_t extent : term.extents) extents.emplace_back(Term::ofInteger(extent));
        return Value(std::move(extents));
    }

    Value subscripted(const Node& node) {
        const Value object = evaluate(node.children[0]);
        std::vector<Index> indices;
        for (const Node& child : std::span(node.children).subspan(1)) {
            if (child.kind == Kind::Slice) indices.push_back({Index::Kind::Slice, childrenOf(child)});
            else if (child.kind == Kind::Ellipsis) indices.push_back({Index::Kind::Ellipsis, {}});
            else indices.push_back({Index::Kind::Value, {evaluate(child)}});
        }
        return subscript(object, indices, writtenAs(node));
    }

    [[nodiscard]] std::string writtenAs(const Node& node) const {
        return Value().placed(context_, node.place).written();
    }

    const Value::Context& context_;
    std::vector<Bound> names_;
    /// What the patterns stand for at present.
    std::map<const Node*, Source> matches_;
    /// The size of what has been evaluated so far within the present node.
    Size size_;
    std::uint64_t visits_ = 0;
};

} // namespace

stream::Array open(const Source& source, const Options& options) {
    const Value::Context context{source, options};
    const Value value = Evaluator(context).evaluate(parse(source.path, options.isCondition));
    return value.array();
}

stream::Array formula(std::string_view text, const std::map<std::string, stream::Array>& names) {
    const auto lookUp = [&](const std::string& name) {
        const auto found = names.find(name);
        return found != names.end() ? std::optional(found->second) : std::nullopt;
    };
    try {
        return open({"", std::string(text)}, {.lookUp = lookUp});
    } catch (const PlacedError& error) {
        throw Error(error.status(), error.cause, error.remedy());
    }
}

} // namespace h5prism::expression

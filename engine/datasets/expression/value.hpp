#pragma once

#include "engine/datasets/expression/expression.hpp"

#include <variant>

namespace h5prism::expression {

struct Term;

/// What a part of an expression stands for. Each accessor throws a PlacedError if it is something else.
class Value {
public:
    /// A source in braces. It is opened only if its array is asked for, so it may be a pattern or a plain
    /// file.
    struct Named {
        Source source;
        /// It may be one of thousands, and so must hold no file open.
        bool staysClosed = false;
        std::shared_ptr<std::optional<stream::Array>> opened =
            std::make_shared<std::optional<stream::Array>>();
    };
    /// The expression that is being evaluated, and its options. It must outlive the values.
    struct Context {
        const Source& source;
        const Options& options;
    };

    /// None.
    Value() = default;
    Value(stream::Array array) : content_(std::move(array)) {}
    Value(Term term);
    explicit Value(Named source) : content_(std::move(source)) {}
    explicit Value(std::string text) : content_(std::move(text)) {}
    explicit Value(std::vector<Value> items)
        : content_(std::make_shared<const std::vector<Value>>(std::move(items))) {}

    [[nodiscard]] bool isNone() const { return std::holds_alternative<std::monostate>(content_); }
    [[nodiscard]] bool isList() const { return std::holds_alternative<List>(content_); }
    /// Set if it is a source in braces.
    [[nodiscard]] std::optional<Source> source() const;

    /// A number is a scalar, and a list of numbers has one axis.
    [[nodiscard]] stream::Array array() const;
    /// The same as an operand of arithmetic.
    [[nodiscard]] Term term() const;
    /// These three take constants. A float such as 1e6 counts as an integer if it is one.
    [[nodiscard]] std::int64_t integer() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] bool flag() const;
    /// What stands in quotes.
    [[nodiscard]] const std::string& text() const;
    /// The items of a list or a tuple. Anything else is its own only item.
    [[nodiscard]] std::vector<Value> items() const;
    [[nodiscard]] std::vector<std::int64_t> integers() const;
    /// One axis, or any number of them in their given order. Negative ones count from the end, and None is
    /// all.
    [[nodiscard]] std::size_t axis(std::size_t rank) const;
    [[nodiscard]] Axes axes(std::size_t rank) const;

    /// Counts an array as an input of the expression. `array()` does so by itself.
    void countAsInput(const Source& source, const stream::Array& array) const;
    /// The value as it is written.
    [[nodiscard]] std::string written() const;
    /// Throws the error, placed at this value.
    [[noreturn]] void fail(const Error& error) const;
    [[nodiscard]] Value placed(const Context& context, Place place) const;

private:
    using List = std::shared_ptr<const std::vector<Value>>;

    [[nodiscard]] stream::Array open(const Named& named) const;
    [[noreturn]] void expected(std::string_view what) const;

    std::variant<std::monostate, stream::Array, std::shared_ptr<const Term>, Named, std::string, List>
        content_;
    const Context* context_ = nullptr;
    Place place_;
};

} // namespace h5prism::expression

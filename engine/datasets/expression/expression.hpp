#pragma once

// Expressions as arrays. docs/expressions.md describes the language. Nothing is computed until it is read.

#include "engine/core/error.hpp"
#include "engine/stream/array.hpp"

#include <functional>
#include <map>

namespace h5prism::expression {

/// Some bytes of an expression's text.
struct Place {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// What is wrong with an expression, and where. Its message has both.
class PlacedError : public Error {
public:
    PlacedError(const Error& error, std::string_view text, Place where);

    /// The message without the place.
    std::string cause;
    Place place;
};

struct Options {
    /// Gives the array that a bare or `back-quoted` name stands for, or nothing if it does not know the name.
    std::function<std::optional<stream::Array>(const std::string& name)> lookUp{};
    /// `&`, `|` and `~` bind less tightly than comparisons, as in pandas' queries: `a > 5 & b < 4`.
    bool isCondition = false;
    /// Called for each source that is opened.
    std::function<void(const Source&, const stream::Array&)> onOpen{};
    /// Compares a name with a text, as in `kind == 'muon'`. `sign` reads from the name to the text.
    std::function<stream::Array(const std::string& name, std::string_view sign, const std::string& text)>
        compareWithText{};
    /// Ends the message about a name that `lookUp` does not know.
    std::string knownNames{};
};

/// The array that an expression stands for. Throws PlacedError, whose place counts in `source.path`.
[[nodiscard]] stream::Array open(const Source& source, const Options& options = {});

/// For functions that are written in the language itself: `formula("x - mean(x)", {{"x", array}})`. Its
/// errors have no place.
[[nodiscard]] stream::Array formula(std::string_view text, const std::map<std::string, stream::Array>& names);

} // namespace h5prism::expression

#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"
#include "engine/core/source.hpp"
#include "engine/core/status.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

struct ExpressionProblem {
    Status status = Status::InvalidExpression;
    /// The cause, without the place.
    std::string message;
    /// The bytes of Source::path that are at fault. They are none if the text ends too early.
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
};

struct ExpressionOutline {
    /// If it is set, only `files` is filled in besides.
    std::optional<ExpressionProblem> problem;
    Extents extents;
    DType dtype = DType::Float64;
    /// The sizes of the result, and of all the sources that it reads. They may be more than 64 bits can
    /// count.
    double bytes = 0;
    double inputBytes = 0;
    /// The files that it reads.
    std::vector<std::string> files;
};

/// Checks an expression and reads no values, so it is cheap enough to send while the user types.
struct ExpressionRequest {
    static constexpr std::string_view kName = "expression";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = ExpressionOutline;

    Source source;
};

struct FunctionHelp {
    std::string name;
    std::string signature; ///< "sum(x, axis=None, keepdims=False)"
    std::string summary;
};

struct FunctionList {
    std::vector<FunctionHelp> functions;
};

/// The functions of the expression language, sorted by name.
struct FunctionsRequest {
    static constexpr std::string_view kName = "functions";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FunctionList;
};

} // namespace h5prism::protocol

#pragma once

// Expressions as users type and read them: with short file names, and with the names of other expressions.

#include "engine/core/source.hpp"

#include <QString>

namespace h5prism::ui {

class Session;

class TypedExpression {
public:
    /// `text` starts with '='. `context` is what is shown: "{/x}" is in its file, and a file that is not open
    /// and has no folder in its name lies beside that.
    TypedExpression(const Session& session, const QString& text, const Source& context);

    /// With whole file names, and a `let` for each named expression that it uses.
    [[nodiscard]] const Source& source() const { return source_; }
    /// Turns a byte of the source's text into a character of what was typed.
    [[nodiscard]] qsizetype typedPosition(std::size_t byte) const;

private:
    std::string typed_;
    std::string resolved_; ///< `typed_` with whole file names.
    Source source_;
};

/// The text for the path field. Typing it while `expression` is shown gives that expression again. If all its
/// sources are in one file, they are written as "{/x}".
[[nodiscard]] QString typedText(const Session& session, const Source& expression);
/// In braces, with no "::/" after the name of a file that is an array by itself.
[[nodiscard]] std::string shortOperand(const Source& source);

/// Whether a typed source starts with a file's name. The "::" in "/cube[::2]" does not end one.
[[nodiscard]] bool startsWithFile(const QString& typed);

} // namespace h5prism::ui

#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace h5prism {

/// Names an object in a file, a struct field of it, a slice of either, or an expression. Names are bytes.
struct Source {
    /// Of an expression: the file that its `{/path}` are in. That may be empty.
    std::string file;
    /// The object, then fields, then a NumPy slice: "/events/pos/x[10:20]". Only the file can tell
    /// which part is which. An expression stands here with its '=': "={/a} - {/b}".
    std::string path = "/";
    /// Stored values, without netCDF's scaling and missing values.
    bool raw = false;
    /// Lets external raw storage lie outside the file's folder.
    bool allowExternal = false;

    /// Reads "file.h5::/path"; the first "::" ends the file name. Text that starts with '=' is an expression.
    [[nodiscard]] static Source parse(std::string_view text);
    /// What `parse` reads. An expression's `{/path}` are written with their file.
    [[nodiscard]] std::string text() const;

    [[nodiscard]] bool isExpression() const { return path.starts_with('='); }
    /// The same source with a further slice, such as "[0, 2:5]", which may be empty.
    [[nodiscard]] Source sliced(std::string_view slice) const;

    bool operator==(const Source&) const = default;
};

/// Where a result is written.
struct Destination {
    std::string file;
    std::string path;
    /// Allows replacing an object of that name. Other objects are always kept.
    bool replace = false;
    /// The command line that makes the result; it is stored with it.
    std::string command{};
    /// The file need not survive a power cut, so the write does not wait for the disk. This applies only to a
    /// new file; one that exists is always replaced safely.
    bool isTemporary = false;

    /// Reads "out.h5::/name". Throws InvalidArgument if either part is missing.
    [[nodiscard]] static Destination parse(std::string_view text);
    [[nodiscard]] std::string text() const { return file + "::" + path; }
};

/// A std::string, a literal or the like. Functions take a Source or a Destination as text through a template
/// with this constraint. A plain std::string_view would also accept {"file.h5", "/x"}, as two iterators.
template <class T>
concept StringLike = std::is_convertible_v<const T&, std::string_view>;

/// Parses text as a Source or a Destination, and passes anything else on.
template <class Place, class Given>
[[nodiscard]] decltype(auto) parsedIfText(const Given& given) {
    if constexpr (StringLike<Given>) return Place::parse(given);
    else return given;
}

} // namespace h5prism

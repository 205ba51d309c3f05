#include "engine/core/source.hpp"

#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/core/url.hpp"

#include <utility>

namespace h5prism {
namespace {

/// Where the slice starts in "x.npy[slice]" or "https://host/x.npy?query[slice]", or npos.
std::size_t findNpySlice(std::string_view text) {
    if (const std::size_t suffix = text.find(".npy["); suffix != std::string_view::npos)
        return text.find('[', suffix);
    const std::string_view name = withoutQuery(text);
    return isNpyFile(name) ? text.find('[', name.size()) : std::string_view::npos;
}

Source parseFileAndPath(std::string_view text) {
    const std::size_t split = endOfFileName(text);
    // The slice of a .npy file follows its name at once, and may have a "::" of its own.
    if (const std::size_t slice = findNpySlice(text); slice < split && text.ends_with(']'))
        return {std::string(text.substr(0, slice)), '/' + std::string(text.substr(slice))};
    Source source{std::string(text.substr(0, split))};
    if (source.file.empty()) {
        throw Error(Status::InvalidArgument,
                    "'" + std::string(text) + "' names no file; write file.h5::/path");
    }
    if (split != std::string_view::npos) {
        const std::string_view path = text.substr(split + 2);
        source.path += path.substr(path.starts_with('/') ? 1 : 0);
    }
    return source;
}

} // namespace

Source Source::parse(std::string_view text) {
    return text.starts_with('=') ? Source{"", std::string(text)} : parseFileAndPath(text);
}

std::string Source::text() const {
    if (!isExpression()) return (file.starts_with('=') ? "./" : "") + file + "::" + path;
    std::string whole;
    std::size_t copied = 0;
    for (const Braces& braces : bracesIn(path)) {
        if (file.empty() || !braces.content.starts_with('/')) continue;
        whole +=
            path.substr(copied, braces.begin - copied) + asOperand(sourceInBraces(braces.content, *this));
        copied = braces.end;
    }
    return whole + path.substr(copied);
}

Source Source::sliced(std::string_view slice) const {
    Source part = *this;
    if (isExpression() && !slice.empty()) part.path = '=' + asOperand(*this, file);
    part.path += slice;
    return part;
}

Destination Destination::parse(std::string_view text) {
    Source source = parseFileAndPath(text);
    if (source.path.find_first_not_of('/') == std::string::npos) {
        throw Error(Status::InvalidArgument,
                    "'" + std::string(text) + "' names no dataset; write " + source.file + "::/name");
    }
    return {std::move(source.file), std::move(source.path)};
}

} // namespace h5prism

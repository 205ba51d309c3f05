#include "engine/core/source.hpp"

#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"

#include <utility>

namespace h5prism {
namespace {

Source parseFileAndPath(std::string_view text) {
    const std::size_t split = text.find("::");
    // The slice of a .npy file follows its name at once, and may have a "::" of its own.
    if (const std::size_t slice = text.find(".npy["); slice < split && text.ends_with(']')) {
        const std::size_t end = text.find('[', slice);
        return {std::string(text.substr(0, end)), '/' + std::string(text.substr(end))};
    }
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

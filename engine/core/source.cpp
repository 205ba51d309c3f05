#include "engine/core/source.hpp"

#include "engine/core/error.hpp"

#include <utility>

namespace h5prism {

Source Source::parse(std::string_view text) {
    const std::size_t split = text.find("::");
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

Destination Destination::parse(std::string_view text) {
    Source source = Source::parse(text);
    if (source.path.find_first_not_of('/') == std::string::npos) {
        throw Error(Status::InvalidArgument,
                    "'" + std::string(text) + "' names no dataset; write " + source.file + "::/name");
    }
    return {std::move(source.file), std::move(source.path)};
}

} // namespace h5prism

#include "ui/client/message_sources.hpp"

#include "engine/core/expression_text.hpp"
#include "engine/protocol/hosts.hpp"

namespace h5prism::ui {

std::string hostOfSource(const Source& source) {
    for (const Braces& braces : source.isExpression() ? bracesIn(source.path) : std::vector<Braces>()) {
        if (protocol::isOnHost(braces.content)) return protocol::hostOf(braces.content);
    }
    return protocol::hostOf(source.file);
}

} // namespace h5prism::ui

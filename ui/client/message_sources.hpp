#pragma once

#include "engine/core/source.hpp"
#include "engine/protocol/fields.hpp"

#include <functional>
#include <string>
#include <type_traits>

namespace h5prism::ui {

/// Calls `visit` with each `Wanted` in a request or a reply, however deep it lies.
template <class Wanted, class Part>
void forEachPart(Part& part, const std::function<void(Wanted&)>& visit) {
    if constexpr (std::is_same_v<Part, Wanted>) {
        visit(part);
    } else if constexpr (requires { part.has_value(); }) {
        if (part) forEachPart(*part, visit);
    } else if constexpr (requires { typename Part::value_type; }) {
        if constexpr (std::is_class_v<typename Part::value_type>) {
            for (auto& item : part) forEachPart(item, visit);
        }
    } else if constexpr (std::is_class_v<Part>) {
        protocol::forEachField(part, [&](auto& field) { forEachPart(field, visit); });
    }
}

/// The ssh host that holds a source, or the first one that an expression names. Empty for this machine.
[[nodiscard]] std::string hostOfSource(const Source& source);

/// The same for the sources of a request.
template <class Request>
[[nodiscard]] std::string hostOfRequest(Request request) {
    std::string host;
    forEachPart<Source>(request, [&](const Source& source) {
        if (host.empty()) host = hostOfSource(source);
    });
    return host;
}

} // namespace h5prism::ui

#pragma once

#include <string>
#include <string_view>

namespace h5prism::protocol {

/// Turns a request or a reply into bytes and back. It is compiled once for each of them, in a source
/// file of this folder:
///
///     #include "engine/protocol/codec_definition.hpp"
///     template struct Codec<SumRequest>;
template <class Message>
struct Codec {
    [[nodiscard]] static std::string encode(const Message& message);
    /// Throws InvalidArgument unless the bytes are exactly one such message.
    [[nodiscard]] static Message decode(std::string_view bytes);
};

template <class Message>
[[nodiscard]] std::string encode(const Message& message) {
    return Codec<Message>::encode(message);
}

template <class Message>
[[nodiscard]] Message decode(std::string_view bytes) {
    return Codec<Message>::decode(bytes);
}

} // namespace h5prism::protocol

#pragma once

// Slow to compile: only for the source files that instantiate a Codec.

#include "engine/core/error.hpp"
#include "engine/protocol/codec.hpp"

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <cstring>
#include <type_traits>

namespace h5prism::protocol {

/// cereal's binary format, without the stream that its own archive needs.
class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
public:
    explicit Writer(std::string& bytes) : OutputArchive(this), bytes_(bytes) {}

    void write(const void* data, std::size_t size) {
        // Room for the members that follow an array, so that it is not copied again.
        constexpr std::size_t kSlack = 4096;
        if (size > bytes_.capacity()) bytes_.reserve(bytes_.size() + size + kSlack);
        if (size != 0) bytes_.append(static_cast<const char*>(data), size);
    }

private:
    std::string& bytes_;
};

/// Unlike cereal's own archive, it checks a container's length before anything is allocated.
class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
public:
    explicit Reader(std::string_view bytes) : InputArchive(this), rest_(bytes) {}

    static void require(bool sound) {
        if (!sound) throw Error(Status::InvalidArgument, "A message to or from the engine is malformed");
    }

    void read(void* data, std::size_t size) {
        require(size <= rest_.size());
        if (size != 0) std::memcpy(data, rest_.data(), size);
        rest_.remove_prefix(size);
    }
    [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

private:
    std::string_view rest_;
};

template <class T>
    requires std::is_arithmetic_v<T>
void save(Writer& writer, const T& value) {
    writer.write(&value, sizeof value);
}

template <class T>
    requires std::is_arithmetic_v<T>
void load(Reader& reader, T& value) {
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> stored{};
    reader.read(&stored, sizeof stored);
    value = static_cast<T>(stored);
}

template <class T>
void save(Writer& writer, const cereal::BinaryData<T>& block) {
    writer.write(block.data, block.size);
}

template <class T>
void load(Reader& reader, cereal::BinaryData<T>& block) {
    reader.read(block.data, block.size);
}

template <class T>
void save(Writer& writer, const cereal::SizeTag<T>& length) {
    writer(length.size);
}

template <class T>
void load(Reader& reader, cereal::SizeTag<T>& length) {
    reader(length.size);
    Reader::require(length.size <= reader.remaining());
}

template <class Archive, class T>
    requires std::is_same_v<Archive, Writer> || std::is_same_v<Archive, Reader>
void serialize(Archive& archive, cereal::NameValuePair<T>& pair) {
    archive(pair.value);
}

} // namespace h5prism::protocol

CEREAL_SETUP_ARCHIVE_TRAITS(h5prism::protocol::Reader, h5prism::protocol::Writer)

namespace h5prism::protocol {

template <class Message>
std::string Codec<Message>::encode(const Message& message) {
    std::string bytes;
    Writer{bytes}(message);
    return bytes;
}

template <class Message>
Message Codec<Message>::decode(std::string_view bytes) {
    Message message{};
    Reader reader(bytes);
    try {
        reader(message);
    } catch (const cereal::Exception&) { // A variant's index is out of range.
        Reader::require(false);
    }
    Reader::require(reader.remaining() == 0);
    return message;
}

} // namespace h5prism::protocol

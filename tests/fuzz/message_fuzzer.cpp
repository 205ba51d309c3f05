// A stream of frames, and a message of each of several types.

#include "engine/protocol/browse.hpp"
#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/frame.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/protocol/sum.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace h5prism::fuzz {
namespace {

void tryStream(std::string_view bytes) {
    refuses([&] {
        for (protocol::FrameReader reader; !bytes.empty();) {
            const std::span<char> space = reader.space();
            require(!space.empty());
            const std::size_t count = bytes.copy(space.data(), space.size());
            bytes.remove_prefix(count);
            if (count == protocol::Frame{}.header().size()) {
                // Lengths that are allowed but take long to allocate would slow the search a hundredfold.
                space[2] = 0;
                space[3] &= ~0x1F;
            }
            static_cast<void>(reader.advance(count));
        }
    });
}

template <class Message>
void tryMessage(std::string_view bytes) {
    std::string again;
    if (refuses([&] { again = protocol::encode(protocol::decode<Message>(bytes)); })) return;
    require(again.size() == bytes.size());
    require(protocol::encode(protocol::decode<Message>(again)) == again);
}

} // namespace

void tryInput(FuzzedDataProvider& input) {
    using namespace protocol;
    const auto target = input.PickValueInArray({&tryStream, &tryMessage<Envelope>, &tryMessage<SumRequest>,
                                                &tryMessage<Computed>, &tryMessage<Description>});
    target(input.ConsumeRemainingBytesAsString());
}

} // namespace h5prism::fuzz

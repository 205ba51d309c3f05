// A stream of frames, and every request and reply.

#include "engine/protocol/frame.hpp"
#include "engine/protocol/requests.hpp"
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
    require(again == bytes);
}

} // namespace

void tryInput(FuzzedDataProvider& input) {
    using namespace protocol;
    static const auto targets = [] {
        std::vector<void (*)(std::string_view)> all{tryStream, tryMessage<Envelope>, tryMessage<Failure>};
        Requests::forEach([&all]<class Request>(TypeTag<Request>) {
            all.insert(all.end(), {tryMessage<Request>, tryMessage<typename Request::Reply>});
        });
        return all;
    }();
    const auto target = targets[input.ConsumeIntegralInRange<std::size_t>(0, targets.size() - 1)];
    target(input.ConsumeRemainingBytesAsString());
}

} // namespace h5prism::fuzz

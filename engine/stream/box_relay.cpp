#include "engine/stream/box_relay.hpp"

namespace h5prism::stream {

BoxRelay::BoxRelay(Sink sink) : sink_(std::move(sink)) {
    Letter own;
    own.put(static_cast<bool>(sink_));
    ranks::tellAll("where the result goes", std::move(own),
                   [this](Letter& letter) { isWantedBy_.push_back(letter.take<bool>()); });
    mailing_.read = [this](Letter& letter) {
        const auto box = letter.take<Box>();
        const auto layout = TensorDescriptor::rowMajor(letter.take<DType>(), box.extents);
        sink_(box, {layout, letter.block(layout.spanBytes())});
    };
}

void BoxRelay::put(const Box& box, const ConstTensor& values) {
    if (isWantedBy_.size() == 1) return sink_(box, values);
    const std::uint64_t bytes = values.descriptor.spanBytes();
    const std::scoped_lock lock(mutex_);
    for (std::size_t rank = 0; rank < isWantedBy_.size(); ++rank) {
        if (!isWantedBy_[rank]) continue;
        mailing_.letters[rank].put(box, values.dtype());
        std::memcpy(mailing_.letters[rank].block(bytes), values.data, bytes);
    }
}

} // namespace h5prism::stream

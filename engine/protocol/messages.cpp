#include "engine/protocol/messages.hpp"

#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/computed.hpp"

namespace h5prism::protocol {

template struct Codec<Envelope>;
template struct Codec<Failure>;
template struct Codec<LogLine>;
template struct Codec<Progress>;
template struct Codec<Computed>;

} // namespace h5prism::protocol

#pragma once

#include "engine/hdf5/values/stored_number.hpp"

namespace h5prism::hdf5 {

/// The shortest decimal that reads back as this finite number, which is not 0, in a format with
/// `fractionBits` after its leading bit. For formats wider than a double; spelled as formatNumber would.
[[nodiscard]] std::string formatWideFloat(const BinaryFloat& number, unsigned fractionBits);

} // namespace h5prism::hdf5

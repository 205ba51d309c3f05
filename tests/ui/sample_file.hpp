#pragma once

#include "tests/support/h5_file.hpp"

namespace h5prism::test {

/// A small file of many kinds:
///
///     /cube       int32 3 x 4 x 5; each value is 100i + 10j + k
///     /g/g1, g2, g10   float64, three values each: 1, 2 and 3 times the name's number
///     /events     3 structs {id: 7 + i, pos: {x: i + 0.5, y: -i}}
///     /pointer    a reference to /g/g2
///     /packed     int16 {2, 4, -1} with scale_factor 0.5 and _FillValue -1
///     /loop, /nowhere   soft links to / and to nothing
///     /empty, /null     no values
void writeSampleFile(const std::string& path);

/// 0, 1, 2 and so on, as int32.
void writeCounting(hid_t location, const std::string& path, const Extents& extents);
[[nodiscard]] Id variableString();

} // namespace h5prism::test

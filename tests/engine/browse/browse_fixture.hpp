#pragma once

#include "engine/datasets/browse/browse.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {

using Texts = std::vector<std::string>;

/// h5py makes the files, and NumPy reads what is exported: neither shares code with what is tested.
class Browse : public testing::Test {
protected:
    /// Runs a script in the test's folder, with h5py and numpy (np) imported. Throws if it fails.
    void python(const std::string& script) const;
    /// The same, with `f` a new a.h5.
    void make(const std::string& script) const;

    /// "/x" lies in a.h5; "b.h5::/x" names its file.
    [[nodiscard]] Source at(const std::string& place) const;
    /// The cells of a table down the first axis and along the second; "?" for a hole, "--" if missing.
    [[nodiscard]] static Texts cells(const Source& source);
    [[nodiscard]] Texts cells(const std::string& place) const { return cells(at(place)); }
    /// The total of the values, as text.
    [[nodiscard]] static std::string total(const Source& source);
    [[nodiscard]] std::string fact(const std::string& place, const std::string& label) const;

    TempFolder folder;
};

[[nodiscard]] Texts names(const Listing& listing);
[[nodiscard]] TableWindow wholeTable(std::size_t rank);
[[nodiscard]] std::string readFile(const std::string& path);

} // namespace h5prism::test

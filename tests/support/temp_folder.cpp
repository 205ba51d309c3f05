#include "tests/support/temp_folder.hpp"

#include "engine/core/error.hpp"

#include <cstdlib>

namespace h5prism::test {

TempFolder::TempFolder() {
    std::string name = std::filesystem::temp_directory_path() / "h5prism-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw systemError(Status::FileIo, "Cannot make " + name);
    path_ = name;
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace h5prism::test

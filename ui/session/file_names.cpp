#include "ui/session/file_names.hpp"

#include <algorithm>
#include <filesystem>

namespace h5prism::ui {

std::string absoluteName(const std::string& file) {
    std::error_code ignored;
    std::filesystem::path name;
    for (const auto& part : std::filesystem::absolute(file.empty() ? "." : file, ignored)) {
        if (part != "." && !part.empty()) name /= part;
    }
    return name;
}

bool pathEndsWith(std::string_view file, std::string_view ending) {
    return file.size() > ending.size() && file.ends_with(ending) &&
           file[file.size() - ending.size() - 1] == '/';
}

std::string distinctName(const std::string& file, const std::vector<std::string>& files) {
    for (std::size_t slash = file.rfind('/'); slash != std::string::npos && slash > 0;
         slash = file.rfind('/', slash - 1)) {
        std::string ending = file.substr(slash + 1);
        const auto endsAlike = [&](const std::string& other) {
            return other != file && pathEndsWith(other, ending);
        };
        if (std::ranges::none_of(files, endsAlike)) return ending;
    }
    return file;
}

} // namespace h5prism::ui

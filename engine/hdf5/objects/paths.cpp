#include "engine/hdf5/objects/paths.hpp"

#include <sstream>

namespace h5prism::hdf5 {

std::string joinPath(const std::string& parent, std::string_view name) {
    return parent + (parent.ends_with('/') ? "" : "/") + std::string(name);
}

std::vector<std::string> partsOf(const std::string& path) {
    std::vector<std::string> parts;
    std::istringstream stream(path);
    for (std::string part; std::getline(stream, part, '/');) {
        if (!part.empty() && part != ".") parts.push_back(part);
    }
    return parts;
}

std::string parentOf(const std::string& path) { return normalPath(path.substr(0, path.rfind('/'))); }

std::string nameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string normalPath(const std::string& path) {
    std::string normal = "/";
    for (const std::string& part : partsOf(path)) normal = joinPath(normal, part);
    return normal;
}

} // namespace h5prism::hdf5

#pragma once

#include "engine/core/source.hpp"

#include <vector>

namespace h5prism::datasets {

/// What a comparison leaves out. A pattern is PATH, PATH@ATTRIBUTE or @ATTRIBUTE, with the shell's wildcards.
class Exclusions {
public:
    /// `a` and `b` are the objects that are compared. `file` names their file within two folders.
    Exclusions(const std::vector<std::string>& patterns, const Source& a, const Source& b,
               std::string file = {});

    /// `path` is below the compared objects, and empty for those themselves.
    [[nodiscard]] bool hasObject(const std::string& path) const;
    [[nodiscard]] bool hasAttribute(const std::string& path, const std::string& name) const;
    [[nodiscard]] bool hasFile() const;

private:
    [[nodiscard]] bool matchesPath(const std::string& pattern, const std::string& path) const;
    [[nodiscard]] bool matchesFile(const std::string& pattern) const;

    std::vector<std::string> patterns_;
    std::vector<std::string> tops_;
    std::string file_;
};

} // namespace h5prism::datasets

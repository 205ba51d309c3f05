#include "engine/core/records/comparison.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace h5prism {

void Tolerance::check() const {
    for (const auto& [name, value] : {std::pair("relative", relative), std::pair("absolute", absolute)}) {
        if (value >= 0 && std::isfinite(value)) continue;
        throw Error(Status::InvalidArgument,
                    fmt::format("The {} tolerance is {}, but must be finite and not negative", name, value));
    }
}

std::string_view aspectName(Finding::Aspect aspect) {
    return std::array{"extra", "missing", "kind", "link", "type", "shape", "attribute", "values"}.at(
        static_cast<std::size_t>(aspect));
}

void ComparisonReport::add(Finding finding) {
    mismatches += finding.mismatches;
    const auto rank = [](const Finding& each) {
        return each.aspect == Finding::Aspect::Values ? 0 : each.aspect == Finding::Aspect::Attribute ? 2 : 1;
    };
    const auto place = std::ranges::upper_bound(findings, rank(finding), {}, rank);
    findings.insert(place, std::move(finding));
    if (findings.size() <= kMostFindings) return;
    findings.pop_back();
    ++unlistedFindings;
}

} // namespace h5prism

#include "engine/datasets/expression/function.hpp"

#include <algorithm>

namespace h5prism::expression {

const Value& Call::operator[](std::string_view parameter) const {
    for (const auto& [known, value] : arguments) {
        if (known == parameter) return value;
    }
    throw Error(Status::Internal, name + " has no parameter " + std::string(parameter));
}

std::span<const Function> allFunctions() {
    static const std::vector<Function> kAll = [] {
        std::vector<Function> all;
        for (const auto& part : {
                 elementFunctions,
                 reducingFunctions,
                 shapeFunctions,
                 sequenceFunctions,
                 averageFunctions,
                 joiningFunctions,
                 signalFunctions,
             })
            std::ranges::move(part(), std::back_inserter(all));
        std::ranges::sort(all, {}, &Function::name);
        return all;
    }();
    return kAll;
}

} // namespace h5prism::expression

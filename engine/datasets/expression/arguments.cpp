#include "engine/datasets/expression/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::expression {
namespace {

struct Parameter {
    std::string name;
    bool takesRest = false;
    /// Empty if it must be given.
    std::string_view fallback;
    std::optional<Value> value{};
};

std::vector<Parameter> parametersOf(const Function& function) {
    std::vector<Parameter> parameters;
    std::string_view rest = std::string_view(function.signature).substr(function.name().size() + 1);
    rest.remove_suffix(1);
    while (!rest.empty()) {
        std::string_view part = rest.substr(0, rest.find(", "));
        rest.remove_prefix(std::min(part.size() + 2, rest.size()));
        const bool takesRest = part.starts_with('*');
        part.remove_prefix(takesRest ? 1 : 0);
        const std::string_view name = part.substr(0, part.find('='));
        parameters.push_back(
            {std::string(name), takesRest, part.substr(std::min(name.size() + 1, part.size()))});
    }
    return parameters;
}

std::size_t sharedStart(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

} // namespace

const Function& functionNamed(const std::string& name) {
    const std::span<const Function> all = allFunctions();
    if (const auto found = std::ranges::find(all, name, &Function::name); found != all.end()) return *found;
    const auto likeness = [&](const Function& other) {
        return name.ends_with(other.name()) ? other.name().size() : sharedStart(name, other.name());
    };
    const Function& nearest = *std::ranges::max_element(all, {}, likeness);
    throw Error(Status::InvalidExpression,
                fmt::format("There is no function '{}'{}", name,
                            likeness(nearest) >= 3 ? "; the closest name is " + nearest.signature : ""));
}

std::vector<std::pair<std::string, Value>>
bindArguments(const Function& function, const std::vector<std::pair<std::string, Value>>& given,
              const std::function<Value(std::string_view text)>& evaluate) {
    const auto misuse = [&](const std::string& how) {
        return Error(Status::InvalidExpression, function.signature + ' ' + how);
    };
    std::vector<Parameter> parameters = parametersOf(function);
    std::vector<Value> rest;
    auto next = parameters.begin();
    for (const auto& [name, value] : given) {
        const auto parameter = name.empty() ? next : std::ranges::find(parameters, name, &Parameter::name);
        if (parameter == parameters.end())
            value.fail(misuse(name.empty() ? "takes no more arguments" : "has no parameter '" + name + "'"));
        if (parameter->value || (parameter->takesRest && !name.empty() && !rest.empty()))
            value.fail(misuse("is given '" + name + "' twice"));
        if (parameter->takesRest) rest.push_back(value);
        else parameter->value = value;
        if (name.empty() && !parameter->takesRest) ++next;
    }
    std::vector<std::pair<std::string, Value>> bound;
    for (Parameter& parameter : parameters) {
        // `reshape(x, 2, 3)` and `reshape(x, (2, 3))` mean the same.
        if (parameter.takesRest)
            parameter.value = rest.size() == 1 && rest[0].isList() ? rest[0] : Value(rest);
        if (!parameter.value && parameter.fallback.empty()) throw misuse("needs '" + parameter.name + "'");
        bound.emplace_back(parameter.name, parameter.value ? *parameter.value : evaluate(parameter.fallback));
    }
    return bound;
}

} // namespace h5prism::expression

#include "engine/protocol/contract.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/protocol/codec_definition.hpp"
#include "engine/protocol/command_line.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace h5prism::protocol {

template struct Codec<ContractRequest>;
template struct Codec<ContractPlanRequest>;
template struct Codec<ContractReply>;

std::string commandLine(const ContractRequest& request, const Settings& settings) {
    CommandLine line("contract", settings);
    // A leading '-', as in "->", would be read as an option.
    line.argument((request.expression.starts_with('-') ? " " : "") + request.expression);
    for (const Source& operand : request.operands) line.source(operand);
    line.integers("--conj", request.conjugate);
    const auto factor = [&](std::string_view name, const Complex<double>& value) {
        if (value.im != 0) line.option(name, formatNumber(DType::Complex128, &value));
        else if (value.re != 1) line.number(name, value.re);
    };
    factor("--alpha", request.alpha);
    if (request.addend) {
        line.source("--add", *request.addend);
        factor("--beta", request.beta);
    }
    if (request.compute)
        line.option("--compute", kComputeTypeNames.at(static_cast<std::size_t>(*request.compute)));
    if (!request.algorithm.empty()) line.option("--algorithm", request.algorithm);
    if (request.workspace) line.option("--workspace", kWorkspacePreferenceNames.at(*request.workspace));
    return line.output(request.output).text();
}

Complex<double> parseFactor(std::string_view text, std::string_view what) {
    std::string_view rest = text;
    const auto take = [&](double& part) {
        if (rest.starts_with('+')) rest.remove_prefix(1);
        const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), part);
        rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
        return error == std::errc() && std::isfinite(part);
    };
    Complex<double> value{};
    if (take(value.re)) {
        if (rest.empty()) return value;
        if (rest == "j") return {0, value.re};
        if ((rest[0] == '+' || rest[0] == '-') && take(value.im) && rest == "j") return value;
    }
    throw Error(Status::InvalidArgument,
                fmt::format("{} must be a finite number such as 0.5 or 1-2j, not '{}'", what, text));
}

} // namespace h5prism::protocol

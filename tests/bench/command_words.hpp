#pragma once

// A job is given to every benchmark program in the words of h5prism-cli.

#include "engine/core/records/convert_options.hpp"
#include "engine/core/records/reduce_op.hpp"
#include "engine/core/source.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <sstream>

namespace h5prism::bench {

template <class Number>
std::vector<Number> parseList(const std::string& text) {
    std::vector<Number> numbers;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, ',');) numbers.push_back(std::stoll(word));
    return numbers;
}

/// Options are written as "--name" or "--name=value"; the last one of a name counts.
class CommandWords {
public:
    explicit CommandWords(std::span<const std::string> words) : command(words.front()) {
        for (const std::string& word : words.subspan(1)) {
            const std::size_t equals = std::min(word.find('='), word.size());
            if (word.starts_with("--"))
                options_[word.substr(0, equals)] = word.substr(std::min(equals + 1, word.size()));
            else if (command == "contract" && expression.empty()) expression = word;
            else sources.push_back(Source::parse(word));
        }
    }

    [[nodiscard]] bool has(const std::string& name) const { return options_.contains(name); }
    [[nodiscard]] std::string text(const std::string& name) const {
        return has(name) ? options_.at(name) : "";
    }
    [[nodiscard]] std::vector<std::int64_t> list(const std::string& name) const {
        return parseList<std::int64_t>(text(name));
    }
    [[nodiscard]] ReduceOp op() const {
        return has("--op") ? *std::ranges::find(kReduceOps, text("--op"), reduceOpName) : ReduceOp::Sum;
    }
    [[nodiscard]] ConvertOptions conversion() const {
        ConvertOptions options{.permutation = list("--permute")};
        if (has("--to")) options.to = parseDType(text("--to"));
        if (has("--level")) options.level = std::stoll(text("--level"));
        if (!has("--compress")) return options;
        options.compression = static_cast<Compression>(
            std::ranges::find(kCompressionNames, text("--compress")) - kCompressionNames.begin());
        return options;
    }

    std::string command;
    std::string expression;
    std::vector<Source> sources;

private:
    std::map<std::string, std::string> options_;
};

} // namespace h5prism::bench

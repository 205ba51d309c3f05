#include "engine/ops/contract/einsum.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::ops {
namespace {

constexpr char kEllipsis = '.';

struct Symbol {
    char letter;
    std::size_t column; ///< From 1.
};
using Term = std::vector<Symbol>;

bool hasEllipsis(const Term& term) { return std::ranges::count(term, kEllipsis, &Symbol::letter) != 0; }

class Parser {
public:
    Parser(std::string_view text, const std::vector<Extents>& shapes) : text_(text), shapes_(shapes) {}

    Einsum parse() {
        split();
        const std::size_t operands = terms_.size() - (explicitOutput_ ? 1 : 0);
        if (operands != shapes_.size()) {
            throw Error(Status::InvalidExpression,
                        fmt::format("'{}' has {} operand{}, but {} given", text_, operands,
                                    operands == 1 ? "" : "s",
                                    shapes_.size() == 1 ? "1 was" : fmt::format("{} were", shapes_.size())));
        }
        if (operands > Einsum::kMaxOperands) {
            throw Error(Status::LimitExceeded,
                        fmt::format("A contraction of {} operands is past the limit of {}", operands,
                                    Einsum::kMaxOperands));
        }
        for (std::size_t operand = 0; operand < operands; ++operand) {
            ellipsisRank_ = std::max(ellipsisRank_, unnamedAxes(operand));
        }
        for (std::size_t operand = 0; operand < operands; ++operand) addOperand(operand);
        if (explicitOutput_) addOutput();
        else inferOutput();
        if (einsum_.output.size() > kMaxRank) {
            throw Error(Status::UnsupportedRank,
                        fmt::format("The result of '{}' has rank {}, past the limit of {}", text_,
                                    einsum_.output.size(), kMaxRank));
        }
        return einsum_;
    }

private:
    struct Sighting {
        std::size_t operand;
        std::size_t axis;
    };

    [[noreturn]] void fail(std::size_t column, const std::string& cause,
                           Status status = Status::InvalidExpression) const {
        throw Error(status, fmt::format("In '{}', at character {}: {}", text_, column, cause));
    }

    void split() {
        terms_.emplace_back();
        for (std::size_t at = 0; at < text_.size(); ++at) {
            const char next = text_[at];
            const std::size_t column = at + 1;
            if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
                terms_.back().push_back({next, column});
            } else if (next == kEllipsis) {
                if (text_.substr(at, 3) != "...") fail(column, "an ellipsis is three dots");
                if (hasEllipsis(terms_.back())) fail(column, "a term may have only one ellipsis");
                terms_.back().push_back({kEllipsis, column});
                at += 2;
            } else if (next == ',' || text_.substr(at, 2) == "->") {
                if (explicitOutput_) fail(column, "only the modes of one result may follow '->'");
                explicitOutput_ = next != ',';
                at += explicitOutput_ ? 1 : 0;
                terms_.emplace_back();
            } else if (next != ' ') {
                fail(column, "expected a letter, ',', '...' or '->'");
            }
        }
    }

    [[nodiscard]] std::size_t unnamedAxes(std::size_t operand) const {
        const Term& term = terms_[operand];
        const std::size_t letters = term.size() - (hasEllipsis(term) ? 1 : 0);
        const std::size_t rank = shapes_[operand].size();
        if (letters == rank || (letters < rank && hasEllipsis(term))) return rank - letters;
        std::string written;
        for (const Symbol& symbol : term) written.append(symbol.letter == kEllipsis ? 3 : 1, symbol.letter);
        throw Error(Status::InvalidExpression,
                    fmt::format("In '{}': '{}' names {} mode{}, but operand {} has rank {} ({})", text_,
                                written, letters, letters == 1 ? "" : "s", operand, rank,
                                formatExtents(shapes_[operand])));
    }

    [[nodiscard]] static std::string ellipsisName(std::size_t axis) { return fmt::format("...{}", axis); }

    [[nodiscard]] std::size_t find(const std::string& name) const {
        return static_cast<std::size_t>(std::ranges::find(einsum_.names, name) - einsum_.names.begin());
    }

    void addOperand(std::size_t operand) {
        einsum_.inputs.emplace_back();
        for (const Symbol& symbol : terms_[operand]) {
            if (symbol.letter != kEllipsis) {
                addAxis(operand, {symbol.letter}, symbol.column);
                continue;
            }
            for (std::size_t axis = ellipsisRank_ - unnamedAxes(operand); axis < ellipsisRank_; ++axis) {
                addAxis(operand, ellipsisName(axis), symbol.column);
            }
        }
    }

    void addAxis(std::size_t operand, const std::string& name, std::size_t column) {
        Einsum::Labels& labels = einsum_.inputs.back();
        const Sighting here{operand, labels.size()};
        const std::uint64_t extent = shapes_[operand][here.axis];
        const std::size_t mode = find(name);
        if (mode == einsum_.names.size()) {
            einsum_.names.push_back(name);
            einsum_.extents.push_back(extent);
            sightings_.push_back(here);
        }
        const auto requireEqual = [&](Sighting other) {
            const std::uint64_t expected = shapes_[other.operand][other.axis];
            if (expected == extent) return;
            fail(
                column,
                fmt::format("mode '{}' has extent {} in operand {} (axis {}), but {} in operand {} (axis {})",
                            name, expected, other.operand, other.axis, extent, operand, here.axis),
                Status::TensorMismatch);
        };
        // A diagonal is never broadcast.
        if (const auto twin = std::ranges::find(labels, mode); twin != labels.end()) {
            requireEqual({operand, static_cast<std::size_t>(twin - labels.begin())});
        }
        if (einsum_.extents[mode] == 1) {
            einsum_.extents[mode] = extent;
            sightings_[mode] = here;
        }
        if (extent != 1) requireEqual(sightings_[mode]);
        labels.push_back(mode);
    }

    void addEllipsisToOutput() {
        for (std::size_t axis = 0; axis < ellipsisRank_; ++axis)
            einsum_.output.push_back(find(ellipsisName(axis)));
    }

    void addOutput() {
        if (ellipsisRank_ > 0 && !hasEllipsis(terms_.back())) {
            fail(text_.find("->") + 1, "the operands have axes under '...', so the result needs '...' too");
        }
        for (const Symbol& symbol : terms_.back()) {
            if (symbol.letter == kEllipsis) {
                addEllipsisToOutput();
                continue;
            }
            const std::size_t mode = find({symbol.letter});
            if (mode == einsum_.names.size()) {
                fail(symbol.column, fmt::format("the result's mode '{}' is in no operand", symbol.letter));
            }
            if (!einsum_.isSummed(mode))
                fail(symbol.column, fmt::format("the result has mode '{}' twice", symbol.letter));
            einsum_.output.push_back(mode);
        }
    }

    /// The ellipsis, then the letters that occur once, capitals first.
    void inferOutput() {
        addEllipsisToOutput();
        for (char letter = 'A'; letter <= 'z'; ++letter) {
            if (std::ranges::count(text_, letter) == 1) einsum_.output.push_back(find({letter}));
        }
    }

    std::string_view text_;
    const std::vector<Extents>& shapes_;
    std::vector<Term> terms_;
    bool explicitOutput_ = false;
    std::size_t ellipsisRank_ = 0;
    std::vector<Sighting> sightings_; ///< Where each mode got its extent.
    Einsum einsum_;
};

} // namespace

Einsum Einsum::parse(std::string_view text, const std::vector<Extents>& shapes) {
    return Parser(text, shapes).parse();
}

Extents Einsum::resultExtents() const {
    Extents result;
    for (const std::size_t mode : output) result.push_back(extents[mode]);
    return result;
}

bool Einsum::isSummed(std::size_t mode) const { return std::ranges::count(output, mode) == 0; }

} // namespace h5prism::ops

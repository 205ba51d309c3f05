#include "engine/ops/contract/order.hpp"

#include <bit>
#include <limits>

namespace h5prism::ops::contract {
namespace {

/// Trying every order takes 3^n steps.
constexpr std::size_t kMostForFullSearch = 7;
/// Writing an intermediate element and reading it again, in multiplications.
constexpr double kElementCost = 16;

class OrderFinder {
public:
    OrderFinder(const Einsum& einsum, const std::vector<ModeSet>& operands)
        : extents_(einsum.extents), nextNumber_(operands.size()) {
        for (const std::size_t mode : einsum.output) output_.set(mode);
        for (std::size_t i = 0; i < operands.size(); ++i)
            open_.push_back({i, operands[i], std::to_string(i)});
    }

    Order find() {
        // What only one operand has is summed first.
        for (std::size_t i = 0; i < open_.size(); ++i) {
            const ModeSet kept = open_[i].modes & neededBeyond(1U << i);
            if (kept != open_[i].modes || open_.size() == 1) open_[i] = record(open_[i], nullptr, kept);
        }
        while (open_.size() > kMostForFullSearch) joinCheapestPair();
        searchAll();
        order_.text = build((1U << open_.size()) - 1).text;
        return order_;
    }

private:
    using Subset = std::uint32_t; // Of the open values.

    struct Value {
        std::size_t number;
        ModeSet modes;
        std::string text;
    };

    struct Best {
        ModeSet modes;
        double cost = 0;
        Subset half = 0;
    };

    [[nodiscard]] ModeSet modesOf(Subset subset) const {
        ModeSet modes;
        for (std::size_t i = 0; i < open_.size(); ++i) {
            if ((subset >> i & 1) != 0) modes |= open_[i].modes;
        }
        return modes;
    }
    [[nodiscard]] ModeSet neededBeyond(Subset subset) const { return output_ | modesOf(~subset); }

    [[nodiscard]] double costOf(const ModeSet& all, const ModeSet& kept) const {
        return elementsOf(all, extents_) + kElementCost * elementsOf(kept, extents_);
    }

    Value record(const Value& first, const Value* second, const ModeSet& kept) {
        if (second == nullptr) {
            order_.pairings.push_back({first.number, {}, first.modes, kept});
            return {nextNumber_++, kept, first.text};
        }
        order_.pairings.push_back({first.number, second->number, first.modes | second->modes, kept});
        return {nextNumber_++, kept, '(' + first.text + ' ' + second->text + ')'};
    }

    /// The pair that shrinks the most, or grows the least.
    void joinCheapestPair() {
        std::pair<double, double> least{std::numeric_limits<double>::infinity(), 0};
        std::pair<std::size_t, std::size_t> best{0, 1};
        const auto keptOf = [&](std::size_t i, std::size_t j) {
            return (open_[i].modes | open_[j].modes) & neededBeyond(1U << i | 1U << j);
        };
        for (std::size_t j = 1; j < open_.size(); ++j) {
            for (std::size_t i = 0; i < j; ++i) {
                const double growth = elementsOf(keptOf(i, j), extents_) -
                                      elementsOf(open_[i].modes, extents_) -
                                      elementsOf(open_[j].modes, extents_);
                const std::pair cost(growth, elementsOf(open_[i].modes | open_[j].modes, extents_));
                if (cost >= least) continue;
                least = cost;
                best = {i, j};
            }
        }
        const auto [i, j] = best;
        open_[i] = record(open_[i], &open_[j], keptOf(i, j));
        open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(j));
    }

    void searchAll() {
        best_.resize(std::size_t{1} << open_.size());
        for (Subset subset = 1; subset < best_.size(); ++subset) {
            Best& best = best_[subset];
            best.modes = modesOf(subset) & neededBeyond(subset);
            for (Subset half = (subset - 1) & subset; half != 0; half = (half - 1) & subset) {
                const Subset rest = subset ^ half;
                if (std::countr_zero(half) > std::countr_zero(rest)) continue;
                const double cost = best_[half].cost + best_[rest].cost +
                                    costOf(best_[half].modes | best_[rest].modes, best.modes);
                if (best.half != 0 && cost >= best.cost) continue;
                best.cost = cost;
                best.half = half;
            }
        }
    }

    Value build(Subset subset) {
        const Best& best = best_[subset];
        if (best.half == 0) return open_[std::countr_zero(subset)];
        const Value first = build(best.half);
        const Value second = build(subset ^ best.half);
        return record(first, &second, best.modes);
    }

    const Extents& extents_;
    ModeSet output_;
    std::vector<Value> open_;
    std::vector<Best> best_; ///< For each subset.
    std::size_t nextNumber_;
    Order order_;
};

} // namespace

double elementsOf(const ModeSet& modes, const Extents& extents) {
    double elements = 1;
    for (std::size_t mode = 0; mode < extents.size(); ++mode) {
        if (modes[mode]) elements *= static_cast<double>(extents[mode]);
    }
    return elements;
}

Order cheapOrder(const Einsum& einsum, const std::vector<ModeSet>& operands) {
    return OrderFinder(einsum, operands).find();
}

} // namespace h5prism::ops::contract

#pragma once

#include "engine/core/ranks.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::stream {

/// Merges the results of tiles in pairs, then pairs of pairs, and so on. The tiles' numbers alone fix that
/// order, so any run of tiles can be merged by itself into a few branches.
template <class Result>
class MergeTree {
public:
    struct Branch {
        std::uint64_t first = 0;
        std::uint64_t tiles = 1;
        Result result{};
    };

    /// Branches come in the order of their tiles.
    void add(Branch branch) {
        branches_.push_back(std::move(branch));
        while (branches_.size() > 1) {
            const Branch& right = branches_.back();
            Branch& left = branches_[branches_.size() - 2];
            if (left.tiles != right.tiles || left.first % (2 * left.tiles) != 0) return;
            left.result.merge(right.result);
            left.tiles *= 2;
            branches_.pop_back();
        }
    }
    [[nodiscard]] std::vector<Branch> takeBranches() { return std::exchange(branches_, {}); }

    [[nodiscard]] Result total() const {
        Result total{};
        for (const Branch& branch : branches_) total.merge(branch.result);
        return total;
    }

private:
    std::vector<Branch> branches_;
};

/// Like Pass::gather, but the ranks of an MPI job share the tiles. A Letter must be able to carry the result.
template <class Measure>
[[nodiscard]] auto gatherShared(const Pass& pass, TilePlan plan, const Measure& measure) {
    using Result = std::invoke_result_t<Measure, PassTile&>;
    using Branch = typename MergeTree<Result>::Branch;
    MergeTree<Result> ofRun;
    MergeTree<Result> ofAll;
    ranks::Mailing mailing{[&](Letter& letter) {
        Branch branch;
        letter.carry(branch.first, branch.tiles, branch.result);
        ofAll.add(std::move(branch));
    }};
    mailing.beforeSending = [&] {
        for (Branch& branch : ofRun.takeBranches()) {
            for (Letter& letter : mailing.letters) letter.carry(branch.first, branch.tiles, branch.result);
        }
    };
    plan.isShared = true;
    plan.mailings.push_back(&mailing);
    pass.fold<Branch>(
        plan,
        [&](PassTile& tile, Branch& leaf) {
            leaf.first = tile.step().batchIndex;
            leaf.result = measure(tile);
        },
        [&](const Branch& leaf) { ofRun.add(leaf); });
    return (ranks::areTogether() ? ofAll : ofRun).total();
}

} // namespace h5prism::stream

#include "cpu/cpu_trees.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <new>
#include <utility>

#include "cpu/tree_simd.hpp"
#include "cpu/workers.hpp"

namespace pathfold {
namespace {

template <class Real>
class TreeInduction {
 public:
  TreeInduction(const NodeLoops<Real>& loops, const Tree& tree)
      : loops_(loops), tree_(tree), memory_(hwy::AllocateAligned<Real>(3 * row_size() + kNodeGroup)) {
    if (!memory_) throw std::bad_alloc();
    values_ = memory_.get() + kNodeGroup;
    spare_ = values_ + row_size();
    excess_ = spare_ + row_size();
    for (int node = 0; node < tree.nodes; ++node) excess_[node] = static_cast<Real>(std::expm1(tree.position(node)));
  }

  TreeTop run(std::span<const TreeStage> stages) {
    for (const TreeStage& stage : stages) {
      if (stage.has_steps()) {
        take_steps(stage);
        continue;
      }
      for (int node = 0; node < tree_.nodes; ++node) spare_[node] = value_before(tree_, stage, values_, excess_, node);
      std::swap(values_, spare_);
    }
    return {values_[tree_.origin - 1], values_[tree_.origin], values_[tree_.origin + 1]};
  }

 private:
  // The gap between rows holds the neighbours of the edge nodes.
  std::size_t row_size() const { return tree_.nodes + kNodeGroup; }

  void take_steps(const TreeStage& stage) {
    const int nodes = tree_.nodes;
    Rounds<Real> rounds(stage);
    const Real odds = rounds.odds();
    const bool is_american = stage.kind == TreeStage::Kind::american_steps;
    std::array<RoundLine, kRoundSteps> lines;
    if (is_american) {
      for (int i = 0; i < 2 * rounds.pairs(); ++i) lines[i] = RoundLine(stage, odds, i + 1);
    }
    while (rounds.pairs() > 0) {
      for (int i = 0; i < 2 * rounds.pairs(); ++i) {
        values_[-1] = values_[0];
        values_[nodes] = values_[nodes - 1];
        const Real* neighbours = i % 2 == 0 ? values_ - 1 : values_ + 1;
        if (is_american) {
          loops_.step_or_exercise(spare_, values_, neighbours, nodes, odds, excess_,
                                  rounds.scaled(lines[i].next_round()));
        } else {
          loops_.step(spare_, values_, neighbours, nodes, odds);
        }
        std::swap(values_, spare_);
      }
      loops_.shrink(values_, nodes, rounds.finish());
    }
  }

  const NodeLoops<Real>& loops_;
  const Tree& tree_;
  hwy::AlignedFreeUniquePtr<Real[]> memory_;  // NOLINT(modernize-avoid-c-arrays)
  Real* values_ = nullptr;
  Real* spare_ = nullptr;
  Real* excess_ = nullptr;
};

template <class Real>
void roll_back_in(const Forest& forest, int threads, std::span<TreeTop> tops) {
  NodeLoops<Real> loops;
  choose_node_loops(loops);
  const std::vector<int> order = forest.longest_first();
  std::atomic<std::size_t> next = 0;
  run_path_workers(static_cast<int>(std::clamp<std::size_t>(order.size(), 1, threads)), [&] {
    for (std::size_t i = next++; i < order.size(); i = next++) {
      const Tree& tree = forest.trees[order[i]];
      tops[order[i]] = TreeInduction<Real>(loops, tree).run(forest.stages_of(tree));
    }
  });
}

}  // namespace

void roll_back_on_cpu(const Forest& forest, Precision precision, int threads, std::span<TreeTop> tops) {
  if (precision == Precision::single) return roll_back_in<float>(forest, threads, tops);
  roll_back_in<double>(forest, threads, tops);
}

}  // namespace pathfold

// The trees that a back end rolls back in one call.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "exec/tree.hpp"

namespace pathfold {

struct Forest {
  std::vector<Tree> trees;
  std::vector<TreeStage> stages;  // each tree's in one run, from maturity back to today

  std::span<const TreeStage> stages_of(const Tree& tree) const {
    return std::span(stages).subspan(tree.first_stage, tree.stages);
  }

  void append(const Forest& other) {
    for (Tree tree : other.trees) {
      tree.first_stage += static_cast<int>(stages.size());
      trees.push_back(tree);
    }
    stages.insert(stages.end(), other.stages.begin(), other.stages.end());
  }

  // Indices of the trees. Starting the long ones first leaves the least idle time at the end.
  std::vector<int> longest_first() const {
    std::vector<double> work;
    for (const Tree& tree : trees) {
      double passes = 0;
      for (const TreeStage& stage : stages_of(tree)) {
        passes += 1 + stage.pairs * (stage.kind == TreeStage::Kind::american_steps ? 3 : 1);
      }
      work.push_back(passes * tree.nodes);
    }
    std::vector<int> order(trees.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int a, int b) { return work[a] > work[b]; });
    return order;
  }
};

}  // namespace pathfold

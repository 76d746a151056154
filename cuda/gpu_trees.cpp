#include "cuda/gpu_trees.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "cuda/tree_arguments.hpp"

namespace pathfold {
namespace {

// The trees of one launch have no more numbers in their rows: 256 MB.
constexpr int kMostRowNumbers = 1 << 25;

}  // namespace

std::string tree_kernel_source(Precision precision) {
  return fmt::format(R"(#include "cuda/device/trees.cuh"

extern "C" __global__ void __launch_bounds__(pathfold::kBlockThreads) roll_back_trees(pathfold::TreeArguments arguments) {{
  pathfold::roll_back_tree<{}>(arguments);
}}
)",
                     precision == Precision::single ? "float" : "double");
}

void GpuTrees::roll_back(const Forest& forest, Precision precision, std::span<TreeTop> tops) {
  std::vector<TreeSlot> slots;
  std::vector<int> launch_starts{0};
  int used = 0;
  std::size_t most_used = 0;
  for (const int tree : forest.longest_first()) {
    const int numbers = kTreeRows * forest.trees[tree].nodes;
    if (used + numbers > kMostRowNumbers) {
      launch_starts.push_back(static_cast<int>(slots.size()));
      used = 0;
    }
    slots.push_back({tree, used});
    used += numbers;
    most_used = std::max<std::size_t>(most_used, used);
  }
  launch_starts.push_back(static_cast<int>(slots.size()));

  if (rows_.size() < most_used) rows_ = DeviceBuffer<double>(most_used);
  const DeviceBuffer<Tree> trees(forest.trees);
  const DeviceBuffer<TreeStage> stages(forest.stages);
  const DeviceBuffer<TreeSlot> all_slots(slots);
  const DeviceBuffer<TreeTop> found(tops.size());
  for (std::size_t i = 0; i + 1 < launch_starts.size(); ++i) {
    const int count = launch_starts[i + 1] - launch_starts[i];
    gpu_.launch(kernel_for(precision), (count + kTreesPerBlock - 1) / kTreesPerBlock,
                TreeArguments{trees.data(), stages.data(), all_slots.data() + launch_starts[i], count, rows_.data(),
                              found.data()});
    Gpu::finish();
  }
  found.download(tops);
}

const GpuFunction& GpuTrees::kernel_for(Precision precision) {
  if (!kernels_.contains(precision)) {
    kernels_.emplace(precision, gpu_.load(tree_kernel_source(precision), "roll_back_trees"));
  }
  return kernels_.at(precision);
}

}  // namespace pathfold

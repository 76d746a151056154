#include "engine/data_slopes.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// The slopes are then good to about this share, too.
constexpr double kStepShare = 1e-6;
// Of the largest change in an array. Less is rounding or, for a node of a surface, the far tail of its spline.
constexpr double kLeastChange = 1e-7;
constexpr double kLeastChangeByNode = 1e-5;

std::optional<SparseSlopes> slopes_between(const std::vector<double>& before, const std::vector<double>& after,
                                           double step, double least_share) {
  if (before.size() != after.size()) return std::nullopt;
  SparseSlopes changes;
  if (before == after) return changes;
  double largest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] == after[i] || (std::isnan(before[i]) && std::isnan(after[i]))) continue;
    if (!std::isfinite(after[i] - before[i])) return std::nullopt;
    largest = std::max(largest, std::abs(after[i] - before[i]));
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double change = after[i] - before[i];
    if (!(std::abs(change) > std::max(least_share * largest, 0x1p-50 * std::abs(before[i])))) continue;
    changes.elements.push_back(static_cast<int>(i));
    changes.slopes.push_back(change / step);
  }
  return changes;
}

}  // namespace

std::optional<DataSlopes> data_slopes(const Tracing& tracing, std::span<const int> assets, const MarketInput& input,
                                      const Retrace& retrace) {
  const double step =
      input.free_side() * kStepShare * std::min({input.size, 100 * input.room_below, 100 * input.room_above});
  MovedJob moved{tracing.job, tracing.grid};
  moved.shift(input, step);
  Builder builder(moved.grid.steps());
  TracedMarket market(builder, moved.job, assets, moved.grid);
  retrace({builder, moved.job, moved.grid, market});

  const Program& before = tracing.builder.program();
  const Program& after = builder.program();
  if (after.nodes.size() != before.nodes.size() || after.data.size() != before.data.size()) return std::nullopt;
  DataSlopes slopes;
  for (int i = 0; i < std::ssize(before.data); ++i) {
    std::optional<SparseSlopes> of_entry = slopes_between(
        before.data[i], after.data[i], step, std::isnan(input.label.strike) ? kLeastChange : kLeastChangeByNode);
    if (!of_entry) return std::nullopt;
    if (!of_entry->elements.empty()) slopes[i] = std::move(*of_entry);
  }
  return slopes;
}

}  // namespace pathfold

#include "market/underlying.hpp"

#include <algorithm>

#include "market/clock.hpp"

namespace pathfold {

std::optional<double> Underlying::fixing_at(double time) const {
  const auto found = std::ranges::lower_bound(history, time - kSameTime, {}, &Fixing::time);
  if (found == history.end() || found->time > time + kSameTime) return std::nullopt;
  return found->value;
}

}  // namespace pathfold

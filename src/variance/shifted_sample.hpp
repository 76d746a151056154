// One pilot run under a mixture of drifts and tilts, and what it says of each price.
#pragma once

#include <span>
#include <vector>

#include "variance/mixture.hpp"
#include "variance/subject.hpp"

namespace pathfold {

class ShiftedSample {
 public:
  // The outputs are the prices, the increments, and the terms of the jump tilts.
  ShiftedSample(PilotSample outputs, std::size_t trades, const Mixture& mixture, std::size_t tilts);

  std::span<const double> prices(int trade) const { return outputs_[trade]; }
  const MixtureSample& points() const { return points_; }

  // The value that splits the plain law in half, and the chance of that very value.
  std::pair<double, double> median(int trade) const;
  // Each path's part in the mean distance from the level. A model may break down far out; such paths count as none.
  std::vector<long double> masses(int trade, double level) const;
  // Each tilt's part in such masses.
  std::vector<double> tilt_shares(const std::vector<long double>& raw_masses) const;
  // That mean distance.
  double size(int trade, double level) const;
  // For plain paths, or for those of this mixture. 0 if the price never left the level.
  double rarity(int trade, double level, bool of_plain_paths) const;

 private:
  PilotSample outputs_;
  MixtureSample points_;
  std::vector<std::span<const double>> jump_terms_;
  std::vector<long double> jump_weights_;
  std::vector<long double> weights_;  // of drifts and tilts together
};

}  // namespace pathfold

// Keeps training paths where they were simulated, and sweeps back over them to fit exercise rules.
#pragma once

#include <vector>

#include "exec/backend.hpp"
#include "exec/date_fit.hpp"

namespace pathfold {

// The columns of a regression, as products of a path's inputs on one date. A path's row is
// weight * (terms, value - stop value), and it has a choice if its first term is not 0.
struct Design {
  int inputs = 0;
  std::vector<DesignTerm> terms;
  FitShape shape;
};

struct StoredDate {
  std::vector<int> outputs;  // of the kernel, by input
  bool is_holders = true;
  int guide = -1;  // the date whose fit focuses this one's weights: the next of the same right, if any
};

// The training of one rule. On each date, the last first, the rule is fitted and then applied: where its deciding terms
// sum to more than 0 a path's value becomes the stop value, and elsewhere it loses the sum of the other terms.
struct TrainingSet {
  Kernel kernel;
  Precision precision = Precision::double_;
  Stream stream;
  u64 paths = 0;  // in whole rounds
  int value = 0;  // the output that a path's value starts as
  Design design;
  std::vector<StoredDate> dates;   // the last first
  bool checks_boundaries = false;  // or else the shifts of the fits mean nothing

  u64 recorded_numbers() const { return paths * kernel.outputs; }
  u64 recorded_bytes() const { return recorded_numbers() * sizeof(Recorded); }
};

// The fit of each date, one after another. Some coefficients are not finite if a path's value is not.
using Fits = std::vector<double>;

class PathStore {
 public:
  // Sets are trained side by side while their paths take no more than this.
  static constexpr u64 kMostBytesTogether = u64{2} << 30;

  virtual ~PathStore() = default;

  // Compiles what `fit` will need.
  virtual void load(std::span<const TrainingSet> /*sets*/) {}
  // The fits of a set do not depend on the other sets.
  virtual std::vector<Fits> fit(std::span<const TrainingSet> sets) = 0;
};

}  // namespace pathfold

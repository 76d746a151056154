// Keeps one rank's training paths where they were simulated, and sweeps back over them to fit an exercise rule.
#pragma once

#include <vector>

#include "exec/backend.hpp"

namespace pathfold {

// The columns of a regression, as products of a path's inputs on one date.
struct Design {
  // A GPU block holds this many columns of 128 paths in shared memory, with the target.
  static constexpr int kMostTerms = 44;
  // Every date's first inputs.
  static constexpr int kWeight = 0;
  static constexpr int kStopValue = 1;

  // An earlier term, or 1, times an input.
  struct Term {
    int parent = -1;
    int input = 0;
  };

  int inputs = 0;
  std::vector<Term> terms;
  int deciding_terms = 0;  // the first ones

  // A path's row is weight * (terms, value - stop value). The moments are the lower triangle of row times row, and
  // then the number of rows whose first term is not 0.
  int row_size() const { return static_cast<int>(terms.size()) + 1; }
  int count_moment() const { return moment_of(row_size(), 0); }
  int moments() const { return count_moment() + 1; }
  static int moment_of(int row, int column) { return row * (row + 1) / 2 + column; }
};

// A date of the sweep.
struct StoredDate {
  std::vector<int> outputs;  // of the kernel, by input
  // By deciding term. A row is divided by 1 + |the sum of its deciding terms, each times this|.
  std::vector<double> focus;
  std::vector<double> coefficients;  // by term, once it is fitted
};

class PathStore {
 public:
  virtual ~PathStore() = default;

  // The kernel and the design must outlive the calls that follow.
  virtual void load(const Kernel& kernel, Precision precision, const Design& design) = 0;
  // Keeps every output of these paths. A path's value starts as its output `value`.
  virtual void record(Stream stream, PathRange range, int value) = 0;
  // First applies the fitted date `later`, if any: where its deciding terms sum to more than 0 the value becomes the
  // stop value, and elsewhere it loses the sum of the other terms. Then sums the moments of `date`, each round of
  // paths in a fixed order and the rounds exactly. Moment m is power m % kMoments + 1 of output m / kMoments.
  virtual Sums step_back(const StoredDate* later, const StoredDate& date) = 0;
};

inline Sums no_moments(const Design& design) { return Sums((design.moments() + kMoments - 1) / kMoments); }

}  // namespace pathfold

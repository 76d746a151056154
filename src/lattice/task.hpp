// One option and its market: all that the lattice needs to price it.
#pragma once

#include <memory>
#include <vector>

#include "lattice/terms.hpp"

namespace pathfold {

// The largest volatility times root of maturity. Beyond it the spots of a tree leave the range of a double.
constexpr double kMaxLatticeDeviation = 20;

struct LatticeMarket {
  Curve rate;
  Curve yield;
  Curve variance;
  std::vector<Dividend> dividends;  // up to maturity
};

struct LatticeTask {
  double spot = 0;
  double strike = 0;
  double maturity = 0;  // 0 if it is today or past
  double payment = 0;   // of an exercise at maturity; negative if that is past
  double american_from = 0;
  int steps = 0;
  bool is_call = false;
  bool is_american = false;
  bool is_fixed = false;  // `spot` is the fixing at maturity

  // A market with flat curves and no dividends is these three numbers; any other is `curves`.
  double rate = 0;
  double yield = 0;
  double variance = 0;
  std::shared_ptr<const LatticeMarket> curves;
  std::shared_ptr<const ExerciseTerms> bermudan;  // or null

  LatticeMarket market() const;
  // At most how many dates cut its life into stretches.
  std::size_t dates() const;
};

// Throws InputError at `place` for another model than Black-Scholes, a missing fixing, or a volatility past the limit.
LatticeTask make_lattice_task(const LatticeTerms& terms, const Asset& asset, const Curve& rate, const Clock& clock,
                              const Place& place);

}  // namespace pathfold

// The functions of a path's state from which an exercise rule is made.
#pragma once

#include <span>
#include <string>

#include "exec/path_store.hpp"
#include "products/exercise_rights.hpp"
#include "program/value.hpp"

namespace pathfold {

// A regressor x enters as u = z / sqrt(1 + z^2), with z = (x - centre) scale. As u is bounded, no polynomial of it can
// run away in the tails.
struct Squashed {
  Value u;
  Value stretch;  // sqrt(1 + z^2)
};
Squashed squash(Value regressor, Value centre, Value scale);

// The terms are: monomials of the u, which decide; a constant for paths without a choice; and hedges, each a move of
// the assets until the next date times a function of the state. A move has mean zero, so hedges only take away noise.
class ExerciseBasis {
 public:
  static constexpr int kMostRegressors = 6;
  static constexpr int kMostMoves = 3;

  // The inputs after the design's own.
  static constexpr int kChoosing = 2;  // 0 without a choice; else 1 / weight, so the fit is of weight * gain
  static constexpr int kIdle = 3;      // 1 without a choice; else 0
  static constexpr int kFirstRegressor = 4;
  int first_move() const { return kFirstRegressor + regressors_; }

  // The gain bends sharply at the boundary, and a polynomial that cannot follow misplaces it. A price hardly feels
  // that, but Greeks do. So a fine basis adds monomials after the usual ones, if it has few regressors.
  ExerciseBasis(int regressors, int moves, bool is_fine = false);
  // The one whose deciding terms these rules have, without hedges.
  static ExerciseBasis of_rules(int regressors, std::span<const ExerciseRule> rules);

  int regressors() const { return regressors_; }
  const Design& design() const { return design_; }
  // The sum of the deciding terms, on a path with a choice and up to a positive factor.
  Value gain(std::span<const Value> coefficients, std::span<const Value> squashed) const;
  // Of a deciding term: "1", "u1", "u1*u1*u2".
  std::string name_of_term(int term) const;

 private:
  void add_monomials(bool is_fine);
  void add_hedges(int moves);
  int add_term(int parent, int input);

  int regressors_;
  Design design_;
};

}  // namespace pathfold

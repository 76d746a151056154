// The loops that train an exercise rule, compiled for several instruction sets and chosen at run time.
#pragma once

#include "exec/path_store.hpp"

namespace pathfold {

// One round of a TrainingSet on one date. Inputs are [input][path], and the next round's follow them.
struct RoundOnDate {
  const Design& design;
  double* values;
  const Recorded* inputs;
  const double* guiding_fit;  // may be null
  // Of the date after; null on the last.
  const Recorded* later_inputs;
  const double* later_fit;
  double later_sign;  // of what carrying on adds, in its party's gain from stopping; 0 skips the check of its boundary
};

// A column has a number for each path of a round, and starts `stride` after the last. All instruction sets give the
// same bits.
struct ColumnLoops {
  // Applies the rule of the date after to the values, and makes a column for each term and for the target. Gives each
  // FurtherMoment.
  void (*make_columns)(double* columns, int stride, double* further, const RoundOnDate& round) = nullptr;
  // out[i * count + j] for j <= i.
  void (*dot_products)(double* out, const double* columns, int count, int stride) = nullptr;
};

// For the best instruction set that this processor has.
ColumnLoops choose_column_loops();

}  // namespace pathfold

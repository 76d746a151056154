// The loops that train an exercise rule, compiled for several instruction sets and chosen at run time.
#pragma once

namespace pathfold {

// A column has a number for each path of a round. All instruction sets give the same bits.
struct ColumnLoops {
  void (*multiply)(double* out, const double* a, const double* b) = nullptr;
  // out += factor * a
  void (*add_multiple)(double* out, double factor, const double* a) = nullptr;
  // out = weights / (1 + |out|)
  void (*focus)(double* out, const double* weights) = nullptr;
  // values = stopped where the gain is positive, and values - rest elsewhere
  void (*settle)(double* values, const double* gain, const double* stopped, const double* rest) = nullptr;
  int (*count_zeros)(const double* a) = nullptr;
  // The dot products of `count` columns, each `stride` after the last: out[i * count + j] for j <= i.
  void (*dot_products)(double* out, const double* columns, int count, int stride) = nullptr;
};

// For the best instruction set that this processor has.
ColumnLoops choose_column_loops();

}  // namespace pathfold

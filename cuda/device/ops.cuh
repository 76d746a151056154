// The table of elementwise operations, and the operations on arrays.
#pragma once

#if PATHFOLD_SINGLE
#include "cuda/device/math_single.cuh"
#else
#include "cuda/device/math_double.cuh"
#endif

namespace pathfold {
namespace op {

PATHFOLD_INLINE Real add(Real a, Real b) { return a + b; }
PATHFOLD_INLINE Real subtract(Real a, Real b) { return a - b; }
PATHFOLD_INLINE Real multiply(Real a, Real b) { return a * b; }
PATHFOLD_INLINE Real divide(Real a, Real b) { return a / b; }
PATHFOLD_INLINE Real multiply_add(Real a, Real b, Real c) { return ::fma(a, b, c); }
PATHFOLD_INLINE Real negate(Real a) { return -a; }
PATHFOLD_INLINE Real floor(Real a) { return ::floor(a); }
PATHFOLD_INLINE Real expm1(Real a) { return ::expm1(a); }
PATHFOLD_INLINE Real sin(Real a) { return ::sin(a); }
PATHFOLD_INLINE Real cos(Real a) { return ::cos(a); }
PATHFOLD_INLINE Real normal_cdf(Real a) { return ::normcdf(a); }
// The compiler turns these back into predicates wherever a condition is only tested.
PATHFOLD_INLINE Real less(Real a, Real b) { return a < b ? 1 : 0; }
PATHFOLD_INLINE Real less_equal(Real a, Real b) { return a <= b ? 1 : 0; }
PATHFOLD_INLINE Real equal(Real a, Real b) { return a == b ? 1 : 0; }
PATHFOLD_INLINE Real both(Real a, Real b) { return (a != 0) & (b != 0) ? 1 : 0; }
PATHFOLD_INLINE Real either(Real a, Real b) { return (a != 0) | (b != 0) ? 1 : 0; }
PATHFOLD_INLINE Real select(Real a, Real b, Real c) { return a != 0 ? b : c; }

}  // namespace op

// exp(slope x + offset)
PATHFOLD_INLINE Lanes exp_of_line(Real slope, const Lanes& x, Real offset) {
#if PATHFOLD_SINGLE
  return each<hardware::exp2>(each<op::multiply_add>(x, slope * kLog2E, offset * kLog2E));
#else
  return each<op::exp>(each<op::multiply_add>(x, slope, offset));
#endif
}

PATHFOLD_INLINE Real load(const Real* address) { return __ldg(address); }

// Promises the alignment that lets neighbouring columns come in one load.
PATHFOLD_INLINE const Real* row_of(const Arguments& arguments, int step, int row_size) {
  return static_cast<const Real*>(__builtin_assume_aligned(arguments.table + static_cast<i64>(step) * row_size, 16));
}

PATHFOLD_INLINE Lanes lookup(const Real* table, int size, const Lanes& index) {
  const Real* first = hardware::whole_address(table);
  return by_lane([&](int i) { return load(first + hardware::index_up_to(size - 1, index.on[i])); });
}

template <int size, class Element>
PATHFOLD_INLINE bool any_element(Element element) {
  bool found = false;
  for (int i = 0; i < size; ++i) found |= any(element(i));
  return found;
}

// The rows from `first` on share each read of the vector, which for a long one comes from memory.
template <int rows, int size>
PATHFOLD_INLINE void triangular_rows(Lanes (&out)[size], const Real* matrix, const Lanes (&vector)[size], int first) {
  Lanes sums[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row) sums[row] = 0;
  // Pointers that move on leave each load a constant offset, where indices would cost two instructions each.
  const Real* entry = matrix + first * size;
  const Lanes* next = vector;
  const auto add_column = [&](int first_row) {
    const Lanes element = *next++;
#pragma unroll
    for (int row = first_row; row < rows; ++row) {
      sums[row] = each<op::multiply_add>(load(entry + row * size), element, sums[row]);
    }
    ++entry;
  };
#pragma unroll 2
  for (int column = 0; column < first; ++column) add_column(0);
#pragma unroll
  for (int row = 0; row < rows; ++row) add_column(row);
#pragma unroll
  for (int row = 0; row < rows; ++row) out[first + row] = sums[row];
}

// From the last row up, so that `out` may be `vector` itself.
template <int size>
PATHFOLD_INLINE void triangular(Lanes (&out)[size], const Real* matrix, const Lanes (&vector)[size]) {
  // More rows at once read a long vector less often. Their sums may take half of the registers.
  constexpr int kRows = size >= 32 && 16 * sizeof(Lanes) / 4 <= kRegisters / 2 ? 16 : 8;
  if constexpr (size >= kRows) {
#pragma unroll 1
    for (int first = size - kRows; first >= 0; first -= kRows) triangular_rows<kRows>(out, matrix, vector, first);
  }
  if constexpr (size % kRows != 0) triangular_rows<size % kRows>(out, matrix, vector, 0);
}

}  // namespace pathfold

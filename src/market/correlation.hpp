// Correlation matrices: their checks and their factors.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pathfold {

// A singular matrix typed to ten decimals or more has no eigenvalue below this; anything lower is impossible.
constexpr double kLowestEigenvalue = -1e-9;

// A symmetric matrix with a unit diagonal.
class Correlation {
 public:
  Correlation() = default;
  // The same value for every pair.
  Correlation(std::size_t size, double value);
  // Row by row.
  Correlation(std::size_t size, std::vector<double> entries);

  // The same positive value for every pair, simulated as a factor that all share. That costs n operations, not n^2 / 2.
  static Correlation with_common_factor(std::size_t size, double value);
  bool has_common_factor() const { return has_common_factor_; }

  std::size_t size() const { return size_; }
  double operator()(std::size_t row, std::size_t column) const { return entries_[row * size_ + column]; }
  bool is_identity() const;
  double smallest_eigenvalue() const;

  // With `shift` added to the correlation of one pair.
  Correlation shifted(std::size_t row, std::size_t column, double shift) const;
  // The matrix of these rows and columns, in this order.
  Correlation among(std::span<const int> members) const;
  // A lower-triangular L with L L' equal to the matrix, as a full square, row by row. The matrix may be singular.
  std::vector<double> lower_factor() const;
  // The same, but full, and with the principal components as its columns, the largest first.
  std::vector<double> principal_factor() const;

 private:
  std::size_t size_ = 0;
  std::vector<double> entries_;
  bool has_common_factor_ = false;  // a matrix made from this one has none
};

}  // namespace pathfold

#include "market/correlation.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {
namespace {

using Rows = std::vector<std::vector<double>>;

// Cholesky with the largest remaining diagonal as each pivot, which is stable for a singular matrix (Higham).
// Returns the columns of a B with B B' equal to the matrix, as many as its rank.
Rows pivoted_columns(const Correlation& matrix) {
  const std::size_t size = matrix.size();
  const double negligible = 1e-15 * static_cast<double>(size);
  constexpr double kWasPivot = -std::numeric_limits<double>::infinity();
  std::vector<double> left(size, 1.0);  // of each diagonal entry
  Rows columns;
  while (columns.size() < size) {
    const std::size_t pivot = std::ranges::max_element(left) - left.begin();
    if (left[pivot] <= negligible) break;
    std::vector<double> column(size);
    for (std::size_t row = 0; row < size; ++row) column[row] = matrix(pivot, row);
    for (const std::vector<double>& earlier : columns) {
      for (std::size_t row = 0; row < size; ++row) column[row] -= earlier[pivot] * earlier[row];
    }
    const double root = std::sqrt(left[pivot]);
    for (std::size_t row = 0; row < size; ++row) {
      // The clamp matters only where rounding has left the matrix slightly indefinite.
      column[row] = left[row] == kWasPivot ? 0 : std::clamp(column[row] / root, -root, root);
      left[row] -= column[row] * column[row];
    }
    column[pivot] = root;
    left[pivot] = kWasPivot;
    columns.push_back(std::move(column));
  }
  return columns;
}

void rotate(std::vector<double>& kept, std::vector<double>& other, double cosine, double sine, std::size_t first_row) {
  for (std::size_t row = first_row; row < kept.size(); ++row) {
    const double turned = cosine * kept[row] + sine * other[row];
    other[row] = cosine * other[row] - sine * kept[row];
    kept[row] = turned;
  }
}

// Givens rotations of the columns, which keep B B', until column j is zero above row j.
void rotate_to_lower(Rows& columns) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::vector<double>& kept = columns[j];
    for (std::size_t other = j + 1; other < columns.size(); ++other) {
      std::vector<double>& cleared = columns[other];
      if (cleared[j] == 0) continue;
      const double length = std::hypot(kept[j], cleared[j]);
      rotate(kept, cleared, kept[j] / length, cleared[j] / length, j);
    }
    if (kept[j] < 0) std::ranges::transform(kept, kept.begin(), std::negate<>());
  }
}

// Jacobi's rotations, which keep B B' and make the columns orthogonal, each longer than the later ones. Only the
// leading columns matter to Sobol points, so the work is bounded.
void rotate_to_principal(Rows& columns) {
  constexpr std::size_t kLeading = 16;
  constexpr int kSweeps = 12;
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t j = 0; j < std::min(kLeading, columns.size()); ++j) {
      std::vector<double>& longer = columns[j];
      for (std::size_t other = j + 1; other < columns.size(); ++other) {
        std::vector<double>& shorter = columns[other];
        const double overlap = 2 * dot(longer, shorter);
        const double lead = dot(longer, longer) - dot(shorter, shorter);
        const double length = std::sqrt(overlap * overlap + lead * lead);
        if (length - lead < 1e-14) continue;
        const double cosine = std::sqrt(0.5 + 0.5 * lead / length);
        const double sine = std::copysign(std::sqrt(0.5 - 0.5 * lead / length), overlap);
        rotate(longer, shorter, cosine, sine, 0);
      }
    }
  }
}

std::vector<double> square_of(const Rows& columns, std::size_t size, bool is_lower) {
  std::vector<double> factor(size * size, 0.0);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (std::size_t row = is_lower ? column : 0; row < size; ++row) factor[row * size + column] = columns[column][row];
  }
  return factor;
}

}  // namespace

Correlation::Correlation(std::size_t size, double value) : size_(size), entries_(size * size, value) {
  for (std::size_t i = 0; i < size; ++i) entries_[i * size + i] = 1;
}

Correlation::Correlation(std::size_t size, std::vector<double> entries) : size_(size), entries_(std::move(entries)) {
  require(entries_.size() == size * size, "a correlation matrix is square");
}

Correlation Correlation::with_common_factor(std::size_t size, double value) {
  Correlation correlation(size, value);
  correlation.has_common_factor_ = true;
  return correlation;
}

bool Correlation::is_identity() const { return entries_ == Correlation(size_, 0.0).entries_; }

double Correlation::smallest_eigenvalue() const {
  if (size_ == 0) return 1;
  const auto size = static_cast<Eigen::Index>(size_);
  const Eigen::MatrixXd matrix = Eigen::Map<const Eigen::MatrixXd>(entries_.data(), size, size);
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(matrix, Eigen::EigenvaluesOnly).eigenvalues()[0];
}

Correlation Correlation::shifted(std::size_t row, std::size_t column, double shift) const {
  Correlation moved(size_, entries_);
  moved.entries_[column * size_ + row] = moved.entries_[row * size_ + column] += shift;
  return moved;
}

Correlation Correlation::among(std::span<const int> members) const {
  std::vector<double> entries;
  entries.reserve(members.size() * members.size());
  for (const int row : members) {
    for (const int column : members) entries.push_back((*this)(row, column));
  }
  return {members.size(), std::move(entries)};
}

// Plain loops, not Eigen: its blocking follows the processor's caches, and every rank must get the same bits.
std::vector<double> Correlation::lower_factor() const {
  Rows columns = pivoted_columns(*this);
  rotate_to_lower(columns);
  return square_of(columns, size_, true);
}

std::vector<double> Correlation::principal_factor() const {
  Rows columns = pivoted_columns(*this);
  rotate_to_principal(columns);
  return square_of(columns, size_, false);
}

}  // namespace pathfold

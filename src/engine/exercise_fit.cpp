#include "engine/exercise_fit.hpp"

#include <cmath>

namespace pathfold {
namespace {

// A term whose part outside the earlier ones has less than this share of its square is taken for their rounding.
constexpr double kSmallestPivot = 1e-9;
// Exercise on thin evidence loses more than waiting does.
constexpr double kPathsPerTerm = 32;
constexpr double kFewestPathsWithChoice = 64;

}  // namespace

// A Cholesky factorisation that reveals the rank as it goes. The target is its last row.
std::optional<std::vector<double>> fit_terms(const Design& design, const Sums& moments) {
  std::vector<double> lower(design.moments());
  for (int moment = 0; moment < design.moments(); ++moment) {
    if (moments.rejected(moment / kMoments, moment % kMoments + 1) != 0) return std::nullopt;
    lower[moment] = static_cast<double>(moments.total(moment / kMoments, moment % kMoments + 1));
  }
  const auto at = [&](int row, int column) -> double& { return lower[Design::moment_of(row, column)]; };
  const double with_choice = lower[design.count_moment()];
  const double supported = with_choice < kFewestPathsWithChoice ? 0 : with_choice / kPathsPerTerm;

  const int target = design.row_size() - 1;
  std::vector<int> kept;
  for (int term = 0; term < target; ++term) {
    if (term < design.deciding_terms && term >= supported) continue;
    const auto less_kept = [&](int row) {
      double rest = at(row, term);
      for (const int earlier : kept) rest -= at(row, earlier) * at(term, earlier);
      return rest;
    };
    const double pivot = less_kept(term);
    if (pivot <= kSmallestPivot * at(term, term)) continue;
    at(term, term) = std::sqrt(pivot);
    for (int row = term + 1; row <= target; ++row) at(row, term) = less_kept(row) / at(term, term);
    kept.push_back(term);
  }

  std::vector<double> coefficients(target);
  for (auto term = kept.rbegin(); term != kept.rend(); ++term) {
    double rest = at(target, *term);
    for (auto later = kept.rbegin(); later != term; ++later) rest -= at(*later, *term) * coefficients[*later];
    coefficients[*term] = rest / at(*term, *term);
  }
  return coefficients;
}

std::vector<double> focus_from(const Design& design, std::vector<double> coefficients) {
  constexpr double kRegressorVariance = 0.12;  // roughly, once squashed
  constexpr double kShareAtHalfWeight = 0.3;   // of the typical gain
  double typical_square = coefficients[0] * coefficients[0];
  for (int term = 1; term < design.deciding_terms && design.terms[term].parent == 0; ++term) {
    typical_square += kRegressorVariance * coefficients[term] * coefficients[term];
  }
  const double scale = typical_square > 0 ? 1 / (kShareAtHalfWeight * std::sqrt(typical_square)) : 0;
  for (double& coefficient : coefficients) coefficient *= scale;
  return coefficients;
}

}  // namespace pathfold

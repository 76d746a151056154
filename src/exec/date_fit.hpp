// From one date's moments to its exercise rule, by least squares. Shared by host and device.
#pragma once

#include "core/portable.hpp"

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace pathfold {

// A GPU block holds this many columns of 128 paths in shared memory, with the target.
constexpr int kMostTerms = 44;
constexpr int kMostDesignInputs = 16;

// What paths keep of their inputs, in either precision. Memory is most of a training's cost, and this rounding is far
// below the noise of a fit.
using Recorded = float;

// Every date's first inputs.
constexpr int kWeightInput = 0;
constexpr int kStopValueInput = 1;

// A column of the regression: an earlier term, or 1, times an input.
struct DesignTerm {
  int parent = -1;
  int input = 0;
};

// A rule's boundary is checked on the paths whose gain is smaller than its change over this step of the first
// regressor. Such a path's nearness is 1 - (gain / change)^2. Its miss is what it really gains by stopping, less the
// rule's gain, times its nearness and its weight.
constexpr double kBoundaryStep = 0.03;

// The most that a gain times the focus counts for. Where most paths are about indifferent, as at a rate near 0, the
// others would otherwise weigh nothing, and the fit would be free to exercise them.
constexpr double kFarthestGain = 10;

// A path's row has the terms and then the target. The moments are the lower triangle of row times row, summed over the
// paths, and then these sums. The last two are of the date after.
enum FurtherMoment : int { kPathsWithChoice, kNearness, kMiss, kFurtherMoments };
// A fit has a coefficient for each term, and then these. The shift belongs to the constant of the date after.
enum FurtherFit : int { kFocus, kLaterShift, kFurtherFits };

struct FitShape {
  int terms = 0;
  int deciding_terms =
      0;                 // the first ones; the next is the constant of paths without a choice, and the rest are hedges
  int linear_terms = 0;  // the first deciding ones, from the constant on
};

PATHFOLD_PORTABLE constexpr int moment_of(int row, int column) { return row * (row + 1) / 2 + column; }
PATHFOLD_PORTABLE constexpr int products_in(FitShape shape) { return moment_of(shape.terms + 1, 0); }
PATHFOLD_PORTABLE constexpr int moments_in(FitShape shape) { return products_in(shape) + kFurtherMoments; }
PATHFOLD_PORTABLE constexpr int fit_size(FitShape shape) { return shape.terms + kFurtherFits; }

// A lower triangle is cut into squares, which are numbered as its entries are.
PATHFOLD_PORTABLE constexpr int squares_in(FitShape shape, int side) {
  return moment_of((shape.terms + side) / side, 0);
}

struct SquarePlace {
  int down = 0;
  int across = 0;
};

PATHFOLD_PORTABLE SquarePlace place_of_square(int square) {
  SquarePlace place{0, square};
  while (place.across > place.down) place.across -= ++place.down;
  return place;
}

constexpr int kFitSide = 3;
static_assert((kMostTerms + 1) % kFitSide == 0);
constexpr int kMostFitSquares = squares_in({kMostTerms}, kFitSide);

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array

// What the threads of a fit pass to each other. Terms take turns, so one barrier a term is enough.
struct FitExchange {
  double column[2][kMostTerms + 1 + kFitSide];  // spare threads have squares of zeros
  double inverse[2];                            // of the pivot; 0 for a term that is dropped
};

// Eliminates one term after another, by Goodnight's sweep operator, which leaves the coefficients in the target's row.
// A term that adds nothing to those before it gets 0, as do the deciding terms that too few paths support.
// Each thread of the team keeps some squares of the matrix: a GPU's thread one, in its registers, and the host's all.
template <class Team>
class DateFitter {
 public:
  PATHFOLD_PORTABLE DateFitter(FitShape shape, const double* moments, int thread, FitExchange& exchange)
      : shape_(shape),
        further_(moments + products_in(shape)),
        is_first_(thread == 0),
        count_(squares_in(shape, kFitSide) - thread * kHeld),
        exchange_(exchange) {
    for (int k = 0; has_square(k); ++k) squares_[k].place = place_of_square(thread * kHeld + k);
    for_each_entry([&](double& entry, int row, int column) {
      const int larger = row > column ? row : column;
      entry = larger <= shape.terms ? moments[moment_of(larger, row + column - larger)] : 0;
    });
    const double with_choice = further_[kPathsWithChoice];
    const double supported = with_choice < kFewestPathsWithChoice ? 0 : with_choice / kPathsPerTerm;
    for (int k = 0; has_square(k); ++k) {
      for (int i = 0; i < kFitSide; ++i) {
        const int term = squares_[k].place.down * kFitSide + i;
        const bool is_supported = term >= shape.deciding_terms || term < supported;
        squares_[k].least_pivot[i] = (is_supported ? kSmallestPivot : 2) * squares_[k].at[i][i];
      }
    }
  }

  // Every thread calls it, and can then read `fit`. A moment that is not finite spoils the coefficients.
  PATHFOLD_PORTABLE void fit_into(double* fit, bool is_holders) {
    for (int band = 0; band * kFitSide < shape_.terms; ++band) {
      eliminate<0>(band);
      eliminate<1>(band);
      eliminate<2>(band);
    }
    for_each_entry([&](double entry, int row, int term) {
      if (row != shape_.terms || term >= row) return;
      // The fit is of what carrying on adds to the holder's value, and a rule is of what its party gains by stopping.
      // The constant of the paths without a choice is no hedge: it must stay in their values.
      fit[term] = term == shape_.deciding_terms                ? 0
                  : is_holders && term < shape_.deciding_terms ? 0 - entry
                                                               : 0 + entry;
    });
    Team::barrier();
    if (is_first_) {
      fit[shape_.terms + kFocus] = focus_of(fit);
      fit[shape_.terms + kLaterShift] = further_[kMiss] * Team::inverse(further_[kNearness] + kNearnessForHalfShift);
    }
    Team::barrier();
  }

 private:
  static constexpr int kHeld = Team::kHeldSquares;
  // A term whose part outside the earlier ones has less than this share of its square is taken for their rounding.
  static constexpr double kSmallestPivot = 1e-9;
  // Exercise on thin evidence loses more than waiting does.
  static constexpr double kPathsPerTerm = 32;
  static constexpr double kFewestPathsWithChoice = 64;
  // The mean miss of fewer paths is mostly noise.
  static constexpr double kNearnessForHalfShift = 256;

  struct Square {
    SquarePlace place;
    double at[kFitSide][kFitSide];
    double least_pivot[kFitSide];  // of a square on the diagonal; no pivot exceeds its term's square
  };

  PATHFOLD_PORTABLE bool has_square(int k) const { return k == 0 || (k < kHeld && k < count_); }

  template <class Visit>
  PATHFOLD_PORTABLE void for_each_entry(Visit visit) {
    for (int k = 0; has_square(k); ++k) {
      const SquarePlace place = squares_[k].place;
      for (int i = 0; i < kFitSide; ++i) {
        for (int j = 0; j < kFitSide; ++j)
          visit(squares_[k].at[i][j], place.down * kFitSide + i, place.across * kFitSide + j);
      }
    }
  }

  // Moves the term's row and column out of the square. With -1 for the pivot, all entries then take the same update.
  template <int seat>
  static PATHFOLD_PORTABLE void hand_over(Square& square, int band, double* column, double& inverse) {
    const auto [down, across] = square.place;
    const bool has_pivot = down == band && across == band;
    const double pivot = square.at[seat][seat];
    const double if_kept = Team::inverse(pivot);
    if (has_pivot) inverse = pivot > square.least_pivot[seat] ? if_kept : 0;
    if (has_pivot) square.at[seat][seat] = -1;
    for (int i = 0; i < kFitSide; ++i) {
      if (across == band) column[down * kFitSide + i] = square.at[i][seat];
      if (down == band && across != band) column[across * kFitSide + i] = square.at[seat][i];
      if (across == band) square.at[i][seat] = 0;
      if (down == band) square.at[seat][i] = 0;
    }
  }

  template <int seat>
  PATHFOLD_PORTABLE void eliminate(int band) {
    const int term = band * kFitSide + seat;
    if (term >= shape_.terms) return;
    double* column = exchange_.column[term % 2];
    for (int k = 0; has_square(k); ++k) hand_over<seat>(squares_[k], band, column, exchange_.inverse[term % 2]);
    Team::barrier();
    const double inverse = exchange_.inverse[term % 2];
    for_each_entry([&](double& entry, int i, int j) { entry -= column[i] * inverse * column[j]; });
  }

  // On the date before, a path's row is divided by 1 + |its gain under this rule, times the focus|. So paths weigh by
  // how near they are to indifference, and only there must a fit be precise.
  PATHFOLD_PORTABLE double focus_of(const double* fit) const {
    constexpr double kRegressorVariance = 0.12;  // roughly, once squashed
    constexpr double kShareAtHalfWeight = 0.3;   // of the typical gain
    double typical_square = fit[0] * fit[0];
    for (int term = 1; term < shape_.linear_terms; ++term) typical_square += kRegressorVariance * fit[term] * fit[term];
    return typical_square > 0 ? 1 / (kShareAtHalfWeight * ::sqrt(typical_square)) : 0;
  }

  FitShape shape_;
  const double* further_;
  bool is_first_;
  int count_;  // of the squares from this thread's first on
  FitExchange& exchange_;
  Square squares_[kHeld];
};

// NOLINTEND(modernize-avoid-c-arrays)

#ifndef __CUDACC_RTC__
struct FittingAlone {
  static constexpr int kHeldSquares = kMostFitSquares;

  static void barrier() {}
  static double inverse(double x) { return 1 / x; }
};

inline void fit_alone(FitShape shape, const double* moments, bool is_holders, double* fit) {
  FitExchange exchange{};
  DateFitter<FittingAlone>(shape, moments, 0, exchange).fit_into(fit, is_holders);
}
#endif

}  // namespace pathfold

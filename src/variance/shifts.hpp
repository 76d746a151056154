// Importance sampling: each path takes a drift from a mixture, and its values a weight that undoes it.
#pragma once

#include <algorithm>

#include "variance/jump_tilts.hpp"
#include "variance/settings.hpp"
#include "variance/subject.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

// With fewer of the paths that carry it, a price is doubtful.
constexpr double kCarryingPathsNeeded = 30;
// Rarity is the mean square of a price's distance from its median over the squared mean distance: about one over the
// chance of the paths that carry it.
constexpr double kRare = 500;
// Plain paths in the mixture bound the weights by the inverse of their share.
constexpr double kPlainShare = 0.125;

// A copy of a program on paths with drifts. The arguments must outlive it.
class ShiftedCopy {
 public:
  ShiftedCopy(Rewriter& rewriter, const Subject& subject, const Tuning& tuning);

  const Rewriter::Copy& values() const { return values_; }
  // [segment][normal factor]: each segment's Brownian increment over its standard deviation.
  std::vector<Value> increments();
  // By jump tilt, as TiltedJumps::log_terms.
  std::vector<Value> jump_terms();
  // The plain density over the mixture's, for the whole path or up to the end of the current step.
  Value weight(bool is_in_step);

 private:
  // One normal draw's increments in one segment.
  struct Part {
    std::size_t segment = 0;
    std::size_t first = 0;  // among all increments
    Builder::State sum;
    Value so_far;
  };

  std::vector<double> elapsed_in(std::size_t segment) const;

  Builder& builder_;
  std::span<const double> times_;
  std::span<const int> knots_;
  std::span<const double> shares_;
  std::span<const double> drifts_;
  std::size_t increment_count_;
  std::vector<Part> parts_;
  std::optional<TiltedJumps> jumps_;
  Rewriter::Copy values_;
};

// The other trades keep their own plain paths.
Program with_shifts(const Subject& subject, const Tuning& tuning);

// A brief search has the same probes, and fits its drifts to a third of the paths. The
// rounds of a thorough one may also chance on a way to pay that the probes missed.
enum class Search : std::uint8_t { thorough, brief };

// For one of many searches that run side by side: a long one would else be left to finish alone.
inline int threads_among_many(int steps, int threads) {
  constexpr int kStepsPerThread = 64;
  return std::clamp(steps / kStepsPerThread, 1, std::min(threads, 4));
}

// Probes the tails for prices that rare paths carry, and finds drifts for them.
void find_shifts(const Subject& subject, Shifting shifting, Search search, u64 seed, int threads, Tuning& tuning);

}  // namespace pathfold

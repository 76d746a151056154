// The unknown is the variance that the smile gains since the expiry before. The fit minimises, by Gauss-Newton steps,
// the misses of the quotes, the roughness of that gain, and steep penalties on arbitrage.
#include "market/smile_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

namespace pathfold {
namespace {

// Weights of roughness against the quotes, in the order tried. About 1 suits rounding errors.
constexpr std::array kSmoothings{4.0, 2.0, 1.0, 0.5, 0.2, 0.05, 0.01, 0.001};
constexpr double kChangeSmoothing = 0.01;
// Beyond the quotes, curvature and a fall in the gain die out within about 1 / this standard deviations.
constexpr double kWingDecay = 3;
// The density ratio of a straight wing tends to 1/4. The fit keeps above this wherever the quotes leave it free to.
constexpr double kUsualDensityRatio = 0.15;
constexpr double kUsualDensityWeight = 100;
constexpr double kArbitrageWeight = 1e4;
constexpr int kMostFitIterations = 200;

Band scaled_band(Band band, double factor) {
  for (double& weight : band) weight *= factor;
  return band;
}

// The terms of the objective, linearised around one gain.
class FitTerms {
 public:
  // Adds (weight * value)^2, where `value` has this gradient in the coefficients from `first` on.
  void add(std::size_t first, const Band& gradient, double value, double weight) {
    equations_.push_back({first, scaled_band(gradient, weight), -weight * value});
    cost_ += weight * weight * value * value;
  }
  void add_if_negative(std::size_t first, const Band& gradient, double value, double weight) {
    if (value < 0) add(first, gradient, value, weight);
  }

  double cost() const { return cost_; }
  std::vector<double> best_change(std::size_t unknowns) const { return solve_banded(equations_, unknowns); }

 private:
  std::vector<BandEquation> equations_;
  double cost_ = 0;
};

class SmileProblem {
 public:
  SmileProblem(const SmileGrid& grid, const Smile& earlier, std::span<const SmileQuote> quotes,
               std::span<const SmileQuote> later)
      : earlier_(earlier), lowest_k_(quotes.front().k), highest_k_(quotes.back().k) {
    for (const SmileQuote& quote : quotes) quotes_.push_back(make_target(grid, quote));
    for (const SmileQuote& quote : later) {
      const double edge = quote.k < lowest_k_ ? quotes.front().variance : quotes.back().variance;
      if (side_of(quote.k) != 0 && quote.variance >= edge) ceilings_.push_back(make_target(grid, quote));
    }
    for (std::size_t cell = 0; cell < grid.cells(); ++cell) {
      cells_.push_back({grid.in_cell(cell, 0), grid.in_cell(cell, 0.5), grid.in_cell(cell, 1)});
    }
    variance_ = std::max(central_variance(quotes), kNoVariance);
    const auto central = std::ranges::min_element(quotes_, {}, [](const Target& t) { return std::abs(t.quote.k); });
    usual_gain_ = std::max(central->gain, 0.02 * variance_);
  }

  Smile flat_gain() const { return Smile(earlier_.size(), usual_gain_); }

  void minimise(Smile& gain, double smoothing) const {
    FitTerms terms = terms_at(gain, smoothing);
    for (int iteration = 0; iteration < kMostFitIterations; ++iteration) {
      const double cost = terms.cost();
      descend(gain, terms, smoothing);
      if (terms.cost() >= cost * (1 - 1e-7)) return;
    }
  }

  // With no gain, none of the one-sided terms holds, so this is linear in the changes.
  Smile change_for(std::span<const double> changes) const {
    const Smile none(earlier_.size(), 0.0);
    FitTerms terms;
    for (std::size_t i = 0; i < quotes_.size(); ++i) {
      terms.add(quotes_[i].stencil.first, quotes_[i].stencil.value, -changes[i], 1 / quotes_[i].quote.rounding);
    }
    for (const Cell& cell : cells_) add_roughness(terms, cell, none, kChangeSmoothing);
    return terms.best_change(none.size());
  }

  double roughness(const Smile& gain) const {
    FitTerms terms;
    for (const Cell& cell : cells_) add_roughness(terms, cell, gain, 1);
    return terms.cost();
  }

  // The largest miss of a quote, in units of that member of the quote, and its strike.
  std::pair<double, std::size_t> worst_miss(const Smile& gain, double SmileQuote::*unit) const {
    std::pair<double, std::size_t> worst{0, quotes_.front().quote.strike};
    for (const Target& target : quotes_) {
      const double miss = std::abs(target.stencil.of(gain).value - target.gain) / (target.quote.*unit);
      worst = std::max(worst, {miss, target.quote.strike});
    }
    return worst;
  }

  // Between the points that the fit looks at there may be a trace of arbitrage, far too small to move a price.
  bool is_free_of_arbitrage(const Smile& gain) const {
    return std::ranges::all_of(cells_, [&](const Cell& cell) {
      const SmilePoint point = cell.start.of(gain);
      return point.value > -0.01 * usual_gain_ && density_ratio(cell.start.k, total(cell.start, point, 1)) > 0;
    });
  }

 private:
  struct Target {
    SmileQuote quote;
    Stencil stencil;
    double gain = 0;
  };
  struct Cell {
    Stencil start;
    Stencil middle;
    Stencil end;
  };

  Target make_target(const SmileGrid& grid, const SmileQuote& quote) const {
    const Stencil stencil = grid.at(quote.k);
    return {quote, stencil, quote.variance - stencil.of(earlier_).value};
  }

  // -1 below the quotes, 1 above them.
  double side_of(double k) const { return k < lowest_k_ ? -1 : k > highest_k_ ? 1 : 0; }

  // The smile when this share of the time since the earlier expiry has passed.
  SmilePoint total(const Stencil& stencil, const SmilePoint& gain, double share) const {
    SmilePoint point = stencil.of(earlier_).plus(gain, share);
    point.value = std::max(point.value, 1e-3 * usual_gain_);
    return point;
  }

  // Takes the Gauss-Newton step, halved until it helps.
  void descend(Smile& gain, FitTerms& terms, double smoothing) const {
    const std::vector<double> change = terms.best_change(gain.size());
    Smile trial = gain;
    for (int halvings = 0; halvings < 30; ++halvings) {
      for (std::size_t i = 0; i < gain.size(); ++i) trial[i] = gain[i] + std::ldexp(change[i], -halvings);
      FitTerms trial_terms = terms_at(trial, smoothing);
      if (trial_terms.cost() <= terms.cost() * (1 + 1e-9) + 1e-12) {
        gain = std::move(trial);
        terms = std::move(trial_terms);
        return;
      }
    }
  }

  FitTerms terms_at(const Smile& gain, double smoothing) const {
    FitTerms terms;
    for (const auto& [quote, stencil, wanted] : quotes_) {
      terms.add(stencil.first, stencil.value, stencil.of(gain).value - wanted, 1 / quote.rounding);
    }
    for (const auto& [quote, stencil, most] : ceilings_) {
      terms.add_if_negative(stencil.first, scaled_band(stencil.value, -1), most - stencil.of(gain).value,
                            1 / quote.rounding);
    }
    for (const Cell& cell : cells_) {
      add_roughness(terms, cell, gain, smoothing);
      const SmilePoint point = cell.start.of(gain);
      terms.add_if_negative(cell.start.first, cell.start.value, point.value,
                            smoothing * kArbitrageWeight / usual_gain_ + kArbitrageWeight / variance_);
      for (const double share : {0.5, 1.0}) add_density(terms, cell.start, point, share, smoothing);
    }
    return terms;
  }

  // Derivatives are measured against the usual gain, over one standard deviation or, far out, over half of k.
  void add_roughness(FitTerms& terms, const Cell& cell, const Smile& gain, double smoothing) const {
    const Stencil& middle = cell.middle;
    const double width = cell.end.k - cell.start.k;
    const double length = std::sqrt(variance_ + middle.k * middle.k / 4);
    const double per_slope = smoothing * std::sqrt(width * length) / usual_gain_;
    const SmilePoint point = middle.of(gain);

    Band bend{};
    for (std::size_t i = 0; i < kBandWidth; ++i) bend[i] = cell.end.curvature[i] - cell.start.curvature[i];
    terms.add(middle.first, bend, cell.end.of(gain).curvature - cell.start.of(gain).curvature,
              per_slope * length * length / width);
    // Makes the smile through a single quote flat.
    terms.add(middle.first, middle.slope, point.slope, 1e-3 * per_slope);

    const double side = side_of(middle.k);
    if (side == 0) return;
    terms.add(middle.first, middle.curvature, point.curvature, per_slope * length * kWingDecay);
    terms.add_if_negative(middle.first, scaled_band(middle.slope, side), side * point.slope,
                          per_slope * kWingDecay * kWingDecay);
  }

  void add_density(FitTerms& terms, const Stencil& stencil, const SmilePoint& gain, double share,
                   double smoothing) const {
    const SmilePoint point = total(stencil, gain, share);
    const double ratio = density_ratio(stencil.k, point);
    if (ratio >= kUsualDensityRatio) return;
    const SmilePoint by = density_ratio_gradient(stencil.k, point);
    Band gradient{};
    for (std::size_t i = 0; i < kBandWidth; ++i) {
      gradient[i] =
          share * (by.value * stencil.value[i] + by.slope * stencil.slope[i] + by.curvature * stencil.curvature[i]);
    }
    terms.add(stencil.first, gradient, ratio - kUsualDensityRatio, smoothing * kUsualDensityWeight);
    terms.add_if_negative(stencil.first, gradient, ratio - 2 * kLeastDensityRatio, kArbitrageWeight);
  }

  const Smile& earlier_;
  double lowest_k_;
  double highest_k_;
  std::vector<Target> quotes_;
  std::vector<Target> ceilings_;
  std::vector<Cell> cells_;
  double variance_ = 0;
  double usual_gain_ = 0;
};

// Smooths less and less: until the quotes are met to their rounding, and further while that costs little roughness.
// So clean quotes are met exactly however few digits they have, and rounding errors are not followed.
Smile best_gain(const SmileProblem& problem) {
  Smile gain = problem.flat_gain();
  Smile best;
  double best_miss = std::numeric_limits<double>::infinity();
  std::optional<double> most_roughness;
  for (const double smoothing : kSmoothings) {
    problem.minimise(gain, smoothing);
    const double roughness = problem.roughness(gain);
    if (most_roughness && roughness > *most_roughness) break;
    const double miss = problem.worst_miss(gain, &SmileQuote::rounding).first;
    // Where a bound on arbitrage holds the fit back, less smoothing only adds wiggles.
    if (best.empty() || (miss < 0.9 * best_miss && problem.is_free_of_arbitrage(gain))) {
      best = gain;
      best_miss = miss;
    }
    if (best_miss < 0.01) break;
    if (!most_roughness && best_miss < 1.5) most_roughness = 2 * roughness + 1;
  }
  return best;
}

}  // namespace

double central_variance(std::span<const SmileQuote> quotes) {
  return std::ranges::min_element(quotes, {}, [](const SmileQuote& quote) { return std::abs(quote.k); })->variance;
}

Smile smile_change(const SmileGrid& grid, std::span<const SmileQuote> quotes, std::span<const double> changes) {
  const Smile none(grid.coefficients(), 0.0);
  std::vector<SmileQuote> weighted(quotes.begin(), quotes.end());
  for (SmileQuote& quote : weighted) quote.rounding = std::max(quote.rounding, kNoVariance);
  return SmileProblem(grid, none, weighted, {}).change_for(changes);
}

SmileFit fit_smile(const SmileGrid& grid, const Smile& earlier, std::span<const SmileQuote> quotes,
                   std::span<const SmileQuote> later) {
  if (std::ranges::all_of(quotes, [](const SmileQuote& quote) { return quote.variance < kNoVariance; })) {
    return {earlier};
  }
  const SmileProblem problem(grid, earlier, quotes, later);
  const Smile gain = best_gain(problem);
  const auto [miss, strike] = problem.worst_miss(gain, &SmileQuote::limit);
  SmileFit fit{earlier, miss <= 1 && problem.is_free_of_arbitrage(gain), strike};
  for (std::size_t i = 0; i < gain.size(); ++i) fit.smile[i] += gain[i];
  return fit;
}

}  // namespace pathfold

#include "lattice/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/black_scholes.hpp"

namespace pathfold {
namespace {

constexpr double kFewestDefaultSteps = 2048;
constexpr double kMostDefaultSteps = 16384;

// More than the fewest where the value has a feature that is narrow against the spread of the spot at maturity.
int default_lattice_steps(const LatticeTask& task, const LatticeMarket& market) {
  const double variance = market.variance.integral(task.maturity);
  double steps = kFewestDefaultSteps;
  const auto resolve = [&](double time) {
    constexpr double kStepsToFirstKink = 128;
    const double so_far = market.variance.integral(time);
    if (so_far > 0) steps = std::max(steps, kStepsToFirstKink * variance / so_far);
  };
  if (task.bermudan) resolve(task.bermudan->dates.front());
  if (task.is_american && !market.dividends.empty()) resolve(market.dividends.front().time);
  if (task.is_american && variance > 0) {
    // The premium falls off over variance / (2 carry) of log spot from the boundary; this puts 20 nodes there.
    const double carry = market.rate.integral(task.maturity) - market.yield.integral(task.maturity);
    steps = std::max(steps, 6400 * carry * carry / variance);
  }
  return static_cast<int>(std::min(steps, kMostDefaultSteps));
}

void take_fixing(LatticeTask& task, double maturity, const Underlying& underlying, const Clock& clock,
                 const Place& place) {
  const std::optional<double> fixing = underlying.fixing_at(maturity);
  if (!fixing && maturity < -kSameTime && task.payment >= 0) {
    throw InputError(place, fmt::format("the fixing of {0} is missing for {1}; expected in asset.{0}.history",
                                        underlying.name, clock.describe(maturity)));
  }
  task.maturity = 0;
  task.is_fixed = fixing.has_value();
  task.spot = fixing.value_or(task.spot);
}

}  // namespace

LatticeMarket LatticeTask::market() const {
  return curves ? *curves : LatticeMarket{Curve(rate), Curve(yield), Curve(variance)};
}

std::size_t LatticeTask::dates() const {
  std::size_t count = 2 + (bermudan ? bermudan->dates.size() : 0);
  if (curves) count += curves->dividends.size();
  if (curves && is_american) {
    count += 2 * curves->rate.knots().size() + curves->yield.knots().size() + curves->variance.knots().size();
  }
  return count;
}

LatticeTask make_lattice_task(const LatticeTerms& terms, const Asset& asset, const Curve& rate, const Clock& clock,
                              const Place& place) {
  const Underlying& underlying = asset.underlying;
  const auto* model = dynamic_cast<const BlackScholes*>(asset.model.get());
  if (model == nullptr || model->family() != "black_scholes") {
    throw InputError(place, fmt::format(R"(the binomial method needs model = "black_scholes", and asset {} has )"
                                        R"(another; expected method = "monte_carlo")",
                                        underlying.name));
  }
  const ExerciseTerms& exercise = terms.exercise;
  const auto [maturity, payment] = exercise.expiry;
  LatticeTask task{.spot = underlying.spot,
                   .strike = terms.strike,
                   .maturity = maturity,
                   .payment = payment < -kSameTime ? payment : std::max(payment, 0.0),
                   .american_from = exercise.from,
                   .is_call = terms.is_call,
                   .is_american = exercise.style == ExerciseStyle::american};
  if (exercise.style == ExerciseStyle::bermudan) task.bermudan = std::make_shared<const ExerciseTerms>(exercise);
  if (maturity <= kSameTime) take_fixing(task, maturity, underlying, clock, place);

  LatticeMarket market{rate, underlying.dividend_yield, model->variance()};
  for (const Dividend& dividend : underlying.dividends) {
    if (dividend.time > kSameTime && dividend.time <= maturity + kSameTime) market.dividends.push_back(dividend);
  }
  if (const double deviation = std::sqrt(market.variance.integral(task.maturity)); deviation > kMaxLatticeDeviation) {
    throw InputError(place, fmt::format("the volatility times the root of the maturity is {:.4g}; expected at most {} "
                                        "for the binomial method",
                                        deviation, kMaxLatticeDeviation));
  }
  task.steps = terms.steps > 0 ? terms.steps : default_lattice_steps(task, market);
  if (market.dividends.empty() && rate.knots().empty() && market.yield.knots().empty() &&
      market.variance.knots().empty()) {
    task.rate = rate.integral(1);
    task.yield = market.yield.integral(1);
    task.variance = market.variance.integral(1);
  } else {
    task.curves = std::make_shared<const LatticeMarket>(std::move(market));
  }
  return task;
}

}  // namespace pathfold

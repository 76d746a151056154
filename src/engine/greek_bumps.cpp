#include "engine/greek_bumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "cpu/cpu_backend.hpp"
#include "engine/traced_trade.hpp"
#include "program/lowering.hpp"

namespace pathfold {
namespace {

// A price bends over about one deviation of the spot, so a central difference is off by about the square of these.
constexpr double kSpotBumpInDeviations = 0.06;
constexpr double kWidestBumpInDeviations = 0.15;
constexpr double kExerciseBumpInDeviations = 0.3;
constexpr double kForwardBumpInDeviations = 0.02;
constexpr double kVolBumpShare = 0.01;
// Shares of the spot, or of its forward.
constexpr double kLargestBumpShare = 0.03;
constexpr double kLeastShareInSingle = 0x1p-13;
constexpr double kLeastShareInDouble = 0x1p-20;
// For an input that has no scale of its own.
constexpr double kPlainBump = 1e-4;
constexpr u64 kDeviationPaths = 256;
constexpr int kMostBumpHalvings = 4;

// The nearest of 2^n and 1.5 * 2^n. Similar trades then share bumped markets, processors that round differently agree,
// and a bumped spot rounds to a float as the spot does.
double round_bump(double size) {
  const double halves = std::round(2 * std::log2(size));
  const double whole = std::floor(halves / 2);
  return std::ldexp(halves == 2 * whole ? 1 : 1.5, static_cast<int>(whole));
}

Curve shifted_rates(const Curve& rate, double shift) {
  std::vector<double> times = rate.knots();
  times.push_back(times.empty() ? 1 : times.back() + 1);
  std::vector<double> averages;
  averages.reserve(times.size());
  for (const double time : times) averages.push_back(rate.integral(time) / time + shift);
  return {std::move(times), averages};
}

std::vector<double> sample_program(Builder& builder, u64 paths) {
  if (builder.outputs() == 0) return {};
  const Kernel kernel = lower(std::move(builder).finish());
  return make_cpu_backend(1)->load(kernel, Precision::double_)->sample({0, Purpose::pilot}, {0, paths});
}

std::vector<int> sorted_assets(const Contract& contract) {
  const std::set<int> assets(contract.assets.begin(), contract.assets.end());
  return {assets.begin(), assets.end()};
}

// Outputs which way each comparison behind these values goes.
void output_choices(Builder& builder, std::vector<Value> pending) {
  std::set<int> seen;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (value.literal() || !seen.insert(builder.index_of(value)).second) continue;
    const Op op = Builder::node_of(value)->op;
    for (int i = 0; i < operand_count(op); ++i) pending.push_back(Builder::operand(value, i));
    if (op == Op::less || op == Op::less_equal) builder.output(reduce(Op::add, value));
    if (op == Op::abs) builder.output(reduce(Op::add, Builder::operand(value, 0) < 0));
    if (op == Op::min || op == Op::max) {
      builder.output(reduce(Op::add, Builder::operand(value, 0) < Builder::operand(value, 1)));
    }
  }
}

}  // namespace

Job bumped_market(const Job& job, const Bump& bump, int multiple) {
  Job bumped{job.simulation, job.clock, job.rate, job.correlation, job.assets, {}, {}};
  bumped.simulation.cash_flows = false;
  const double shift = multiple * bump.size;
  if (bump.input == Bump::Input::rate) {
    bumped.rate = shifted_rates(job.rate, shift);
  } else if (bump.input == Bump::Input::spot) {
    bumped.assets[bump.asset].underlying.spot += shift;
  } else {
    bumped.assets[bump.asset].model = job.assets[bump.asset].model->with_vol_shift(shift);
  }
  return bumped;
}

TradeBumps::TradeBumps(const Job& job, const Trade& trade, const TimeGrid& grid)
    : job_(job), trade_(trade), grid_(grid) {
  for (const int asset : sorted_assets(trade.contract)) deviations_.push_back({asset});
  std::set<int> points;
  for (const Event& event : trade.contract.events) {
    for (const double time : event.times) {
      if (time > kSameTime) points.insert(grid.point_of(time));
    }
  }
  if (points.empty() || deviations_.empty()) return;
  last_date_ = grid.times[*points.rbegin()];
  measure_deviations(*points.begin(), *points.rbegin());
  if (job.simulation.precision != Precision::single) return;
  for (const Deviations& deviations : deviations_) {
    if (kWidestBumpInDeviations * deviations.to_first_date >= least_share() * level_of(deviations)) continue;
    throw InputError(trade.place,
                     fmt::format("{} moves too little before the first date of trade '{}' for Greeks in single "
                                 "precision; expected precision = \"double\"",
                                 job.assets[deviations.asset].underlying.name, trade.id));
  }
}

// A few paths tell the variance of any model, a user's own included.
void TradeBumps::measure_deviations(int first_point, int last_point) {
  const TimeGrid grid{{grid_.times.begin(), grid_.times.begin() + last_point + 1}};
  const std::vector<int> assets = sorted_assets(trade_.contract);
  Builder builder(grid.steps());
  TracedMarket market(builder, job_, assets, grid);
  for (const int& asset : assets) {
    for (const int end : {first_point, last_point}) {
      std::vector<int> steps(end);
      std::iota(steps.begin(), steps.end(), 0);
      const Builder::State total = builder.carry(0);
      const Value variance = select(builder.on_steps(steps), market.bridge({&asset, 1}).variance, 0);
      builder.advance(total, builder.current(total) + variance);
      builder.output(builder.last(total));
    }
  }
  std::vector<double> variances = sample_program(builder, kDeviationPaths);
  // The median, since a model's variance may have a heavy tail, or break down on some paths.
  std::ranges::replace_if(
      variances, [](double variance) { return !(std::isfinite(variance) && variance > 0); }, 0.0);
  auto next = variances.begin();
  for (Deviations& deviations : deviations_) {
    const auto& [underlying, model] = job_.assets[deviations.asset];
    const double unit = model->coordinate() == Coordinate::log_growth ? underlying.spot : 1;
    for (double* deviation : {&deviations.to_first_date, &deviations.to_last_date}) {
      std::nth_element(next, next + kDeviationPaths / 2, next + kDeviationPaths);
      *deviation = unit * std::sqrt(next[kDeviationPaths / 2]);
      next += kDeviationPaths;
    }
  }
}

// The spot of a custom model may be zero.
double TradeBumps::level_of(const Deviations& deviations) const {
  const double spot = std::abs(job_.assets[deviations.asset].underlying.spot);
  return spot > 0 ? spot : deviations.to_last_date > 0 ? deviations.to_last_date : 1;
}

double TradeBumps::least_share() const {
  return job_.simulation.precision == Precision::single ? kLeastShareInSingle : kLeastShareInDouble;
}

std::vector<double> TradeBumps::choices_today(const Bump& bump, int multiple) const {
  const Job job = bumped_market(job_, bump, multiple);
  Builder builder(0);
  TracedMarket market(builder, job, sorted_assets(trade_.contract), TimeGrid{{0}});
  output_choices(builder, trace_until_today({builder, job, grid_, market}, trade_.contract));
  return sample_program(builder, 1);
}

// The price has a kink or a jump where today's spot touches a barrier or passes a running extreme. No difference may
// reach across it.
Bump TradeBumps::of_spot(int asset) const {
  const Deviations& deviations = *std::ranges::find(deviations_, asset, &Deviations::asset);
  const double level = level_of(deviations);
  double wanted = deviations.to_first_date > 0 ? kSpotBumpInDeviations * deviations.to_first_date : kPlainBump * level;
  // An option's value hardly bends at one exercise date of many, while each changed decision adds noise.
  if (trade_.type != "script" && !trade_.contract.exercise.parties.empty()) {
    wanted = std::max(wanted, std::min(kSpotBumpInDeviations * deviations.to_last_date,
                                       kExerciseBumpInDeviations * deviations.to_first_date));
  }
  // Beside a barrier that is always watched, a strong drift bends the price over less than a deviation.
  if (deviations.to_last_date > 0 && std::ranges::any_of(trade_.contract.events, &Event::continuous)) {
    const double carry =
        job_.rate.integral(last_date_) - job_.assets[asset].underlying.dividend_yield.integral(last_date_);
    const double layer = deviations.to_last_date * deviations.to_last_date / (2 * std::abs(carry) * level);
    wanted = std::min(wanted, kSpotBumpInDeviations * layer);
  }
  const Bump central{Bump::Input::spot, asset,
                     round_bump(std::clamp(wanted, least_share() * level, kLargestBumpShare * level))};
  const std::vector<double> choices = choices_today(central, 0);
  Bump bump = central;
  for (int halvings = 0; halvings <= kMostBumpHalvings; ++halvings, bump.size /= 2) {
    const auto is_smooth_at = [&](std::initializer_list<int> multiples) {
      return std::ranges::all_of(multiples, [&](int multiple) { return choices_today(bump, multiple) == choices; });
    };
    if (is_smooth_at({-2, -1, 1, 2})) return bump;
    for (const int side : {1, -1}) {
      if (is_smooth_at({side, 2 * side, 3 * side, 4 * side})) return {bump.input, asset, bump.size, side};
    }
  }
  return central;  // the spot is on the kink itself, with no side of its own
}

Bump TradeBumps::of_vol(int asset) const {
  const auto& [underlying, model] = job_.assets[asset];
  const std::optional<VolScale> scale = model->vol_scale();
  if (!scale) {
    throw InputError(underlying.place, fmt::format("vega is not supported for {}: a local_vol or custom model has no "
                                                   "one volatility; expected greeks without \"vega\"",
                                                   underlying.name));
  }
  const double size = round_bump(scale->size > 0 ? kVolBumpShare * scale->size : kPlainBump);
  return {Bump::Input::vol, asset, size, scale->room > 2 * size ? 0 : 1};
}

Bump TradeBumps::of_rate() const {
  double horizon = 0;
  for (const Event& event : trade_.contract.events) {
    if (!event.times.empty()) horizon = std::max(horizon, event.times.back());
  }
  for (const std::vector<double>& times : trade_.contract.payments) {
    for (const double time : times) horizon = std::max(horizon, time);
  }
  double share = kLargestBumpShare / 3;
  for (const Deviations& deviations : deviations_) {
    share = std::min(share, kForwardBumpInDeviations * deviations.to_last_date / level_of(deviations));
  }
  return {Bump::Input::rate, 0,
          round_bump(horizon > kSameTime ? std::max(share, least_share()) / horizon : kPlainBump)};
}

}  // namespace pathfold

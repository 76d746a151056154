#include "engine/greek_bumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "cpu/cpu_backend.hpp"
#include "engine/idle_dates.hpp"
#include "engine/traced_trade.hpp"
#include "program/lowering.hpp"
#include "risk/pilots.hpp"

namespace pathfold {
namespace {

// A price bends over about one deviation of the spot, so a central difference is off by about the square of these.
constexpr double kSpotBumpInDeviations = 0.06;
constexpr double kWidestBumpInDeviations = 0.15;
constexpr double kExerciseBumpInDeviations = 0.3;
constexpr double kForwardBumpInDeviations = 0.02;
// Five points are off by about a sixth of its fourth power.
constexpr double kJumpBumpInDeviations = 0.4;
constexpr double kBumpShare = 0.01;
// Shares of the spot, or of its forward.
constexpr double kLargestBumpShare = 0.03;
constexpr double kLargestJumpBumpShare = 0.08;
constexpr double kLeastShareInSingle = 0x1p-13;
constexpr double kLeastShareInDouble = 0x1p-20;
// For an input that has no scale of its own.
constexpr double kPlainBump = 1e-4;
constexpr u64 kDeviationPaths = 256;
constexpr int kCalmPaths = kDeviationPaths / 16;
constexpr int kMostBumpHalvings = 4;

std::vector<double> sample_program(Builder& builder, u64 paths) {
  if (builder.outputs() == 0) return {};
  const Kernel kernel = lower(std::move(builder).finish());
  return make_cpu_backend(1)->load(kernel, Precision::double_)->sample({0, Purpose::pilot}, {0, paths});
}

bool is_rate(const MarketInput& input) {
  return input.of == MarketInput::Of::rate || input.of == MarketInput::Of::dividend_yield;
}

// Those of its dates after today.
std::set<int> later_points(const Contract& contract, const TimeGrid& grid) {
  std::set<int> points;
  for (const Event& event : contract.events) {
    for (const double time : event.times) {
      if (time > kSameTime && is_live(contract)) points.insert(grid.point_of(time));
    }
  }
  return points;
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

bool sets_terms_from_spot(const Job& job, const Contract& contract, const TimeGrid& grid) {
  const Job market = market_of(job);
  Job moved = market;
  for (const int asset : contract.assets) moved.assets[asset].underlying.spot *= 1 + 1e-6 * (asset + 1);
  const std::vector<int> assets = sorted_assets(contract);
  const auto kept_today = [&](const Job& spots) {
    Builder builder(0);
    TracedMarket traced(builder, spots, assets, TimeGrid{{0}});
    std::vector<Value> variables = trace_until_today({builder, spots, grid, traced}, contract);
    variables.pop_back();  // what is paid today is no term
    for (const Value& variable : variables)
      builder.output(reduce(Op::add, select(abs(variable) < HUGE_VAL, variable, 0)));
    return sample_program(builder, 1);
  };
  const auto read_later = [&](const Job& spots) {
    Builder builder(grid.steps());
    TracedMarket traced(builder, market, assets, grid);
    trace_price({.builder = builder, .job = market, .grid = grid, .market = traced, .unshocked = &spots}, contract);
    return std::move(builder).finish().data;
  };
  return kept_today(market) != kept_today(moved) || read_later(market) != read_later(moved);
}

const std::vector<TradeBumps::Deviations>& TradeBumps::deviations() {
  if (deviations_) return *deviations_;
  std::vector<Deviations>& all = deviations_.emplace();
  for (const int asset : sorted_assets(trade_.contract)) all.push_back({asset});
  const std::set<int> points = later_points(trade_.contract, grid_);
  if (points.empty() || all.empty()) return all;
  last_date_ = grid_.times[*points.rbegin()];
  measure_deviations(*points.begin(), *points.rbegin(), all);
  return all;
}

void TradeBumps::require_resolved() {
  for (const Deviations& one : deviations()) {
    if (job_.simulation.precision != Precision::single || last_date_ == 0) break;
    if (kWidestBumpInDeviations * one.to_first_date >= least_share() * level_of(one)) continue;
    throw InputError(trade_.place,
                     fmt::format("{} moves too little before the first date of trade '{}' for bumps in single "
                                 "precision; expected precision = \"double\"",
                                 job_.assets[one.asset].underlying.name, trade_.id));
  }
}

// Across a jump, the noise of a difference falls fast as its bump widens. So dates that do nothing do not count as the
// first. Each candidate is at least twice as late as the last.
const TradeBumps::Deviations& TradeBumps::deviations_of(const MarketInput& spot) {
  const auto mine_among = [&](const std::vector<Deviations>& all) {
    return *std::ranges::find(all, spot.assets[0], &Deviations::asset);
  };
  const auto [known, is_new] = of_spots_.try_emplace(&spot, mine_among(deviations()));
  Deviations& mine = known->second;
  if (!is_new || !jumps_ || mine.to_first_date == 0 || !trade_.contract.exercise.parties.empty()) return mine;
  const std::set<int> points = later_points(trade_.contract, grid_);
  double time = grid_.times[*points.begin()];
  for (const int point : points) {
    if (grid_.times[point] < 2 * time - kSameTime) continue;
    const double first = std::exchange(time, grid_.times[point]);
    std::vector<Deviations> all = deviations();
    measure_deviations(point, *points.rbegin(), all);
    const Deviations later = mine_among(all);
    const Bump bump{&spot, round_coarsely(bump_across_jump(later))};
    if (!(bump.size > 0) || !is_idle_before(point, first, last_date_, job_, trade_, grid_, bump)) break;
    mine = later;
  }
  return mine;
}

// A few paths tell the variance of any model, a user's own included.
void TradeBumps::measure_deviations(int first_point, int last_point, std::vector<Deviations>& all) const {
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
  for (Deviations& deviations : all) {
    const auto& [underlying, model] = job_.assets[deviations.asset];
    const double unit = model->coordinate() == Coordinate::log_growth ? underlying.spot : 1;
    for (double* deviation : {&deviations.to_first_date, &deviations.to_last_date}) {
      std::sort(next, next + kDeviationPaths);
      if (deviation == &deviations.to_first_date) deviations.least_to_first_date = unit * std::sqrt(next[kCalmPaths]);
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

// Beside a barrier that is always watched, a strong drift bends the price over less than a deviation.
double TradeBumps::boundary_layer(const Deviations& deviations) const {
  if (deviations.to_last_date == 0 || std::ranges::none_of(trade_.contract.events, &Event::continuous)) return HUGE_VAL;
  const double carry =
      job_.rate.integral(last_date_) - job_.assets[deviations.asset].underlying.dividend_yield.integral(last_date_);
  return deviations.to_last_date * deviations.to_last_date / (2 * std::abs(carry) * level_of(deviations));
}

// Two of them must stay short of a kink; a running extreme varies by about 0.6 of the spot's deviation. And far in a
// tail the price bends over less than a deviation.
double TradeBumps::widest_bump(const Deviations& deviations) const {
  return deviations.to_first_date > 0 ? std::min(0.15 * room_, 0.6 / distance_) * deviations.to_first_date : HUGE_VAL;
}

std::vector<double> TradeBumps::choices_today(const Bump& bump, int multiple) const {
  MovedJob moved{market_of(job_), {{0}}};
  moved.shift(*bump.input, multiple * bump.size);
  Builder builder(0);
  TracedMarket market(builder, moved.job, sorted_assets(trade_.contract), moved.grid);
  output_choices(builder, trace_until_today({builder, moved.job, grid_, market}, trade_.contract));
  return sample_program(builder, 1);
}

// The price has a kink or a jump where today's spot touches a barrier or passes a running extreme. No difference may
// reach across it.
bool TradeBumps::is_smooth_at(const Bump& bump, std::initializer_list<int> multiples) const {
  if (!is_live(trade_.contract)) return true;
  const std::vector<double> choices = choices_today(bump, 0);
  return std::ranges::all_of(multiples, [&](int multiple) { return choices_today(bump, multiple) == choices; });
}

Bump TradeBumps::of_spot(const MarketInput& spot) {
  const Deviations& mine = deviations_of(spot);
  const double level = level_of(mine);
  double wanted = mine.to_first_date > 0 ? kSpotBumpInDeviations * mine.to_first_date : kPlainBump * level;
  // An option's value hardly bends at one exercise date of many, while each changed decision adds noise.
  if (trade_.type != "script" && !trade_.contract.exercise.parties.empty()) {
    wanted = std::max(
        wanted, std::min(kSpotBumpInDeviations * mine.to_last_date, kExerciseBumpInDeviations * mine.to_first_date));
  }
  wanted = std::min({wanted, kSpotBumpInDeviations * boundary_layer(mine), widest_bump(mine)});
  const Bump central{&spot, round_coarsely(std::clamp(wanted, least_share() * level, kLargestBumpShare * level))};
  Bump bump = central;
  for (int halvings = 0; halvings <= kMostBumpHalvings; ++halvings, bump.size /= 2) {
    if (is_smooth_at(bump, {-2, -1, 1, 2})) return bump;
    for (const int side : {1, -1}) {
      if (is_smooth_at(bump, {side, 2 * side, 3 * side, 4 * side})) return {&spot, bump.size, side};
    }
  }
  return central;  // the spot is on the kink itself, with no side of its own
}

double TradeBumps::bump_across_jump(const Deviations& mine) const {
  // A payoff may read the spread of two assets, which moves less than either.
  double closest = 0;
  for (const int other : trade_.contract.assets) {
    if (other != mine.asset) closest = std::max(closest, std::abs(job_.correlation(mine.asset, other)));
  }
  // A random variance also makes the density more peaked than that of its calm paths.
  const double steadiness = mine.to_first_date > 0 ? std::max(mine.least_to_first_date / mine.to_first_date, 0.7) : 0;
  const double bend =
      std::min(mine.least_to_first_date * steadiness * std::sqrt(1 - closest * closest), boundary_layer(mine));
  return std::min({kJumpBumpInDeviations * bend, kLargestJumpBumpShare * level_of(mine), widest_bump(mine)});
}

Bump TradeBumps::across_jump(const MarketInput& spot, bool has_five_points) {
  const Bump narrow = of(spot);
  const double wanted = bump_across_jump(deviations_of(spot)) / (has_five_points ? 1 : 3);
  if (!(wanted > narrow.size)) return narrow;
  for (Bump bump{&spot, round_coarsely(wanted)}; bump.size > narrow.size; bump.size /= 2) {
    if (is_smooth_at(bump, {-2, -1, 1, 2})) return bump;
  }
  return narrow;
}

Bump TradeBumps::of_rate(const MarketInput& rate) {
  double horizon = 0;
  for (const Event& event : trade_.contract.events) {
    if (!event.times.empty()) horizon = std::max(horizon, event.times.back());
  }
  for (const std::vector<double>& times : trade_.contract.payments) {
    for (const double time : times) horizon = std::max(horizon, time);
  }
  double share = kLargestBumpShare / 3;
  for (const Deviations& one : deviations()) {
    // Jumps alone spread the spot too.
    if (one.to_last_date == 0 && job_.assets[one.asset].model->jump_intensity() > 0) continue;
    share = std::min(share, kForwardBumpInDeviations * one.to_last_date / level_of(one));
  }
  if (rate.index) horizon = std::max(horizon, rate.label.time);
  return {&rate, round_coarsely(horizon > kSameTime ? std::max(share, least_share()) / horizon : kPlainBump)};
}

double TradeBumps::rough_size(const MarketInput& input) {
  if (input.of != MarketInput::Of::spot) return (is_rate(input) ? of_rate(input) : of(input)).size;
  return kSpotBumpInDeviations * std::ranges::find(deviations(), input.assets[0], &Deviations::asset)->to_last_date;
}

Bump TradeBumps::of(const MarketInput& input) {
  using Of = MarketInput::Of;
  if (is_rate(input) || input.of == Of::spot) require_resolved();
  if (is_rate(input)) return of_rate(input);
  if (input.of == Of::spot) {
    if (!known_.contains(&input)) known_[&input] = of_spot(input);
    return known_[&input];
  }
  // A step may shrink by much of its length if the first date is still far.
  const double wanted =
      input.of == Of::time ? std::min(kBumpShare * first_date(), input.size / 8) : kBumpShare * input.size;
  const double size = round_coarsely(wanted);
  if (std::min(input.room_below, input.room_above) > 2 * size && input.of != Of::time) return {&input, size};
  return {&input, round_coarsely(std::min(size, std::max(input.room_below, input.room_above) / 4)), input.free_side()};
}

double TradeBumps::first_date() const {
  double first = HUGE_VAL;
  for (const Event& event : trade_.contract.events) {
    const auto later = std::ranges::upper_bound(event.times, kSameTime);
    if (later != event.times.end()) first = std::min(first, *later);
  }
  for (const std::vector<double>& times : trade_.contract.payments) {
    for (const double time : times) first = time > kSameTime ? std::min(first, time) : first;
  }
  return first;
}

}  // namespace pathfold

#include "engine/traced_market.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <string>

namespace pathfold {
namespace {

// Where a spot goes when a dividend takes all of it: as good as zero, and its inverse still fits a float.
constexpr double kRuinedLogGrowth = -60;
constexpr double kMostSkewPerDeviation = 3;

bool may_be_ruined(const Asset* asset) {
  return std::ranges::any_of(asset->underlying.dividends, [](const Dividend& dividend) {
    return dividend.time > kSameTime && (dividend.amount > 0 || dividend.fraction == 1);
  });
}

// Ruin makes a later return jump. As an equality, it sends Greeks to bumps only if paths do reach it.
Value is_ruined(Value position) { return equal(max(position, kRuinedLogGrowth), kRuinedLogGrowth); }

Value after_dividends(Value position, bool is_logarithmic, AssetGroup& group, const TimeGrid& grid) {
  const std::size_t width = group.width();
  std::vector<double> kept(grid.steps() * width, 1);
  std::vector<double> cash(kept.size());
  std::set<int> steps;
  for (std::size_t i = 0; i < width; ++i) {
    for (const Dividend& dividend : group.assets()[i]->underlying.dividends) {
      const int step = grid.point_of(dividend.time) - 1;
      if (step < 0 || dividend.time > grid.times[step + 1] + kSameTime) continue;
      const std::size_t at = step * width + i;
      kept[at] *= 1 - dividend.fraction;
      cash[at] = cash[at] * (1 - dividend.fraction) + dividend.amount;
      steps.insert(step);
    }
  }
  if (steps.empty()) return position;

  Builder& builder = group.builder();
  const Value is_due = builder.on_steps(std::vector(steps.begin(), steps.end()));
  const bool has_cash = std::ranges::any_of(cash, [](double amount) { return amount != 0; });
  Value factor = builder.column(std::move(kept), group.width());
  const Value amount = builder.column(std::move(cash), group.width());
  if (!is_logarithmic) return guard(is_due, max(position * factor - amount, min(position * factor, 0)), position);
  if (has_cash) factor -= amount / group.initial_spot() * exp(-max(position, kRuinedLogGrowth));
  return guard(is_due, max(position + log(max(factor, 0)), kRuinedLogGrowth), position);
}

// The variance is a straight line in the position only nearby, and a path with no variance goes nowhere.
Value limited_skew(const Step& step) {
  if (step.skew.is(0)) return 0;
  const Value limit = kMostSkewPerDeviation * sqrt(step.variance);
  return min(max(step.skew, -limit), limit);
}

}  // namespace

TracedMarket::TracedMarket(Builder& builder, const Job& job, std::span<const int> assets, const TimeGrid& grid)
    : builder_(builder) {
  std::map<std::string, int> known_families;
  std::vector<std::vector<int>> members;
  for (const int asset : assets) {
    const auto [known, is_new] = known_families.try_emplace(job.assets[asset].model->family(), members.size());
    if (is_new) members.emplace_back();
    seats_[asset] = {known->second, members[known->second].size()};
    members[known->second].push_back(asset);
  }

  const Correlation correlation = job.correlation.among(assets);
  std::optional<Value> correlated;
  if (grid.steps() > 0 && job.correlation.has_common_factor()) {
    const Value shared = builder.parameter(job.correlation(0, 1));
    const Value common = sqrt(shared) * builder.normal();
    correlated = common + sqrt(1 - shared) * builder.normal(static_cast<int>(assets.size()));
  } else if (grid.steps() > 0 && are_correlated(job, assets)) {
    const Value normals = builder.normal(static_cast<int>(assets.size()));
    // The first dimensions of Sobol points are the evenest, so they go to the largest principal components.
    // But those may turn by any angle when a correlation moves.
    correlated = job.simulation.variance.sampling.is_sobol() && !job.simulation.correlations_move
                     ? matrix_product(builder.parameter(correlation.principal_factor()), normals)
                     : triangular_product(builder.parameter(correlation.lower_factor()), normals);
  }
  for (const std::vector<int>& family : members) {
    std::vector<const Asset*> group_assets;
    std::vector<int> rows;
    for (const int asset : family) {
      group_assets.push_back(&job.assets[asset]);
      rows.push_back(static_cast<int>(std::ranges::find(assets, asset) - assets.begin()));
    }
    AssetGroup group(builder, std::move(group_assets), job.rate, grid.times,
                     correlated ? std::optional(gather(*correlated, rows)) : std::nullopt);
    trace_family(group, grid);
  }
}

void TracedMarket::trace_family(AssetGroup& group, const TimeGrid& grid) {
  const Model& model = *group.assets()[0]->model;
  Family family{.model = &model, .width = group.width(), .initial_spot = group.initial_spot()};
  std::vector<Builder::State> states;
  std::vector<Value> current;
  for (const Value& initial : model.start(group)) {
    states.push_back(builder_.carry(family.state[Phase::today].emplace_back(builder_.stretch(initial, group.width()))));
    current.push_back(builder_.current(states.back()));
  }
  if (grid.steps() > 0) {
    Step step = model.advance(group, current);
    family.bridge = {current[0], step.state[0], step.variance, limited_skew(step)};
    family.bound = step.bound;
    family.log_likelihood = step.log_likelihood;
    family.spot_normal = group.spot_normal();
    const bool is_logarithmic = model.coordinate() == Coordinate::log_growth;
    step.state[0] = after_dividends(step.state[0] + step.jump, is_logarithmic, group, grid);
    family.may_be_ruined = is_logarithmic && std::ranges::any_of(group.assets(), may_be_ruined);
    if (family.may_be_ruined) step.state[0] = select(is_ruined(current[0]), kRuinedLogGrowth, step.state[0]);
    for (std::size_t i = 0; i < states.size(); ++i) builder_.advance(states[i], step.state[i]);
    family.state[Phase::step] = std::move(step.state);
  }
  for (const Builder::State state : states) family.state[Phase::end].push_back(builder_.last(state));
  families_.push_back(std::move(family));
}

// Picks the members before it computes anything, so that one asset out of a hundred costs one exponential.
Value TracedMarket::collect(Assets assets, const std::function<Value(const Members&)>& observe) {
  require(!assets.empty(), "a trade without assets observes the market");
  std::map<int, Members> by_family;
  for (int i = 0; i < std::ssize(assets); ++i) {
    const auto [family, index] = seats_.at(assets[i]);
    Members& members = by_family[family];
    members.family = &families_[family];
    members.indices.push_back(index);
    members.asked_at.push_back(i);
  }
  std::vector<Value> parts;
  std::vector<int> order(assets.size());
  int collected = 0;
  for (const auto& [family, members] : by_family) {
    const Value part = builder_.stretch(observe(members), static_cast<int>(members.indices.size()));
    if (by_family.size() == 1) return part;
    parts.push_back(part.literal() ? builder_.parameter(*part.literal()) : part);
    for (const int asked_at : members.asked_at) order[asked_at] = collected++;
  }
  return gather(concat(parts), order);
}

Value TracedMarket::spot(Phase phase, Assets assets) {
  return collect(assets, [&](const Members& m) { return m.spot_at(m.of(m.family->state.at(phase)[0])); });
}

Value TracedMarket::log_spot(Phase phase, Assets assets) {
  return collect(assets, [&](const Members& m) {
    Value position = m.of(m.family->state.at(phase)[0]);
    if (m.family->may_be_ruined)
      position = select(seam(position <= kRuinedLogGrowth), -std::numeric_limits<double>::infinity(), position);
    return m.is_logarithmic() ? position + log(m.of(m.family->initial_spot)) : log(position);
  });
}

Value TracedMarket::position(Phase phase, Assets assets) {
  return collect(assets, [&](const Members& m) { return m.of(m.family->state.at(phase)[0]); });
}

Value TracedMarket::model_state(Phase phase, Assets assets, std::string_view name) {
  return collect(assets, [&](const Members& m) {
    const std::vector<std::string> names = m.family->model->state_names();
    const auto index = std::ranges::find(names, name) - names.begin();
    const Value value = m.of(m.family->state.at(phase).at(index));
    return index == 0 ? m.spot_at(value) : value;
  });
}

Value TracedMarket::position_of(Value spot, Assets assets) {
  return collect(assets, [&](const Members& m) {
    return m.is_logarithmic() ? log(max(m.given(spot), 0) / m.of(m.family->initial_spot)) : m.given(spot);
  });
}

Value TracedMarket::spot_of(Value position, Assets assets) {
  return collect(assets, [&](const Members& m) { return m.spot_at(m.given(position)); });
}

Bridge TracedMarket::bridge(Assets assets) {
  const auto part = [&](Value Bridge::*field) {
    return collect(assets, [&](const Members& m) { return m.of(m.family->bridge.*field); });
  };
  return {part(&Bridge::from), part(&Bridge::to), part(&Bridge::variance), part(&Bridge::skew)};
}

Value TracedMarket::spot_normal(Assets assets) {
  return collect(assets, [](const Members& m) { return m.of(m.family->spot_normal); });
}

void TracedMarket::share_extremes_of(const TracedMarket& other) {
  if (seats_ != other.seats_) return;
  for (std::size_t i = 0; i < families_.size(); ++i) families_[i].extreme_draws = other.families_[i].extreme_draws;
}

TracedMarket TracedMarket::with_spots_of(const Job& job) const {
  std::vector<std::vector<double>> spots;
  for (const Family& family : families_) spots.emplace_back(family.width);
  for (const auto& [asset, seat] : seats_) spots[seat.first][seat.second] = job.assets[asset].underlying.spot;
  TracedMarket scaled = *this;
  for (std::size_t i = 0; i < spots.size(); ++i) scaled.families_[i].initial_spot = builder_.parameter(spots[i]);
  return scaled;
}

Value TracedMarket::log_likelihood(Assets assets) {
  const auto has_one = [&](int asset) { return !families_[seats_.at(asset).first].log_likelihood.is(0); };
  std::set<int> chosen;
  std::ranges::copy_if(assets, std::inserter(chosen, chosen.end()), has_one);
  if (chosen.empty()) return 0;
  const Value of_step = collect(std::vector(chosen.begin(), chosen.end()),
                                [](const Members& m) { return m.of(m.family->log_likelihood); });
  return builder_.sum_over_steps(reduce(Op::add, of_step));
}

Value TracedMarket::extreme_draw(int side, Assets assets) {
  return collect(assets, [&](const Members& m) {
    Family& family = *m.family;
    if (!family.extreme_draws.contains(side)) family.extreme_draws[side] = builder_.uniform(family.width);
    return m.of(family.extreme_draws[side]);
  });
}

// Inverts the law of the extreme of a Brownian bridge. A jump or dividend at the step's end may go further.
Value TracedMarket::extreme_position(int side, Assets assets) {
  const Value draws = extreme_draw(side, assets);
  return collect(assets, [&](const Members& m) {
    const Family& family = *m.family;
    const Value from = m.of(family.bridge.from);
    const Value to = m.of(family.bridge.to);
    const Value skew = m.of(family.bridge.skew);
    const Value log_draw = log(m.given(draws));
    const Value excess = (-2 * m.of(family.bridge.variance)) * log_draw;
    const auto beyond = [&](Value spread) { return side * sqrt(abs((to - from) * (to - from) + spread)); };
    Value extreme = 0.5 * (beyond(excess) + (from + to));
    if (!skew.is(0)) {
      // With the variance of `variance_towards` the equation for the extreme is still a quadratic.
      const Value lean = (-0.25 * skew) * log_draw;
      extreme = 0.5 * (beyond(lean * lean + excess) + (lean + (from + to)));
      extreme = side < 0 ? min(extreme, min(from, to)) : max(extreme, max(from, to));
    }
    if (side < 0 && family.bound) extreme = max(extreme, m.of(*family.bound));
    const Value end = m.of(family.state.at(Phase::step)[0]);
    return end.is(to) ? extreme : side < 0 ? min(extreme, end) : max(extreme, end);
  });
}

}  // namespace pathfold

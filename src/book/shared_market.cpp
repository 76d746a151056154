#include "book/shared_market.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

std::vector<int> all_assets(const Job& job) {
  std::vector<int> assets(job.assets.size());
  std::iota(assets.begin(), assets.end(), 0);
  return assets;
}

}  // namespace

TradeDates dates_of_trade(const Contract& contract) {
  TradeDates schedule;
  Contract& dates = schedule.trade.contract;
  dates.assets = contract.assets;
  dates.payment({0});  // which keeps it live
  std::string bytes = pack(contract.assets);
  for (const Event& event : contract.events) {
    dates.events.emplace_back(event).body = nullptr;
    bytes += pack(event.times, event.continuous, event.steps_per_year);
  }
  schedule.digest = digest(bytes);
  return schedule;
}

void reserve_extreme_draws(TracedMarket& market, const Job& job) {
  for (const int side : {-1, 1}) market.extreme_draw(side, all_assets(job));
}

SharedMarket::SharedMarket(const Job& job, double first_key) : SharedMarket(job, make_time_grid(job), first_key) {}

SharedMarket::SharedMarket(Job job, TimeGrid grid, double first_key)
    : job_(std::move(job)), grid_(std::move(grid)), first_key_(first_key) {
  job_.trades.clear();
  Builder builder(grid_.steps());
  TracedMarket market(builder, job_, all_assets(job_), grid_);
  for (const int asset : all_assets(job_)) {
    has_skew_ = has_skew_ || !observe(market, asset, bridge_skew).is(0);
    has_gaps_ = has_gaps_ || !observe(market, asset, bridge_to).is(observe(market, asset, position));
  }
  for (const Asset& asset : job_.assets) {
    for (std::string& name : asset.model->state_names()) {
      if (std::ranges::count(state_names_, name) == 0) state_names_.push_back(std::move(name));
    }
  }
}

double SharedMarket::key_of(int asset, int quantity, int point) const {
  const auto quantities = static_cast<double>(first_state + state_names_.size());
  return first_key_ + (asset * quantities + quantity) * grid_.steps() + (point - 1);
}

int SharedMarket::quantity_of(std::string_view state_name) const {
  return first_state + static_cast<int>(std::ranges::find(state_names_, state_name) - state_names_.begin());
}

std::vector<int> SharedMarket::points_of(const Contract& contract) const {
  std::vector<int> points{0};
  for (const Event& event : contract.events) {
    for (const double time : event.times) points.push_back(grid_.point_of(time));
    if (!event.continuous) continue;
    for (int point = grid_.point_of(event.times.front()); point < grid_.point_of(event.times.back()); ++point) {
      points.push_back(point);
    }
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

TimeGrid SharedMarket::grid_at(std::span<const int> points) const {
  TimeGrid grid{.exact = grid_.exact};
  for (const int point : points) grid.times.push_back(grid_.times[point]);
  return grid;
}

Program SharedMarket::storing(std::span<const double> keys) const {
  Builder builder(grid_.steps());
  TracedMarket market(builder, job_, all_assets(job_), grid_);
  reserve_extreme_draws(market, job_);
  const Value motions = brownian_motions(builder, market);
  auto key = keys.begin();
  for (int asset = 0; asset < std::ssize(job_.assets); ++asset) {
    for (int quantity = 0; quantity < first_state + std::ssize(state_names_); ++quantity) {
      std::vector<int> steps;
      for (; key != keys.end() && *key < key_of(asset, quantity + 1, 1); ++key) {
        steps.push_back(static_cast<int>(*key - key_of(asset, quantity, 1)));
      }
      if (steps.empty()) continue;
      builder.output_on_steps(quantity == brownian ? element(motions, asset) : observe(market, asset, quantity), steps);
    }
  }
  return with_sampling(std::move(builder).finish(), job_.simulation.variance.sampling, grid_.times,
                       job_.simulation.precision, false);
}

Value SharedMarket::brownian_motions(Builder& builder, TracedMarket& market) const {
  std::vector<double> roots(grid_.steps());
  for (int step = 0; step < grid_.steps(); ++step) roots[step] = std::sqrt(grid_.times[step + 1] - grid_.times[step]);
  const Builder::State motions = builder.carry(builder.parameter(std::vector<double>(job_.assets.size())));
  const Value next = builder.current(motions) + builder.column(std::move(roots)) * market.spot_normal(all_assets(job_));
  builder.advance(motions, next);
  return next;
}

Value SharedMarket::observe(TracedMarket& market, int asset, int quantity) const {
  const std::array one{asset};
  switch (quantity) {
    case spot: return market.spot(Phase::step, one);
    case log_spot: return market.log_spot(Phase::step, one);
    case position: return market.position(Phase::step, one);
    case bridge_from: return market.bridge(one).from;
    case bridge_to: return market.bridge(one).to;
    case bridge_variance: return market.bridge(one).variance;
    case bridge_skew: return market.bridge(one).skew;
    case lowest: return market.extreme_position(-1, one);
    case highest: return market.extreme_position(1, one);
    case lowest_draw: return market.extreme_draw(-1, one);
    case highest_draw: return market.extreme_draw(1, one);
    default: return market.model_state(Phase::step, one, state_names_[quantity - first_state]);
  }
}

StoredMarket::StoredMarket(Builder& builder, const Job& solo, const SharedMarket& shared, std::vector<int> points,
                           std::vector<int> seats)
    : TracedMarket(builder, solo, all_assets(solo), TimeGrid{.times = {0}}),
      builder_(builder),
      shared_(shared),
      points_(std::move(points)),
      seats_(seats.empty() ? all_assets(solo) : std::move(seats)) {}

Value StoredMarket::spot(Phase phase, Assets assets) {
  return phase == Phase::today ? TracedMarket::spot(phase, assets) : read(phase, SharedMarket::spot, assets);
}

Value StoredMarket::log_spot(Phase phase, Assets assets) {
  return phase == Phase::today ? TracedMarket::log_spot(phase, assets) : read(phase, SharedMarket::log_spot, assets);
}

Value StoredMarket::position(Phase phase, Assets assets) {
  return phase == Phase::today ? TracedMarket::position(phase, assets) : read(phase, SharedMarket::position, assets);
}

Value StoredMarket::model_state(Phase phase, Assets assets, std::string_view name) {
  return phase == Phase::today ? TracedMarket::model_state(phase, assets, name)
                               : read(phase, shared_.quantity_of(name), assets);
}

Bridge StoredMarket::bridge(Assets assets) {
  const auto of_step = [&](int quantity) { return read(Phase::step, quantity, assets); };
  return {of_step(SharedMarket::bridge_from),
          of_step(shared_.has_gaps() ? SharedMarket::bridge_to : SharedMarket::position),
          of_step(SharedMarket::bridge_variance), shared_.has_skew() ? of_step(SharedMarket::bridge_skew) : 0};
}

Value StoredMarket::extreme_position(int side, Assets assets) {
  return read(Phase::step, side < 0 ? SharedMarket::lowest : SharedMarket::highest, assets);
}

Value StoredMarket::extreme_draw(int side, Assets assets) {
  return read(Phase::step, side < 0 ? SharedMarket::lowest_draw : SharedMarket::highest_draw, assets);
}

Value StoredMarket::read(Phase phase, int quantity, Assets assets) {
  const auto [known, is_new] = known_reads_.try_emplace({phase, quantity, {assets.begin(), assets.end()}});
  if (!is_new) return known->second;
  std::vector<double> keys;
  for (const int point : std::span(points_).subspan(phase == Phase::end ? points_.size() - 1 : 1)) {
    for (const int asset : assets) keys.push_back(shared_.key_of(seats_[asset], quantity, point));
  }
  const int width = static_cast<int>(assets.size());
  return known->second = builder_.read(phase == Phase::end ? builder_.parameter(std::move(keys))
                                                           : builder_.column(std::move(keys), width));
}

}  // namespace pathfold

#include "engine/plan_subject.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace pathfold {
namespace {

std::vector<int> steps_of_event(const Event& event, const TimeGrid& grid) {
  std::vector<int> steps;
  if (event.continuous) {
    for (int step = grid.point_of(event.times.front()); step < grid.point_of(event.times.back()); ++step) {
      steps.push_back(step);
    }
    return steps;
  }
  for (const double time : event.times) {
    if (grid.point_of(time) > 0) steps.push_back(grid.point_of(time) - 1);
  }
  return steps;
}

Drivers describe_drivers(const Tracing& tracing, const std::vector<int>& assets, std::vector<int> dates) {
  const std::vector<double>& times = tracing.grid.times;
  const Job& job = tracing.job;
  Drivers drivers{.normals = tracing.builder.index_of(tracing.market.spot_normal(assets)),
                  .spots = tracing.builder.index_of(tracing.market.spot(Phase::step, assets)),
                  .correlation = job.correlation.among(assets),
                  .dates = std::move(dates)};
  const bool has_forwards = std::ranges::all_of(assets, [&](int asset) {
    return job.assets[asset].model->keeps_forward() && job.assets[asset].underlying.dividends.empty();
  });
  for (std::size_t point = 1; point < times.size(); ++point) {
    for (const int& index : assets) {
      const auto& [underlying, model] = job.assets[index];
      const bool has_normal = !tracing.market.spot_normal({&index, 1}).literal();
      const double variance = has_normal ? model->typical_variance(times[point - 1], times[point]) : 0;
      drivers.deviations.push_back(std::sqrt(std::max(variance, 0.0)));
      const double carry = job.rate.integral(times[point]) - underlying.dividend_yield.integral(times[point]);
      if (has_forwards) drivers.forwards.push_back(underlying.spot * std::exp(carry));
    }
  }
  return drivers;
}

std::vector<SubjectTrade> describe_trades(const Tracing& tracing, const Plan& plan) {
  std::vector<SubjectTrade> described;
  for (std::size_t i = 0; i < plan.trades.size(); ++i) {
    const Contract& contract = tracing.job.trades[i].contract;
    SubjectTrade& trade = described.emplace_back();
    trade.price = plan.trades[i].price;
    trade.quantity = tracing.job.trades[i].quantity;
    for (const PlannedFlow& flow : plan.trades[i].flows) trade.flows.push_back(flow.output);
    for (const auto& [name, output] : plan.trades[i].reports) trade.reports.push_back(output);
    for (const PlannedGreek& greek : plan.trades[i].greeks) trade.reports.push_back(greek.output);
    for (const int output : plan.trades[i].objectives) trade.reports.push_back(output);
    if (!is_live(contract) || contract.assets.empty()) continue;

    std::vector<int> dates;
    for (const Event& event : contract.events) {
      std::vector<int> steps = steps_of_event(event, tracing.grid);
      if (!steps.empty()) trade.last_step = std::max(trade.last_step, steps.back());
      if (steps.size() > dates.size()) dates = std::move(steps);
    }
    if (tracing.job.simulation.variance.control_variate && !dates.empty()) {
      trade.drivers = describe_drivers(tracing, contract.assets, std::move(dates));
    }
  }
  return described;
}

}  // namespace

Subject finish_subject(const Tracing& tracing, const Plan& plan) {
  Subject subject{.times = plan.times, .trades = describe_trades(tracing, plan)};
  for (int i = 0; i < std::ssize(plan.trades); ++i) {
    if (plan.portfolio) subject.totals[*plan.portfolio].push_back(i);
    for (const auto& [name, output] : plan.netting_sets) {
      if (name == tracing.job.trades[i].netting_set) subject.totals[output].push_back(i);
    }
  }
  std::set<int> assets;
  for (const Trade& trade : tracing.job.trades)
    assets.insert(trade.contract.assets.begin(), trade.contract.assets.end());
  for (const int asset : assets) {
    const double intensity = tracing.job.assets[asset].model->jump_intensity();
    subject.jumping_assets += static_cast<int>(intensity > 0);
    subject.jump_intensity += intensity;
  }
  subject.program = std::move(tracing.builder).finish();
  return subject;
}

}  // namespace pathfold

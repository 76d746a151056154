#include "engine/variance_plan.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/bytes.hpp"
#include "core/threads.hpp"
#include "engine/rare_paths.hpp"
#include "risk/derived_outputs.hpp"
#include "variance/controls.hpp"
#include "variance/sampling.hpp"
#include "variance/sobol_fill.hpp"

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

Subject under_controls(Subject subject, const Tuning& tuning) {
  if (!tuning.control_trades.empty()) subject.program = with_controls(subject, tuning);
  return subject;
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

Kernel lower_as_sampled(const Job& job, const Program& program, const Plan& plan, BridgeFill fill) {
  const Sampling sampling = job.simulation.variance.sampling;
  limit_outputs(program.outputs, sampling, job.simulation.place);
  if (sampling.unit() == 1 && !plan.derivation) return lower(program);
  Program sampled = with_sampling(program, sampling, plan.times, job.simulation.precision, true, fill);
  return lower(plan.derivation ? with_derived_outputs(std::move(sampled), *plan.derivation, job.simulation.place)
                               : sampled);
}

Tuning find_tuning(const Job& job, const Plan& plan, int threads, Search search) {
  const VarianceSettings& settings = job.simulation.variance;
  Tuning tuning;
  if (settings.control_variate) fit_controls(*plan.subject, settings.sampling, job.simulation.seed, threads, tuning);
  // The search sees what the controls leave, which may be a rare event where the price is not.
  find_shifts(under_controls(*plan.subject, tuning), settings.shifting, search, job.simulation.seed, threads, tuning);
  allow_for_jumps(job, tuning);
  return tuning;
}

void share_tunings(std::span<Tuning> tunings, Communicator& ranks) {
  if (ranks.size() == 1) return;
  std::string bytes;
  for (const Tuning& tuning : tunings.first(ranks.is_root() ? tunings.size() : 0)) {
    tuning_fields(tuning, [&](const char* /*name*/, const auto& values) { pack_into(bytes, values); });
  }
  ByteReader reader(ranks.broadcast(std::move(bytes)));
  for (Tuning& tuning : tunings)
    tuning_fields(tuning, [&](const char* /*name*/, auto& values) { reader.read(values); });
}

Program tuned_program(const Subject& subject, const Tuning& tuning) {
  Subject controlled = under_controls(subject, tuning);
  return tuning.shifted_trades.empty() ? std::move(controlled.program) : with_shifts(controlled, tuning);
}

Tuning agree_on_tuning(const Job& job, const Plan& plan, const Backend& backend, Communicator& ranks) {
  Tuning tuning;
  if (ranks.is_root()) {
    const Simulation& settings = job.simulation;
    const int threads =
        backend.device().threads > 0 ? backend.device().threads : default_thread_count(ranks.local_size());
    tuning = find_tuning(job, plan, threads);
    // Stored paths are traced before any pilot, and a shift draws its component from a uniform.
    const bool may_choose_fill =
        settings.variance.sampling.is_sobol() && settings.sample_paths == 0 && tuning.shifted_trades.empty();
    if (may_choose_fill)
      choose_fill(under_controls(*plan.subject, tuning), settings.variance.sampling, settings.seed, threads, tuning);
  }
  share_tunings({&tuning, 1}, ranks);
  return tuning;
}

std::optional<Plan> tuned_plan(const Job& job, const Plan& untuned, const Tuning& tuning) {
  if (!tuning.changes_kernel()) return std::nullopt;
  Plan plan = untuned;
  const Subject& subject = *untuned.subject;
  plan.kernel = lower_as_sampled(job, tuned_program(subject, tuning), plan, fill_of(tuning));

  // A price of 1e-30 must not be summed on the scale of its spot.
  for (std::size_t i = 0; i < tuning.shifted_trades.size(); ++i) {
    const SubjectTrade& trade = subject.trades[tuning.shifted_trades[i]];
    const double size = shifted_magnitude(job, tuning, i, untuned.magnitudes[trade.price]);
    plan.magnitudes[trade.price] = size;
    for (const int output : trade.flows) plan.magnitudes[output] = size;
    for (const int output : trade.reports) plan.magnitudes[output] = std::max(size, 1e-6);
    for (const PlannedGreek& greek : plan.trades[tuning.shifted_trades[i]].greeks) plan.magnitudes[greek.output] = size;
  }
  for (const auto& [output, trades] : subject.totals) {
    double& total = plan.magnitudes[output] = 0;
    for (const int i : trades) total += std::abs(subject.trades[i].quantity) * plan.magnitudes[subject.trades[i].price];
  }
  return plan;
}

}  // namespace pathfold

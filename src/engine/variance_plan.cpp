#include "engine/variance_plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "core/threads.hpp"
#include "engine/rare_paths.hpp"
#include "risk/derived_outputs.hpp"
#include "variance/controls.hpp"
#include "variance/sampling.hpp"
#include "variance/sobol_fill.hpp"

namespace pathfold {
namespace {

Subject under_controls(Subject subject, const Tuning& tuning) {
  if (!tuning.control_trades.empty()) subject.program = with_controls(subject, tuning);
  return subject;
}

}  // namespace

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

#include "engine/simulate.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "cpu/cpu_backend.hpp"
#include "engine/error_warnings.hpp"
#include "engine/estimates.hpp"
#include "engine/exercise_run.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/rank_reports.hpp"
#include "engine/rare_paths.hpp"
#include "engine/resumable_run.hpp"
#include "engine/run_history.hpp"
#include "engine/variance_plan.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

constexpr u64 kPilotPaths = 256;

std::vector<double> sample_on_cpu(const Kernel& kernel, Precision precision, Stream stream, u64 paths) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
  return cpu->load(kernel, precision)->sample(stream, {0, paths});
}

PathSample sample_spots(const Job& job, const Plan& plan) {
  PathSample sample;
  if (!plan.spots) return sample;
  sample.paths = std::min(job.simulation.sample_paths, job.simulation.paths);
  for (const int asset : plan.assets) sample.assets.push_back(job.assets[asset].underlying.name);
  const std::vector<double> spots =
      sample_on_cpu(*plan.spots, job.simulation.precision, {job.simulation.seed}, sample.paths);
  const std::size_t times = plan.times.size();
  sample.spots.reserve(spots.size());
  for (u64 path = 0; path < sample.paths; ++path) {
    for (std::size_t time = 0; time < times; ++time) {
      for (std::size_t asset = 0; asset < plan.assets.size(); ++asset) {
        sample.spots.push_back(spots[(asset * times + time) * sample.paths + path]);
      }
    }
  }
  return sample;
}

std::optional<Results> results_without_paths(const Job& job, const LatticeTrades& lattice, const RankReport& mine,
                                             Communicator& ranks) {
  Results results{.seed = job.simulation.seed,
                  .precision = lattice_precision(job),
                  .times = {0},
                  .ranks = gather_reports(mine, ranks)};
  if (!ranks.is_root()) return std::nullopt;
  lattice.add_to(results);
  return results;
}

// One kernel gives every output, so all sums are running ones.
class FusedPricing final : public PathPricing {
 public:
  FusedPricing(const Job& job, const Plan& plan, const LatticeTrades& lattice, Executable& executable,
               std::vector<Centring> centring)
      : job_(job), plan_(plan), lattice_(lattice), executable_(executable), centring_(std::move(centring)) {}

  std::vector<Sums> run(std::span<const PathRange> ranges) override {
    return executable_.sum({job_.simulation.seed}, ranges, plan_.chunk_paths, centring_);
  }

  std::size_t running_outputs() const override { return plan_.kernel.outputs; }
  bool has_errors_by_chunk() const override { return plan_.kernel.projection != nullptr; }
  std::string fingerprint() const override { return kernel_fingerprint(plan_.kernel, plan_.chunk_paths, centring_); }

  Estimate portfolio(const Accumulators& running, u64 paths) const override {
    return lattice_.added_to(Estimates(job_, plan_, running, paths).portfolio());
  }
  ConvergencePoint convergence_point(const Accumulators& running, u64 paths) const override {
    return Estimates(job_, plan_, running, paths).convergence_point();
  }
  std::vector<Estimate> prices(const Accumulators& all, u64 paths) const override {
    return Estimates(job_, plan_, all, paths).prices();
  }

  void conclude(Results& results) const override {
    const Estimates estimates(job_, plan_, results.accumulators, results.paths);
    results.portfolio = estimates.portfolio();
    results.trades = estimates.trades();
    results.portfolio_greeks = estimates.portfolio_greeks();
    results.netting_sets = estimates.netting_sets();
    doubt_cancelled_pairs(results, job_, plan_);
    judge_errors(results, job_.simulation.variance);
    if (!results.partial) results.sample = sample_spots(job_, plan_);
    lattice_.add_to(results);
  }

 private:
  const Job& job_;
  const Plan& plan_;
  const LatticeTrades& lattice_;
  Executable& executable_;
  std::vector<Centring> centring_;
};

}  // namespace

std::vector<Centring> pilot_centring(const Job& job, const Plan& plan) {
  const Precision precision = job.simulation.precision;
  const std::vector<double> pilot =
      sample_on_cpu(plan.kernel, precision, {job.simulation.seed, Purpose::pilot}, kPilotPaths);
  std::vector<Centring> centring;
  for (int i = 0; i < plan.kernel.outputs; ++i) {
    centring.push_back(
        choose_centring(std::span(pilot).subspan(i * kPilotPaths, kPilotPaths), plan.magnitudes[i], precision));
  }
  return centring;
}

std::vector<Centring> agree_on_centring(const Job& job, const Plan& plan, Communicator& ranks) {
  std::vector<Centring> centring;
  if (ranks.is_root()) centring = for_each_scramble(pilot_centring(job, plan), job.simulation.variance.sampling);
  return ByteReader(ranks.broadcast(pack(centring))).next<std::vector<Centring>>();
}

std::optional<Results> simulate(const Job& job, const Plan& untuned, Backend& backend, Communicator& ranks,
                                const RunHooks& hooks) {
  if (needs_training(job)) return train_and_simulate(job, backend, ranks, hooks);
  const Simulation& settings = job.simulation;
  const LatticeTrades lattice(job, backend, ranks);
  RankReport mine{.host = host_name(), .device = backend.device(), .simulate_seconds = lattice.seconds()};
  if (is_lattice_only(job)) return results_without_paths(job, lattice, mine, ranks);
  const Tuning tuning = agree_on_tuning(job, untuned.for_prices(), backend, ranks);
  const std::optional<Plan> tuned = tuned_plan(job, untuned, tuning);
  const Plan& plan = tuned ? *tuned : untuned;
  const Stopwatch compiling;
  const std::unique_ptr<Executable> executable =
      in_run_paths(backend.load(plan.kernel, settings.precision), settings.variance.sampling);
  mine.compile_seconds = compiling.seconds();

  Results start{.seed = settings.seed,
                .precision = settings.precision,
                .times = plan.times,
                .exact = plan.exact,
                .accumulators = {plan.chunk_paths, agree_on_centring(job, plan, ranks), {}, tuning}};
  FusedPricing pricing(job, plan, lattice, *executable, start.accumulators.centring);
  const BatchSizer sizer(backend, ranks.size(), plan.chunk_paths, cost_per_path(plan.kernel));
  return run_paths(pricing, std::move(start), settings, sizer, ranks, std::move(mine), hooks);
}

}  // namespace pathfold

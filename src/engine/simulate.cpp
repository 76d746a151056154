#include "engine/simulate.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "cpu/cpu_backend.hpp"
#include "engine/batches.hpp"
#include "engine/error_warnings.hpp"
#include "engine/estimates.hpp"
#include "engine/exercise_run.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/rank_reports.hpp"
#include "engine/rare_paths.hpp"
#include "engine/resumable_run.hpp"
#include "engine/variance_plan.hpp"
#include "variance/sampling.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr u64 kPilotPaths = 256;

std::vector<double> sample_on_cpu(const Kernel& kernel, Precision precision, Stream stream, u64 paths) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
  return cpu->load(kernel, precision)->sample(stream, {0, paths});
}

// The root's pilot decides for all, since the ranks' processors may round differently.
std::vector<Centring> agree_on_centring(const Job& job, const Plan& plan, Communicator& ranks) {
  std::vector<Centring> centring;
  if (ranks.is_root()) {
    const Precision precision = job.simulation.precision;
    const std::vector<double> pilot =
        sample_on_cpu(plan.kernel, precision, {job.simulation.seed, Purpose::pilot}, kPilotPaths);
    for (int i = 0; i < plan.kernel.outputs; ++i) {
      centring.push_back(
          choose_centring(std::span(pilot).subspan(i * kPilotPaths, kPilotPaths), plan.magnitudes[i], precision));
    }
    centring = for_each_scramble(std::move(centring), job.simulation.variance.sampling);
  }
  return ByteReader(ranks.broadcast(pack(centring))).next<std::vector<Centring>>();
}

// The kernel holds what the pilots and the training of exercise rules decided.
std::string fingerprint_of(const Plan& plan, const std::vector<Centring>& centring) {
  const Kernel& kernel = plan.kernel;
  return digest(pack(listing(kernel), kernel.index_lists, kernel.constants, kernel.table, plan.chunk_paths, centring));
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

}  // namespace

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

  Results results{.paths = settings.paths,
                  .seed = settings.seed,
                  .precision = settings.precision,
                  .times = plan.times,
                  .exact = plan.exact};
  Accumulators& accumulators = results.accumulators;
  accumulators = {plan.chunk_paths, agree_on_centring(job, plan, ranks), {}, tuning};
  accumulators.sums = Sums(accumulators.centring.size());
  ResumableRun run(hooks.checkpoints, settings, plan.chunk_paths,
                   StoppingRule(settings.variance, plan.chunk_paths, tuning.paths_needed));
  auto [redone, earlier_sums] =
      run.begin([&] { return fingerprint_of(plan, accumulators.centring); }, ranks, results.convergence);
  if (ranks.is_root() && redone.first > 0) {
    accumulators.sums = std::move(earlier_sums);
    subtract(accumulators.sums,
             executable->sum({settings.seed}, {&redone, 1}, plan.chunk_paths, accumulators.centring)[0]);
  }

  const auto conclude = [&](Results concluded) -> std::optional<Results> {
    concluded.ranks = gather_reports(mine, ranks);
    if (!ranks.is_root()) return std::nullopt;
    concluded.accumulators.history = run.history(concluded.convergence);
    const Estimates estimates(job, plan, concluded.accumulators, concluded.paths);
    concluded.trades = estimates.trades();
    concluded.netting_sets = estimates.netting_sets();
    doubt_cancelled_pairs(concluded, job, plan);
    judge_errors(concluded, settings.variance);
    if (!concluded.partial) concluded.sample = sample_spots(job, plan);
    lattice.add_to(concluded);
    return concluded;
  };

  BatchSizer sizer(backend, ranks.size(), plan.chunk_paths, cost_per_path(plan.kernel));
  const Stopwatch whole_run;
  for (u64 done = redone.first; done < settings.paths;) {
    const u64 end = std::min({done + sizer.next_size(), run.next_look(), results.paths});
    const PathRange batch{done, ByteReader(ranks.broadcast(pack(end))).next<u64>()};
    if (batch.size() == 0) break;
    run.before_batch(done, [&] { return conclude(partial_copy(results, done)); });
    const Stopwatch this_batch;
    const std::vector<PathRange> ranges = split_at_milestones(batch, plan.chunk_paths);
    std::vector<PathRange> shares;
    for (const PathRange& range : ranges) {
      mine.paths += shares.emplace_back(share_of(range, plan.chunk_paths, ranks.rank(), ranks.size())).size();
    }
    const Stopwatch working;
    std::vector<Sums> sums = executable->sum({settings.seed}, shares, plan.chunk_paths, accumulators.centring);
    mine.simulate_seconds += working.seconds();
    reduce_to_root(sums, ranks);
    sizer.record(batch.size(), this_batch.seconds());
    done = batch.end;
    if (!ranks.is_root()) continue;

    results.simulate_seconds = whole_run.seconds();
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      accumulators.sums += sums[i];
      if (ranges[i].end == run.next_look() && run.look(Estimates(job, plan, accumulators, done).prices()))
        results.paths = done;
      if (is_milestone(ranges[i].end, plan.chunk_paths) || ranges[i].end == results.paths) {
        results.convergence.push_back(Estimates(job, plan, accumulators, ranges[i].end).convergence_point());
      }
    }
    results.portfolio = Estimates(job, plan, accumulators, done).portfolio();
    if (hooks.on_progress) {
      hooks.on_progress(
          {done, settings.paths, results.simulate_seconds, lattice.added_to(results.portfolio), redone.first});
    }
  }
  run.end();
  return conclude(std::move(results));
}

}  // namespace pathfold

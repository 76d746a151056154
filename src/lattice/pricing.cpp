#include "lattice/pricing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/bytes.hpp"
#include "core/threads.hpp"
#include "exec/host_threads.hpp"
#include "lattice/trees.hpp"

namespace pathfold {
namespace {

// A batch fills any GPU, and its trees take tens of megabytes.
constexpr std::size_t kMostBatchDates = 1 << 16;
// Planting fewer is not worth a thread.
constexpr std::size_t kTasksPerPlanter = 256;

// In rough node updates.
double lattice_work(const LatticeTask& task) {
  if (task.maturity == 0) return 1;
  constexpr double kStepsPerDate = 32;
  return std::sqrt(task.steps) *
         (task.steps * (task.is_american ? 3.0 : 1.0) + kStepsPerDate * static_cast<double>(task.dates()));
}

// Each task goes to the rank in whose equal part of the work its middle lies.
std::span<const LatticeTask> lattice_share(std::span<const LatticeTask> tasks, const Communicator& ranks) {
  if (ranks.size() == 1) return tasks;
  std::vector<double> middles;
  double total = 0;
  for (const LatticeTask& task : tasks) {
    const double work = lattice_work(task);
    middles.push_back(total + work / 2);
    total += work;
  }
  const auto start_of = [&](int rank) {
    return tasks.begin() + (std::ranges::lower_bound(middles, total * rank / ranks.size()) - middles.begin());
  };
  return {start_of(ranks.rank()), start_of(ranks.rank() + 1)};
}

std::size_t next_batch_size(std::span<const LatticeTask> tasks) {
  std::size_t size = 0;
  for (std::size_t dates = 0; size < tasks.size() && dates < kMostBatchDates; ++size) dates += tasks[size].dates();
  return size;
}

void for_each_option(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  for_each_task((count + kTasksPerPlanter - 1) / kTasksPerPlanter, threads, [&](std::size_t group) {
    for (std::size_t i = group * kTasksPerPlanter; i < std::min(count, (group + 1) * kTasksPerPlanter); ++i) work(i);
  });
}

void price_lattice_batch(std::span<const LatticeTask> tasks, Precision asked, Backend& backend, int threads,
                         std::span<LatticeValue> values) {
  std::vector<Forest> planted(tasks.size());
  for_each_option(tasks.size(), threads, [&](std::size_t i) { planted[i] = plant_trees(tasks[i]); });
  for (const Precision precision : {Precision::single, Precision::double_}) {
    Forest forest;
    std::vector<std::pair<std::size_t, std::size_t>> first_trees;  // a task, and where its trees start
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const bool is_single = asked == Precision::single && suits_single_precision(planted[i]);
      if (is_single != (precision == Precision::single)) continue;
      first_trees.emplace_back(i, forest.trees.size());
      forest.append(planted[i]);
    }
    std::vector<TreeTop> tops(forest.trees.size());
    if (!tops.empty()) backend.roll_back(forest, precision, tops.data());
    for_each_option(first_trees.size(), threads, [&](std::size_t i) {
      const auto [task, first] = first_trees[i];
      values[task] = value_from_trees(tasks[task], planted[task].trees, std::span(tops).subspan(first), precision);
    });
  }
}

}  // namespace

std::vector<LatticeValue> price_on_lattice(std::span<const LatticeTask> tasks, Precision precision, Backend& backend,
                                           Communicator& ranks) {
  const std::span<const LatticeTask> share = lattice_share(tasks, ranks);
  const int threads = host_threads(backend, ranks);
  std::vector<LatticeValue> mine(share.size());
  for (std::size_t done = 0; done < share.size();) {
    const std::size_t size = next_batch_size(share.subspan(done));
    price_lattice_batch(share.subspan(done, size), precision, backend, threads, std::span(mine).subspan(done, size));
    done += size;
  }
  if (ranks.size() == 1) return mine;

  std::vector<LatticeValue> values;
  for (std::string& bytes : ranks.gather(pack(mine))) {
    const auto part = ByteReader(std::move(bytes)).next<std::vector<LatticeValue>>();
    values.insert(values.end(), part.begin(), part.end());
  }
  return values;
}

}  // namespace pathfold

#include "book/greek_groups.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/digest.hpp"
#include "core/threads.hpp"
#include "engine/run_history.hpp"
#include "engine/simulate.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// Each has a copy of a group's sums.
constexpr std::size_t kPiecesAtOnce = 16;

// Calls visit(to, from) for each word of `part`, whose outputs start at `first` in each scramble of `whole`.
template <class Part>
void pair_words(Sums& whole, std::size_t first, Part& part, int scrambles, const auto& visit) {
  const std::size_t size = part.words().size() / scrambles;
  for (int scramble = 0; scramble < scrambles; ++scramble) {
    i64* to = &whole.words()[whole.words().size() / scrambles * scramble + first * kOutputWords];
    for (auto& word : part.words().subspan(size * scramble, size)) visit(*to++, word);
  }
}

}  // namespace

std::vector<double> joint_units(const BookPlan& plan, std::span<const Centring> centring) {
  const BookGreeks& greeks = *plan.greeks;
  std::vector<double> units(greeks.joint_names, std::numeric_limits<double>::min());
  const auto widen = [&](int name, int output, double weight) {
    const int joint = greeks.names[name].joint;
    if (joint >= 0) units[joint] = std::max(units[joint], std::abs(weight) / centring[output].scale);
  };
  for (int name = 0; name < std::ssize(greeks.names); ++name) {
    if (const int total = greeks.names[name].total; total > 0)
      widen(name, plan.program.first_total_output() + total, 1);
  }
  for (const GreekGroup& group : greeks.groups) {
    for (const std::size_t trade : group.trades) {
      for (const BookGreek& greek : greeks.of_trades[trade])
        widen(greek.name, greek.output, plan.trades[trade].quantity * greek.scale);
    }
  }
  return units;
}

GreekGroups::GreekGroups(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks,
                         std::vector<Centring>& centring)
    : plan_(plan),
      greeks_(*plan.greeks),
      stream_{job.simulation.seed},
      scrambles_(job.simulation.variance.sampling.scrambles),
      chunk_paths_(plan.program.chunk_paths * job.simulation.variance.sampling.unit()),
      first_output_(greeks_.groups.front().first_output),
      joint_(greeks_.first_joint_output - first_output_, job.simulation.variance.sampling),
      held_((plan.program.first_total_output() - first_output_) * scrambles_) {
  const Simulation& settings = job.simulation;
  const std::vector<GreekGroup>& groups = greeks_.groups;
  const auto compilers = static_cast<std::size_t>(default_thread_count(ranks.local_size()));
  for (std::size_t i = 0, started = 0; i < groups.size(); ++i) {
    for (; started < std::min(i + compilers, groups.size()); ++started)
      backend.compile_ahead(groups[started].plan.kernel, settings.precision, false);
    const Plan& group = groups[i].plan;
    std::vector<Centring> own = agree_on_centring(job, group, ranks);
    std::copy_n(own.begin(), group.kernel.outputs, centring.begin() + groups[i].first_output);
    loaded_.push_back(
        {in_run_paths(backend.load(group.kernel, settings.precision), settings.variance.sampling), std::move(own)});
    chunk_paths_ = std::max(chunk_paths_, group.chunk_paths);
  }
  units_ = joint_units(plan, centring);
  for (const GreekName& name : greeks_.names)
    total_weights_.push_back(1 / centring[plan.program.first_total_output() + name.total].scale);
}

std::string GreekGroups::fingerprint() const {
  std::string bytes;
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    const Plan& group = greeks_.groups[i].plan;
    bytes += kernel_fingerprint(group.kernel, group.chunk_paths, loaded_[i].centring);
  }
  return digest(bytes);
}

std::vector<Sums> GreekGroups::run(std::span<const PathRange> ranges, const RunRows& run_rows) {
  std::vector<PathRange> pieces;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    for (PathRange rest = ranges[i]; rest.size() > 0; rest.first = pieces.back().end) {
      pieces.push_back(joint_.first_piece(rest, chunk_paths_));
      owners.push_back(i);
    }
  }
  if (pieces.empty()) return run_rows(ranges);
  std::vector<Sums> sums(ranges.size(), Sums(static_cast<std::size_t>(plan_.program.totals) * scrambles_));
  for (std::size_t first = 0; first < pieces.size(); first += kPiecesAtOnce) {
    const std::span<const PathRange> some =
        std::span(pieces).subspan(first, std::min(kPiecesAtOnce, pieces.size() - first));
    const std::vector<Sums> totals = run_rows(some);
    run_pieces(some, totals);
    for (std::size_t i = 0; i < some.size(); ++i) sums[owners[first + i]] += totals[i];
  }
  return sums;
}

void GreekGroups::run_pieces(std::span<const PathRange> pieces, std::span<const Sums> totals) {
  const auto add_jointly = [&](int name, std::size_t piece, const Sums& from, int output, double weight) {
    const int joint = greeks_.names[name].joint;
    if (joint >= 0) joint_.add(held_, joint, pieces[piece], chunk_paths_, from, output, weight / units_[joint]);
  };
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    joint_.count(held_, pieces[piece], chunk_paths_);
    for (int name = 0; name < std::ssize(greeks_.names); ++name) {
      if (const int total = greeks_.names[name].total; total > 0)
        add_jointly(name, piece, totals[piece], total, total_weights_[name]);
    }
  }
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    const GreekGroup& group = greeks_.groups[i];
    const auto& [executable, centring] = loaded_[i];
    const std::vector<Sums> sums = executable->sum(stream_, pieces, group.plan.chunk_paths, centring);
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      pair_words(held_, group.first_output - first_output_, sums[piece], scrambles_,
                 [](i64& to, i64 from) { to += from; });
      for (const std::size_t trade : group.trades) {
        for (const BookGreek& greek : greeks_.of_trades[trade]) {
          const int output = greek.output - group.first_output;
          add_jointly(greek.name, piece, sums[piece], output,
                      plan_.trades[trade].quantity * greek.scale / centring[output].scale);
        }
      }
    }
  }
  held_.carry();
}

void GreekGroups::move_into(Sums& sums) {
  pair_words(sums, first_output_, held_, scrambles_, [](i64& to, i64& from) { to = std::exchange(from, 0); });
}

}  // namespace pathfold

#include "book/greek_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "book/joint_sums.hpp"
#include "book/row_tracer.hpp"
#include "book/solo_job.hpp"
#include "core/threads.hpp"
#include "engine/greek_results.hpp"
#include "engine/market_inputs.hpp"
#include "engine/variance_plan.hpp"
#include "variance/common_shape.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kGreekWaveTrades = 2048;
constexpr std::size_t kGreekTaskTrades = 16;
// With more, an adjoint is far cheaper than a row for each.
constexpr std::size_t kMostInputsOfRows = 64;
// Steps times assets. Shorter paths cost less than a kernel for each group would.
constexpr int kFewestStepsToGroup = 32;
// More would take long to compile. As many rows with one loop share it, and need no group.
constexpr std::size_t kMostGroupTrades = 128;
constexpr std::size_t kMostGroupGreeks = 8192;
constexpr std::size_t kMostGreekTotals = 200'000;

// What a trade has in common with the others of its group.
struct GroupNeed {
  std::vector<int> assets;  // of the job; none if it must stay alone
  std::size_t inputs = 0;
  double last_date = 0;
  bool may_share_loop = false;
};

struct TracedGreeks {
  std::optional<GroupNeed> need;
  std::vector<PlannedGreek> greeks;
  std::vector<RowCatalogue::Lowered> rows;
};

// Calls visit(program) with a program for each of these outputs alone.
void for_each_output(Program program, std::span<const PlannedGreek> greeks, const auto& visit) {
  std::map<int, Node> tallies;
  for (const int tally : program.final_tallies)
    tallies[static_cast<int>(program.nodes[program.nodes[tally].args[2]].literal)] = program.nodes[tally];
  program.outputs = 1;
  program.step_tallies.clear();
  program.final_tallies = {static_cast<int>(program.nodes.size())};
  program.nodes.emplace_back();
  for (const PlannedGreek& greek : greeks) {
    program.nodes.back() = tallies.at(greek.output);
    program.nodes.back().args[2] = tallies.at(0).args[2];
    visit(program);
  }
}

class BookGreekPlanner {
 public:
  BookGreekPlanner(Job job, BookPlan plan, int threads, const RowTunings& tunings)
      : job_(std::move(job)),
        plan_(std::move(plan)),
        threads_(threads),
        tunings_(tunings),
        catalogue_(plan_.program, job_.simulation.place) {
    job_.simulation.cash_flows = false;
    job_.simulation.variance.control_variate = false;
    greeks_.of_trades.resize(plan_.trades.size());
  }

  BookPlan run() && {
    RowProgram& program = plan_.program;
    program.outputs -= program.totals;
    std::vector<std::size_t> simulated;
    for (std::size_t i = 0; i < plan_.trades.size(); ++i) {
      if (plan_.trades[i].first_output >= 0) simulated.push_back(i);
    }
    add_rows(simulated, true);
    add_rows(take_those_that_share_loops(), false);
    add_groups();
    if (!problems_.empty()) throw InputError(std::move(problems_));
    choose_totals();
    greeks_.first_joint_output = program.outputs;
    if (!greeks_.groups.empty()) take_outputs(JointSums::outputs_for(greeks_.joint_names));
    take_outputs(program.totals);
    limit_outputs(program.outputs, job_.simulation.variance.sampling, job_.simulation.place);
    stage();
    plan_.greeks = std::make_shared<const BookGreeks>(std::move(greeks_));
    return std::move(plan_);
  }

 private:
  // Controls change only a price, but the Greeks take its shift.
  std::optional<Tuning> shift_of(std::size_t trade) const {
    const auto found = tunings_.find(trade);
    if (found == tunings_.end() || found->second.shifted_trades.empty()) return std::nullopt;
    Tuning tuning = found->second;
    tuning.control_trades.clear();
    return tuning;
  }

  std::optional<GroupNeed> need_of(const SoloJob& solo, std::size_t index) const {
    const Job& job = solo.job();
    const Contract& contract = job.trades[0].contract;
    const BookTrade& trade = plan_.trades[index];
    GroupNeed need{.inputs = market_inputs(job, assets_in_use(job), {{0}}).size()};
    if (contract.exercise.parties.empty() && !shift_of(index)) need.assets = solo.shared_assets();
    std::size_t dates = 0;
    for (const Event& event : contract.events) {
      dates += event.times.size();
      if (!event.times.empty()) need.last_date = std::max(need.last_date, event.times.back());
    }
    const GreekMethod method = job.simulation.greek_method;
    if (method == GreekMethod::adjoint || need.inputs > kMostInputsOfRows) return need;
    if (need.assets.empty()) return std::nullopt;
    // Each row would have its own copy of a surface.
    if (std::ranges::any_of(job.assets, [](const Asset& asset) { return asset.model->family() == "local_vol"; }))
      return need;
    need.may_share_loop = dates == 1 && job.assets.size() == 1;
    return trade.market >= 0 && trade.own_steps >= kFewestStepsToGroup ? std::optional(need) : std::nullopt;
  }

  TracedGreeks trace_as_rows(Job& job, std::size_t index) {
    Simulation& settings = job.simulation;
    const GreekMethod asked = settings.greek_method;
    if (asked == GreekMethod::automatic) settings.greek_method = GreekMethod::tangent;
    Plan plan = trace_plan(job);
    settings.greek_method = asked;
    const std::optional<Tuning> shift = shift_of(index);
    Program program = shift ? tuned_program(*plan.subject, in_common_shape(*shift)) : plan.subject->program;
    TracedGreeks traced{.greeks = std::move(plan.trades[0].greeks)};
    for_each_output(
        with_sampling(std::move(program), settings.variance.sampling, plan.times, settings.precision, false),
        traced.greeks, [&](const Program& one) { traced.rows.push_back(catalogue_.lower(one)); });
    return traced;
  }

  // Calls work(solo, i) for each i below `count`, and collects the problems in order.
  void side_by_side(std::size_t count, std::size_t run, const std::function<void(SoloJob&, std::size_t)>& work) {
    std::vector<std::vector<Problem>> problems(count);
    const std::size_t tasks = chunks_in(count, run);
    for_each_task(tasks, threads_, [&](std::size_t task) {
      const ThreadLimit limit(std::max(threads_ / static_cast<int>(tasks), 1));
      SoloJob solo(job_);
      for (std::size_t i = task * run; i < std::min(count, (task + 1) * run); ++i) {
        try {
          work(solo, i);
        } catch (const InputError& error) {
          problems[i] = error.problems();
        }
      }
    });
    for (const std::vector<Problem>& some : problems) {
      // All trades on one asset may have the same.
      for (const Problem& problem : some) {
        if (known_problems_.insert(problem.message).second) problems_.push_back(problem);
      }
    }
  }

  void add_rows(std::span<const std::size_t> trades, bool may_group) {
    for (; !trades.empty(); trades = trades.subspan(std::min(trades.size(), kGreekWaveTrades))) {
      std::vector<TracedGreeks> wave(std::min(trades.size(), kGreekWaveTrades));
      side_by_side(wave.size(), kGreekTaskTrades, [&](SoloJob& solo, std::size_t i) {
        Job& job = solo.of(trades[i]);
        if (may_group) wave[i].need = need_of(solo, trades[i]);
        if (!wave[i].need) wave[i] = trace_as_rows(job, trades[i]);
      });
      for (std::size_t i = 0; i < wave.size(); ++i) {
        if (wave[i].need) needs_.emplace_back(trades[i], *std::move(wave[i].need));
        greeks_.of_trades[trades[i]].reserve(wave[i].rows.size());
        for (std::size_t k = 0; k < wave[i].rows.size(); ++k) {
          const BookGreek& greek = file(trades[i], std::move(wave[i].greeks[k]), take_outputs(1));
          ++parts_[greek.name].rows;
          catalogue_.add(wave[i].rows[k],
                         {.weight = plan_.trades[trades[i]].quantity * greek.scale, .first_output = greek.output},
                         greek.name);
        }
      }
    }
  }

  // Sorts the rest by their assets and last dates, so that a group's grid is short.
  std::vector<std::size_t> take_those_that_share_loops() {
    const auto key = [](const Need& need) { return std::tie(need.second.assets, need.second.last_date); };
    std::ranges::stable_sort(needs_, {}, key);
    const auto may_share = [](const Need& need) { return need.second.may_share_loop; };
    std::vector<std::size_t> taken;
    std::vector<Need> left;
    for (auto first = needs_.begin(); first != needs_.end();) {
      const auto end = std::find_if(first, needs_.end(), [&](const Need& need) { return key(need) != key(*first); });
      const bool are_many = std::cmp_greater_equal(std::count_if(first, end, may_share), kMostGroupTrades);
      for (; first != end; ++first)
        are_many&& may_share(*first) ? taken.push_back(first->first) : left.push_back(*first);
    }
    needs_ = std::move(left);
    return taken;
  }

  void add_groups() {
    std::vector<GreekGroup>& groups = greeks_.groups;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      const auto& [trade, need] = needs_[i];
      const bool joins = i > 0 && !need.assets.empty() && need.assets == needs_[i - 1].second.assets &&
                         groups.back().trades.size() < std::min(kMostGroupTrades, kMostGroupGreeks / (need.inputs + 1));
      (joins ? groups.back() : groups.emplace_back()).trades.push_back(trade);
    }
    side_by_side(groups.size(), 1, [&](SoloJob& solo, std::size_t i) { groups[i].plan = plan_group(solo, groups[i]); });
    for (GreekGroup& group : groups) {
      group.first_output = take_outputs(group.plan.kernel.outputs);
      plan_.cost_per_path += cost_per_path(group.plan.kernel);
      for (std::size_t i = 0; i < group.plan.trades.size(); ++i) {
        for (PlannedGreek& planned : group.plan.trades[i].greeks) {
          const u64 chunk = planned.is_projected ? group.plan.chunk_paths : 0;
          const int output = group.first_output + planned.output;
          BookGreek& greek = file(group.trades[i], std::move(planned), output);
          greek.projected_chunk = chunk;
          ++parts_[greek.name].grouped;
        }
      }
      group.plan.trades = {};
    }
  }

  Plan plan_group(SoloJob& solo, const GreekGroup& group) const {
    Job job = solo.of(group.trades[0]);
    for (const std::size_t trade : std::span(group.trades).subspan(1)) job.trades.push_back(solo.of(trade).trades[0]);
    for (Trade& trade : job.trades) trade.netting_set.clear();
    Plan plan = make_plan(job);
    if (const std::optional<Tuning> shift = shift_of(group.trades[0])) plan = tuned_plan(job, plan, *shift).value();
    return {.kernel = std::move(plan.kernel),
            .chunk_paths = plan.chunk_paths,
            .trades = std::move(plan.trades),
            .magnitudes = std::move(plan.magnitudes)};
  }

  BookGreek& file(std::size_t trade, PlannedGreek planned, int output) {
    const auto [seat, is_new] = seats_.try_emplace(planned.name, static_cast<int>(seats_.size()));
    if (is_new) {
      greeks_.names.emplace_back();
      parts_.emplace_back();
    }
    double& one_path = greeks_.names[seat->second].one_path;
    one_path = std::max(one_path, std::abs(plan_.trades[trade].quantity) * planned.one_path);
    return greeks_.of_trades[trade].emplace_back(
        BookGreek{titles_.of({std::move(planned.name), std::move(planned.label), std::move(planned.method)}), output,
                  seat->second, planned.scale, planned.one_path, planned.crossing});
  }

  int take_outputs(std::size_t count) {
    const int first = plan_.program.outputs;
    if (first + count > kMostBookOutputs) {
      throw InputError(job_.simulation.place,
                       fmt::format("the book has more than {} prices, Greeks and other sums; expected fewer trades or "
                                   "kinds of Greeks",
                                   kMostBookOutputs));
    }
    plan_.program.outputs += static_cast<int>(count);
    return first;
  }

  void choose_totals() {
    int& totals = plan_.program.totals;
    const int before = totals;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].rows + parts_[i].grouped < 2) continue;
      if (parts_[i].rows > 0) greeks_.names[i].total = totals++;
      if (parts_[i].grouped > 0) greeks_.names[i].joint = greeks_.joint_names++;
    }
    if (std::cmp_less_equal(totals - before, kMostGreekTotals)) return;
    throw InputError(job_.simulation.place,
                     fmt::format("the portfolio has {} Greeks that several trades share; expected at most {}",
                                 totals - before, kMostGreekTotals));
  }

  // The rows are staged as a book of their own, with a trade for each name, and then join those of the prices.
  void stage() {
    RowProgram& program = plan_.program;
    std::vector<RowSet> sets = std::exchange(program.sets, {});
    const u64 chunk_paths = program.chunk_paths;
    const double cost = plan_.cost_per_path;
    const int shared_markets = plan_.shared_markets;
    std::vector<BookTrade> trades = std::exchange(plan_.trades, {});
    for (const GreekName& name : greeks_.names) plan_.trades.push_back({.total = name.total});
    stage_rows(job_.simulation, {}, {}, catalogue_, plan_);

    plan_.trades = std::move(trades);
    plan_.cost_per_path += cost;
    plan_.shared_markets = shared_markets;
    // The joint sums need many chunks.
    program.chunk_paths = greeks_.groups.empty() ? std::min(program.chunk_paths, chunk_paths) : kRoundPaths;
    for (RowSet& set : program.sets) {
      for (RowGroup& group : set.groups) group.is_apart = 1;
      sets.push_back(std::move(set));
    }
    std::ranges::stable_sort(sets, {}, &RowSet::stage);
    program.sets = std::move(sets);
  }

  using Need = std::pair<std::size_t, GroupNeed>;
  struct Parts {
    std::size_t rows = 0;
    std::size_t grouped = 0;
  };

  Job job_;
  BookPlan plan_;
  int threads_;
  const RowTunings& tunings_;
  RowCatalogue catalogue_;
  BookGreeks greeks_;
  GreekTitles titles_;
  std::unordered_map<std::string, int> seats_;  // of the names
  std::vector<Parts> parts_;                    // by name
  std::vector<Need> needs_;
  std::vector<Problem> problems_;
  std::unordered_set<std::string> known_problems_;
};

}  // namespace

BookPlan with_greeks(const Job& job, BookPlan plan, int threads, const RowTunings& tunings) {
  if (job.simulation.greeks.empty() || plan.program.sets.empty()) return plan;
  return BookGreekPlanner(job, std::move(plan), threads, tunings).run();
}

}  // namespace pathfold

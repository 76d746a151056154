#include "scenarios/scenario_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "book/row_tracer.hpp"
#include "book/sharing.hpp"
#include "scenarios/shocked_assets.hpp"
#include "scenarios/solo_tasks.hpp"

namespace pathfold {
namespace {

// What one wave may have.
constexpr double kWaveScenarios = 1024;
constexpr double kWaveSums = 1 << 17;
constexpr double kWaveSlots = 1 << 15;
// Each wave simulates the unshocked market too, so large shared markets get more room.
constexpr double kMostWaveSlots = 1 << 17;
constexpr double kWaveKeys = 1 << 24;
constexpr double kWaveNumbers = 1 << 23;
constexpr double kWaveTrainings = 64;

struct SurveyedMarket {
  std::vector<std::string> names;
  bool is_live = false;
  bool may_refuse = false;  // a shock that others with these names take
};

SurveyedMarket market_of(const Job& solo) {
  const Trade& trade = solo.trades[0];
  SurveyedMarket market{.is_live = trade.lattice || is_live(trade.contract)};
  for (const Asset& asset : solo.assets) {
    market.names.push_back(asset.underlying.name);
    market.may_refuse = market.may_refuse || asset.model->family() == "local_vol";
  }
  return market;
}

}  // namespace

ScenarioPlan::ScenarioPlan(Job job, int threads) : job_(std::move(job)), threads_(threads) {
  const ScenarioSet& set = *job_.scenarios;
  if (set.scenarios.size() * trade_count(job_) > kMaxScenarioCells) {
    throw InputError(set.place, fmt::format("{} scenarios of {} trades are too many; expected at most {} pairs. Split "
                                            "the book or the scenarios",
                                            set.scenarios.size(), trade_count(job_), kMaxScenarioCells));
  }
  job_.simulation.correlations_move = std::ranges::count(set.factors, ShiftKind::correlation, &Factor::kind) > 0;
  RowCatalogue catalogue(survey_.program, set.place);
  markets_ = trace_rows(job_, threads, {}, catalogue, survey_);
  share_markets(markets_, catalogue.take_lists(), catalogue, survey_.program);
  if (!is_book(job_)) adopt_joint_grid();
  survey_assets();
  wave_size_ = fitting_scenarios();
  survey_.program = {};
}

// The prices had one grid for all trades, and their bias and refinement are those of its steps.
void ScenarioPlan::adopt_joint_grid() {
  if (survey_.exact) return;
  const TimeGrid joint = make_time_grid(job_);
  for (std::size_t i = 0; i < job_.trades.size(); ++i) {
    const Contract& contract = job_.trades[i].contract;
    BookTrade& trade = survey_.trades[i];
    if (!contract.exercise.parties.empty() || trade.typical_step <= typical_step(joint, contract) + kSameTime) continue;
    int end = 0;
    for (const Event& event : contract.events) {
      if (!event.times.empty()) end = std::max(end, joint.point_of(event.times.back()));
    }
    trade.market = -1;
    joint_grids_[i] = {{joint.times.begin(), joint.times.begin() + end + 1}, false};
  }
}

void ScenarioPlan::survey_assets() {
  std::set<std::string> names;
  for (const Asset& asset : job_.assets) names.insert(asset.underlying.name);
  std::set<std::vector<std::string>> known_sets;
  market_trades_.resize(markets_.size());
  for_each_solo(
      job_, trades().size(), threads_, std::identity(),
      [](const SoloJob& solo, std::size_t /*trade*/) { return market_of(solo.job()); },
      [&](std::size_t trade, SurveyedMarket market) {
        names.insert(market.names.begin(), market.names.end());
        if (!market.is_live) return;
        live_assets_.insert(market.names.begin(), market.names.end());
        if (trades()[trade].market >= 0) market_trades_[trades()[trade].market] = trade;
        const bool is_new = known_sets.insert(std::move(market.names)).second;
        if (is_new || (market.may_refuse && trades()[trade].has_own_market)) telling_trades_.push_back(trade);
      });
  shocks_.emplace(*job_.scenarios, names);
}

std::size_t ScenarioPlan::fitting_scenarios() const {
  const RowProgram& program = survey_.program;
  constexpr std::size_t kNumbersOfAStep = 16;
  std::size_t numbers = program.constants.size() + program.tables.size();
  for (const auto& [trade, grid] : joint_grids_)
    numbers += kNumbersOfAStep * grid.times.size() * job_.trades[trade].contract.assets.size();
  const auto room = [](double limit, auto each) { return each > 0 ? limit / static_cast<double>(each) : HUGE_VAL; };
  const double fitting = std::min({kWaveScenarios, static_cast<double>(job_.scenarios->scenarios.size()),
                                   room(kWaveSums, (trades().size() + 1) * job_.simulation.variance.sampling.scrambles),
                                   room(std::clamp(5.0 * program.slots, kWaveSlots, kMostWaveSlots), program.slots),
                                   room(kWaveKeys, markets_.empty() ? 0 : markets_.back()->end_key()),
                                   room(kWaveNumbers, numbers), room(kWaveTrainings, survey_.untrained.size())});
  return static_cast<std::size_t>(std::max(fitting, 1.0));
}

void ScenarioPlan::check_markets() const {
  const std::size_t count = job_.scenarios->scenarios.size();
  for (std::size_t first = 0; first < count; first += wave_size_) {
    const std::size_t size = std::min(wave_size_, count - first);
    const ShockedAssets assets(job_, *shocks_, live_assets_, first, first + size, threads_);
    const auto trade_of = [&](std::size_t i) { return telling_trades_[i / size]; };
    for_each_solo(
        job_, telling_trades_.size() * size, threads_, trade_of,
        [&](const SoloJob& solo, std::size_t i) {
          return assets.shocked(solo.job(), first + i % size, solo.has_own_market()).assets.size();
        },
        [](std::size_t /*i*/, std::size_t /*assets*/) {});
  }
}

std::vector<std::string> ScenarioPlan::assets_without_history() const {
  const std::vector<Scenario>& scenarios = job_.scenarios->scenarios;
  // All historical scenarios name the same factors.
  const auto first = std::ranges::find(scenarios, kHistorical, &Scenario::kind);
  std::vector<std::string> names;
  if (first == scenarios.end()) return names;
  std::ranges::copy_if(live_assets_, std::back_inserter(names),
                       [&](const std::string& name) { return !shocks_->names_spot(first - scenarios.begin(), name); });
  return names;
}

}  // namespace pathfold

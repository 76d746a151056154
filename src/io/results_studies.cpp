#include "io/results_studies.hpp"

#include <algorithm>
#include <utility>

#include "io/results_columns.hpp"
#include "scenarios/study_results.hpp"

namespace pathfold {
namespace {

// As in results_layout.hpp.
constexpr auto kStudy = [](auto& study, auto& field) {
  field("paths", study.paths);
  field("seconds", study.seconds);
};

constexpr auto kProfit = [](auto& profit, auto& field) {
  field("pnl", profit.value);
  field("std_error", profit.std_error);
  field("doubtful", profit.doubtful);
};

constexpr auto kScenario = [](auto& scenario, auto& field) {
  field("name", scenario.name);
  field("kind", scenario.kind);
  field("ladder", scenario.ladder);
  kProfit(scenario.portfolio, field);
};

constexpr auto kTailRisk = [](auto& risk, auto& field) {
  field("value_at_risk", risk.value_at_risk);
  field("value_at_risk_error", risk.value_at_risk_error);
  field("expected_shortfall", risk.shortfall);
  field("expected_shortfall_error", risk.shortfall_error);
  field("at_scenario", risk.scenario);
};

constexpr auto kSubject = [](auto& subject, auto& field) {
  field("name", subject.name);
  field("kind", subject.kind);
  field("mean", subject.mean);
  field("std_error", subject.std_error);
  field("std_dev", subject.std_dev);
};

constexpr auto kQuantile = [](auto& quantile, auto& field) {
  field("value", quantile.value);
  field("std_error", quantile.std_error);
  field("ci_low", quantile.low);
  field("ci_high", quantile.high);
  field("expected_shortfall", quantile.shortfall);
  field("expected_shortfall_error", quantile.shortfall_error);
  field("doubtful", quantile.doubtful);
};

constexpr auto kBin = [](auto& bin, auto& field) {
  field("low", bin.low);
  field("high", bin.high);
  field("count", bin.count);
  field("probability", bin.probability);
  field("std_error", bin.std_error);
};

constexpr auto kMass = [](auto& mass, auto& field) {
  field("subject", mass.subject);
  field("value", mass.value);
  field("probability", mass.probability);
  field("std_error", mass.std_error);
};

void write_scenarios(Hdf5File& file, const Results& results) {
  const ScenarioResults& found = *results.scenarios;
  file.add_group("/scenarios");
  write_attributes(file, "/scenarios", found, kStudy);
  std::vector<std::string> names(found.scenarios.size());
  std::ranges::transform(found.scenarios, names.begin(), &ScenarioResult::name);
  std::vector<std::string> ids(results.trades.size());
  std::ranges::transform(results.trades, ids.begin(), &TradeResult::id);
  const Axis scenarios = file.write_axis<std::string>("/scenarios/scenario", names);
  const Axis trades = file.write_axis<std::string>("/scenarios/trade", ids);
  write_columns(file, "/scenarios/", found.scenarios, {scenarios}, kScenario);
  write_columns(file, "/scenarios/trade_", found.trades, {scenarios, trades}, kProfit);
  file.write<double>("/scenarios/shift", found.shifts,
                     {scenarios, file.write_axis<std::string>("/scenarios/factor", found.factors)});
  if (found.confidence.empty()) return;
  const Axis confidence = file.write_axis<double>("/scenarios/confidence", found.confidence);
  write_columns(file, "/scenarios/", found.portfolio_risk, {confidence}, kTailRisk);
  write_columns(file, "/scenarios/trade_", found.trade_risk, {trades, confidence}, kTailRisk);
}

void write_distribution(Hdf5File& file, const DistributionResults& found) {
  file.add_group("/distribution");
  write_attributes(file, "/distribution", found, kStudy);
  // A trade may have the name of a netting set, and an axis needs labels that differ.
  std::vector<std::string> names;
  for (const DistributionSubject& subject : found.subjects)
    names.push_back(std::ranges::count(names, subject.name) > 0 ? subject.kind + ":" + subject.name : subject.name);
  const Axis subjects = file.write_axis<std::string>("/distribution/subject", names);
  write_columns(file, "/distribution/", found.subjects, {subjects}, kSubject);
  write_columns(file, "/distribution/quantile_", found.quantiles,
                {subjects, file.write_axis<double>("/distribution/level", found.levels)}, kQuantile);
  write_columns(file, "/distribution/bin_", found.bins,
                {subjects, file.write_index("/distribution/bin", found.bins_each())}, kBin);
  if (!found.masses.empty())
    write_columns(file, "/distribution/mass_", found.masses,
                  {file.write_index("/distribution/mass", found.masses.size())}, kMass);
}

ScenarioResults read_stored_scenarios(const Hdf5File& file, std::size_t trades) {
  ScenarioResults found{.factors = file.read<std::string>("/scenarios/factor"),
                        .shifts = file.read<double>("/scenarios/shift"),
                        .scenarios = read_columns<ScenarioResult>(file, "/scenarios/", kScenario),
                        .trades = read_columns<ProfitAndLoss>(file, "/scenarios/trade_", kProfit)};
  read_attributes(file, "/scenarios", found, kStudy);
  const std::size_t count = found.scenarios.size();
  expect_stored(found.shifts.size() == count * found.factors.size() && found.trades.size() == count * trades,
                "/scenarios");
  if (!file.has("/scenarios/confidence")) return found;
  found.confidence = file.read<double>("/scenarios/confidence");
  found.portfolio_risk = read_columns<TailRisk>(file, "/scenarios/", kTailRisk);
  found.trade_risk = read_columns<TailRisk>(file, "/scenarios/trade_", kTailRisk);
  const auto is_known = [&](const TailRisk& risk) { return risk.scenario >= 0 && std::cmp_less(risk.scenario, count); };
  expect_stored(found.portfolio_risk.size() == found.confidence.size() &&
                    found.trade_risk.size() == trades * found.confidence.size() &&
                    std::ranges::all_of(found.portfolio_risk, is_known) &&
                    std::ranges::all_of(found.trade_risk, is_known),
                "/scenarios/value_at_risk");
  return found;
}

DistributionResults read_stored_distribution(const Hdf5File& file) {
  DistributionResults found{.levels = file.read<double>("/distribution/level"),
                            .subjects = read_columns<DistributionSubject>(file, "/distribution/", kSubject),
                            .quantiles = read_columns<QuantileEstimate>(file, "/distribution/quantile_", kQuantile),
                            .bins = read_columns<HistogramBin>(file, "/distribution/bin_", kBin)};
  read_attributes(file, "/distribution", found, kStudy);
  if (file.has("/distribution/mass")) found.masses = read_columns<PointMass>(file, "/distribution/mass_", kMass);
  const std::size_t count = found.subjects.size();
  expect_stored(count > 0 && found.quantiles.size() == count * found.levels.size() && found.bins.size() % count == 0,
                "/distribution");
  return found;
}

}  // namespace

void write_studies(Hdf5File& file, const Results& results) {
  if (results.scenarios) write_scenarios(file, results);
  if (results.distribution) write_distribution(file, *results.distribution);
}

void read_studies(const Hdf5File& file, Results& results) {
  if (file.has("/scenarios"))
    results.scenarios = std::make_shared<ScenarioResults>(read_stored_scenarios(file, results.trades.size()));
  if (file.has("/distribution"))
    results.distribution = std::make_shared<DistributionResults>(read_stored_distribution(file));
}

}  // namespace pathfold
